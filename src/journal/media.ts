/**
 * Pictures and files are stored once, as bytes, under their hash. In a run's JSON each is a part whose `url` is
 * `sha256:HASH`, so masking never sees them and nothing that prints a run prints them.
 */
import { createHash } from "node:crypto";
import { type Kysely, sql } from "kysely";
import type { CheckpointEntry } from "../agent/checkpoint.js";
import type { RunEvent } from "../agent/events.js";
import type { RunInfo } from "../agent/recorder.js";
import { type ContentPart, isMedia, type MediaPart } from "../conversation/content.js";
import { type Message, partsIn } from "../conversation/messages.js";
import { isShared } from "./postgres.js";
import type { Tables } from "./tables.js";

type Request = NonNullable<RunInfo["request"]>;
type Change = (part: MediaPart) => MediaPart;

const HASHES_A_QUERY = 200;
const LOCK = sql`hashtext('unloop media')`;

/** The hash of a part that the journal holds. */
export const hashIn = (part: MediaPart): string | undefined =>
  "url" in part ? /^sha256:([\da-f]{64})$/.exec(part.url)?.[1] : undefined;

// These go by place and never by shape, or a model could keep a value from being masked by making it look like a part.
export const changeParts = <Holder extends { parts?: ContentPart[] }>(holder: Holder, change: Change): Holder =>
  holder.parts ? { ...holder, parts: holder.parts.map((part) => (isMedia(part) ? change(part) : part)) } : holder;

function changeMessage(message: Message, change: Change): Message {
  if (message.role === "user") return changeParts(message, change);
  if (message.role !== "tool") return message;
  return { ...message, results: message.results.map((result) => changeParts(result, change)) };
}

export const mediaOf = (messages: readonly Message[] = []): MediaPart[] => messages.flatMap(partsIn).filter(isMedia);

export const changeRequest = (request: Request, change: Change): Request => ({
  ...changeParts(request, change),
  ...(request.messages && { messages: request.messages.map((message) => changeMessage(message, change)) }),
});

export function changeEntry<Entry extends RunEvent | CheckpointEntry>(entry: Entry, change: Change): Entry {
  if (entry.type === "call_finished") return { ...entry, result: changeParts(entry.result, change) };
  if (entry.type !== "step") return entry;
  return { ...entry, messages: entry.messages.map((message) => changeMessage(message, change)) };
}

/** The bytes that one transaction takes out of a run's JSON. */
export class NewMedia {
  private readonly found = new Map<string, Buffer>();

  readonly take: Change = (part) => {
    if (!("data" in part)) return part;
    const { data, ...described } = part;
    const bytes = Buffer.from(data, "base64");
    const hash = createHash("sha256").update(bytes).digest("hex");
    this.found.set(hash, bytes);
    return { ...described, url: `sha256:${hash}` };
  };

  /** For a checkpoint. Base64 that would not come back letter for letter stays where it is. */
  readonly takeExact: Change = (part) =>
    "data" in part && Buffer.from(part.data, "base64").toString("base64") === part.data ? this.take(part) : part;

  async store(transaction: Kysely<Tables>, runId: string): Promise<void> {
    if (!this.found.size) return;
    if (isShared(transaction)) await sql`select pg_advisory_xact_lock_shared(${LOCK})`.execute(transaction);
    // In one order everywhere, so that two transactions cannot each hold a row that the other waits for.
    for (const [hash, bytes] of [...this.found].sort(([one], [other]) => (one < other ? -1 : 1))) {
      if (!(await transaction.selectFrom("media").select("hash").where("hash", "=", hash).executeTakeFirst()))
        await transaction
          .insertInto("media")
          .values({ hash, bytes })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      await transaction
        .insertInto("run_media")
        .values({ run_id: runId, hash })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
  }
}

/** Puts the bytes back into the parts of one run. */
export async function mediaRestorer(db: Kysely<Tables>, runId: string): Promise<Change> {
  const used = db.selectFrom("run_media").select("hash").where("run_id", "=", runId);
  const rows = await db.selectFrom("media").selectAll().where("hash", "in", used).execute();
  const stored = new Map(rows.map(({ hash, bytes }) => [hash, Buffer.from(bytes).toString("base64")]));
  return (part) => {
    const data = stored.get(hashIn(part) ?? "");
    if (data === undefined || !("url" in part)) return part;
    const { url, ...described } = part;
    return { ...described, data };
  };
}

export async function readMedia(db: Kysely<Tables>, hash: string): Promise<Uint8Array | undefined> {
  return (await db.selectFrom("media").select("bytes").where("hash", "=", hash).executeTakeFirst())?.bytes;
}

/** Deletes some of the media that no run uses, and says whether there were any. */
export function deleteUnusedMedia(db: Kysely<Tables>): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    // Waits for the runs that have found their bytes stored, and have yet to commit their use of them.
    if (isShared(db)) await sql`select pg_advisory_xact_lock(${LOCK})`.execute(transaction);
    const unused = transaction
      .selectFrom("media")
      .select("hash")
      .where(sql<boolean>`not exists (select 1 from run_media where run_media.hash = media.hash)`)
      .limit(HASHES_A_QUERY);
    const deleted = await transaction.deleteFrom("media").where("hash", "in", unused).executeTakeFirstOrThrow();
    return deleted.numDeletedRows > 0;
  });
}

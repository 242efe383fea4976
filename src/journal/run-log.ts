import type { Kysely, Transaction } from "kysely";
import type { CheckpointEntry } from "../agent/checkpoint.js";
import type { RunEvent } from "../agent/events.js";
import type { Paused } from "../agent/pause.js";
import type { Recorder, RunInfo, RunLog } from "../agent/recorder.js";
import { clip } from "../base/clip.js";
import { asObject, asString } from "../base/json.js";
import { plainLine } from "../base/plain-text.js";
import type { Outcome } from "../recovery/outcome.js";
import type { PolicyOverrides } from "../recovery/policy.js";
import type { RunSpans } from "../telemetry/spans.js";
import type { CountedOutcome } from "./counters.js";
import { changeEntry, changeRequest, NewMedia } from "./media.js";
import { THIS_PROCESS } from "./owner.js";
import { redact, redactedJson } from "./redact.js";
import { storeEnding } from "./run-ending.js";
import type { Tables } from "./tables.js";
import { modelName } from "./treatments.js";

export interface JournalRunInfo extends RunInfo {
  jobId?: string;
  /** Runs first in every write. By throwing, it keeps out a process that no longer owns the run. */
  fence?(transaction: Transaction<Tables>): Promise<void>;
}

export interface EndOptions {
  /** What the surface adds to the outcome, such as a branch and a diff. */
  details?: object;
  /** Whether the run can be carried on. By default only a cancelled one can. */
  keepCheckpoint?: boolean;
  /** Runs in the transaction that stores the outcome. If it throws, neither is stored. */
  alongside?(transaction: Transaction<Tables>): Promise<void>;
}

/** Where the next event and checkpoint go, and whether the journal had the run before this log did. */
interface Position {
  event: number;
  checkpoint: number;
  isKnown: boolean;
}

/** Events wait this long to be written together. A crash loses no more of them, and no checkpoint. */
const FLUSH_MS = 1000;
const ROWS_AN_INSERT = 200;

/** Writes one run. Beginning a run whose id is already there carries that run on. */
export class JournalLog implements RunLog {
  private events: RunEvent[] = [];
  private request: RunInfo["request"];
  private policy: PolicyOverrides | undefined;
  private label: string | null = null;
  private firstTurn: number | undefined;
  private next: Position | undefined;
  private writes: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isAbandoned = false;
  private readonly startedAt = Date.now();
  private shownAt = this.startedAt;
  private readonly names: { kind: string; model: string };

  constructor(
    private readonly journal: Recorder & { db: Kysely<Tables>; secrets: readonly string[] },
    private readonly info: JournalRunInfo,
    private readonly spans?: RunSpans,
  ) {
    this.names = { kind: plainLine(info.kind), model: modelName(info.model) };
    this.request = info.request;
    this.policy = info.request?.policy;
    this.schedule();
  }

  /** For `runAgent`, when its outcome is not the last word and the caller will `end` the run. */
  get withoutEnding(): Recorder {
    return {
      begin: (info) => {
        // A sub-agent inherits this recorder, and is a run of its own.
        if (info.parent && info.id !== this.info.id) return this.journal.begin(info);
        const { request } = info;
        this.request = request;
        this.policy = request?.policy;
        this.spans?.asked(request);
        return { event: (event) => this.event(event), end: async () => {} };
      },
    };
  }

  event(event: RunEvent): void {
    this.spans?.event(event);
    // The pieces of a stream are all in its reply.
    if (event.type === "text" || event.type === "reasoning") return;
    if (event.type === "request") this.firstTurn ??= event.turn;
    this.events.push(event);
    this.schedule();
  }

  /** Resolves once the entry is stored. `alongside` is as for `end`. */
  checkpoint(entry: CheckpointEntry, alongside?: EndOptions["alongside"]): Promise<void> {
    const media = new NewMedia();
    const stored = changeEntry(entry, media.takeExact);
    return this.write(async (transaction, next) => {
      await alongside?.(transaction);
      await transaction
        .insertInto("checkpoints")
        .values({ run_id: this.info.id, seq: next.checkpoint++, data: JSON.stringify(stored) })
        .execute();
      await this.showProgress(transaction);
    }, media);
  }

  end(outcome: Outcome, options: EndOptions = {}): Promise<void> {
    const { messages, ...stored } = outcome;
    this.spans?.end(outcome);
    return this.storeOutcome(stored, options);
  }

  /** The checkpoint is left out: it holds secrets verbatim, and the caller keeps it. */
  pause(paused: Paused): Promise<void> {
    const { messages, checkpoint, ...stored } = paused;
    this.spans?.end(paused);
    return this.storeOutcome(stored, { keepCheckpoint: true });
  }

  /** Stops trying to write what is waiting, for a run that has passed to another process. */
  abandon(): void {
    this.isAbandoned = true;
    clearTimeout(this.timer);
    this.spans?.interrupt();
  }

  private storeOutcome(outcome: CountedOutcome, { details, alongside, keepCheckpoint }: EndOptions): Promise<void> {
    const { id } = this.info;
    const isEmpty = asObject(details)?.empty === true;
    return this.write(async (transaction, { isKnown, checkpoint }) => {
      await alongside?.(transaction);
      // A checkpoint holds secrets verbatim, so it stays no longer than it is needed.
      if (!(keepCheckpoint ?? outcome.status === "cancelled") && checkpoint > 0)
        await transaction.deleteFrom("checkpoints").where("run_id", "=", id).execute();
      const { names, policy, startedAt, firstTurn } = this;
      const { secrets } = this.journal;
      await storeEnding(transaction, {
        id,
        ...names,
        outcome,
        isEmpty,
        label: this.label,
        branch: asString(asObject(details)?.branch),
        policy,
        secrets,
        startedAt,
        firstTurn,
        isKnown,
      });
      const body = { outcome: this.json(outcome), details: details ? this.json(details) : null };
      await transaction.updateTable("run_bodies").set(body).where("run_id", "=", id).execute();
    });
  }

  private schedule(): void {
    if (this.isAbandoned) return;
    // A write that fails keeps its events, so the next one, at the latest `end`, stores them or reports why it cannot.
    this.timer ??= setTimeout(
      () => this.write((transaction) => this.showProgress(transaction)).catch(() => this.schedule()),
      FLUSH_MS,
    ).unref();
  }

  /** For the live view, and to tell a run that is working from one whose process has gone. */
  private async showProgress(transaction: Transaction<Tables>): Promise<void> {
    if (Math.abs(Date.now() - this.shownAt) < FLUSH_MS) return;
    this.shownAt = Date.now();
    await transaction
      .updateTable("runs")
      .set({ active_at: this.shownAt })
      .where("id", "=", this.info.id)
      .where("status", "=", "running")
      .execute();
  }

  /** Does `work` in a transaction with `media` and all that is waiting, after every earlier write. */
  private write(
    work: (transaction: Transaction<Tables>, next: Position) => Promise<void>,
    media = new NewMedia(),
  ): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const attempt = async () => {
      const asked = this.request;
      const events = this.events.map((event) => changeEntry(event, media.take));
      const request = asked && changeRequest(asked, media.take);
      this.next = await this.journal.db.transaction().execute(async (transaction) => {
        await this.info.fence?.(transaction);
        const next = { ...(this.next ?? (await this.insertRun(transaction, request))) };
        if (request && (this.next || next.isKnown))
          await transaction
            .updateTable("run_bodies")
            .set({ request: this.json(request) })
            .where("run_id", "=", this.info.id)
            .execute();
        await this.insertEvents(transaction, events, next);
        await media.store(transaction, this.info.id);
        await work(transaction, next);
        return next;
      });
      this.events = this.events.slice(events.length);
      if (this.request === asked) this.request = undefined;
    };
    const written = this.writes.then(attempt, attempt);
    this.writes = written;
    return written;
  }

  private async insertEvents(transaction: Transaction<Tables>, events: RunEvent[], next: Position): Promise<void> {
    const rows = events.map((event) => ({
      run_id: this.info.id,
      seq: next.event++,
      type: event.type,
      data: this.json(event),
    }));
    for (let at = 0; at < rows.length; at += ROWS_AN_INSERT) {
      await transaction
        .insertInto("events")
        .values(rows.slice(at, at + ROWS_AN_INSERT))
        .execute();
    }
  }

  private async insertRun(transaction: Transaction<Tables>, request: RunInfo["request"]): Promise<Position> {
    const { id, label, provider, jobId, parent } = this.info;
    // A prompt is masked before it is shortened, because half a secret no longer looks like one.
    const masked = (text = "") => plainLine(redact(text, this.journal.secrets));
    const title = masked(label) || clip(masked(request?.prompt?.slice(0, 2000)), 120);
    const names = { ...this.names, provider, label: title || null };
    const origin = { job_id: jobId, parent_id: parent?.id, parent_call_id: parent && plainLine(parent.callId) };
    const counts = { turns: 0, input_tokens: 0, output_tokens: 0, recoveries: 0 };
    const running = { status: "running", active_at: Date.now(), owner: JSON.stringify(THIS_PROCESS) } as const;
    const stored = await transaction
      .insertInto("runs")
      .values({ id, ...names, ...origin, started_at: this.startedAt, ...running, ...counts })
      .onConflict((conflict) =>
        conflict
          .column("id")
          .doUpdateSet({ ...running, ended_at: null, ended_day: null, doubts: null, fingerprint: null, cause: null }),
      )
      .returning("label")
      .executeTakeFirstOrThrow();
    this.label = stored.label;
    const body = await transaction
      .insertInto("run_bodies")
      .values({ run_id: id, request: request ? this.json(request) : null })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirst();
    if (body.numInsertedOrUpdatedRows) return { event: 0, checkpoint: 0, isKnown: false };
    const nextIn = async (table: "events" | "checkpoints") => {
      const last = await transaction
        .selectFrom(table)
        .select("seq")
        .where("run_id", "=", id)
        .orderBy("seq", "desc")
        .limit(1)
        .executeTakeFirst();
      return (last?.seq ?? -1) + 1;
    };
    return { event: await nextIn("events"), checkpoint: await nextIn("checkpoints"), isKnown: true };
  }

  private json(value: unknown): string {
    return redactedJson(value, this.journal.secrets);
  }
}

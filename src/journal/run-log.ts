import type { Kysely, Transaction } from "kysely";
import type { CheckpointEntry } from "../agent/checkpoint.js";
import type { RunEvent } from "../agent/events.js";
import type { Recorder, RunInfo, RunLog } from "../agent/recorder.js";
import { plainLine } from "../reading/plain-text.js";
import type { Outcome } from "../recovery/outcome.js";
import { redact, redactedJson } from "./redact.js";
import type { Tables } from "./tables.js";

export interface JournalRunInfo extends RunInfo {
  jobId?: string;
}

export interface EndOptions {
  /** What the surface adds to the outcome, such as a branch and a diff. */
  details?: object;
  /** Runs in the transaction that stores the outcome. If it throws, neither is stored. */
  alongside?(transaction: Transaction<Tables>): Promise<void>;
}

/** Events wait this long to be written together. A crash loses no more of them, and no checkpoint. */
const FLUSH_MS = 200;
const ROWS_AN_INSERT = 200;

/** Writes one run. Beginning a run whose id is already there carries that run on. */
export class JournalLog implements RunLog {
  private events: RunEvent[] = [];
  private request: RunInfo["request"];
  private next: { event: number; checkpoint: number } | undefined;
  private writes: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private readonly startedAt = Date.now();

  constructor(
    private readonly db: Kysely<Tables>,
    private readonly info: JournalRunInfo,
    private readonly secrets: readonly string[],
  ) {
    this.request = info.request;
    this.schedule();
  }

  /** For `runAgent`, when its outcome is not the last word and the caller will `end` the run. */
  get withoutEnding(): Recorder {
    return {
      begin: ({ request }) => {
        this.request = request;
        return { event: (event) => this.event(event), end: async () => {} };
      },
    };
  }

  event(event: RunEvent): void {
    // The pieces of a stream are all in its reply.
    if (event.type === "text" || event.type === "reasoning") return;
    this.events.push(event);
    this.schedule();
  }

  /** Resolves once the entry is stored. `alongside` is as for `end`. */
  checkpoint(entry: CheckpointEntry, alongside?: EndOptions["alongside"]): Promise<void> {
    return this.write(async (transaction, next) => {
      await alongside?.(transaction);
      await transaction
        .insertInto("checkpoints")
        .values({ run_id: this.info.id, seq: next.checkpoint++, data: JSON.stringify(entry) })
        .execute();
    });
  }

  end(outcome: Outcome, { details, alongside }: EndOptions = {}): Promise<void> {
    const { id } = this.info;
    const { status, usage, durationMs, messages, ...rest } = outcome;
    return this.write(async (transaction) => {
      await alongside?.(transaction);
      await transaction
        .updateTable("runs")
        .set({
          status,
          ended_at: Date.now(),
          duration_ms: durationMs,
          turns: usage.turns,
          input_tokens: usage.inputTokens,
          output_tokens: usage.outputTokens,
          cost: usage.cost ?? null,
          recoveries: outcome.recoveries.length,
        })
        .where("id", "=", id)
        .execute();
      const body = {
        outcome: this.json({ status, usage, durationMs, ...rest }),
        details: details ? this.json(details) : null,
      };
      await transaction.updateTable("run_bodies").set(body).where("run_id", "=", id).execute();
      // Only a cancelled run can still be resumed, and a checkpoint holds secrets verbatim.
      if (status !== "cancelled") await transaction.deleteFrom("checkpoints").where("run_id", "=", id).execute();
    });
  }

  private schedule(): void {
    // A write that fails keeps its events, so the next one, at the latest `end`, stores them or reports why it cannot.
    this.timer ??= setTimeout(() => this.write(async () => {}).catch(() => this.schedule()), FLUSH_MS).unref();
  }

  /** Does `work` in a transaction with all that is waiting, after every earlier write. */
  private write(
    work: (transaction: Transaction<Tables>, next: { checkpoint: number }) => Promise<void>,
  ): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const attempt = async () => {
      const [events, request] = [this.events.slice(), this.request];
      this.next = await this.db.transaction().execute(async (transaction) => {
        const next = { ...(this.next ?? (await this.insertRun(transaction))) };
        if (request)
          await transaction
            .updateTable("run_bodies")
            .set({ request: this.json(request) })
            .where("run_id", "=", this.info.id)
            .execute();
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
        await work(transaction, next);
        return next;
      });
      this.events = this.events.slice(events.length);
      if (this.request === request) this.request = undefined;
    };
    const written = this.writes.then(attempt, attempt);
    this.writes = written;
    return written;
  }

  private async insertRun(transaction: Transaction<Tables>): Promise<{ event: number; checkpoint: number }> {
    const { id, kind, label, provider, model, jobId } = this.info;
    const names = {
      kind: plainLine(kind),
      model: plainLine(model),
      label: label ? plainLine(redact(label, this.secrets)) : null,
    };
    const counts = { turns: 0, input_tokens: 0, output_tokens: 0, recoveries: 0 };
    await transaction
      .insertInto("runs")
      .values({ id, provider, ...names, job_id: jobId, status: "running", started_at: this.startedAt, ...counts })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ status: "running", ended_at: null }))
      .execute();
    const body = await transaction
      .insertInto("run_bodies")
      .values({ run_id: id })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirst();
    if (body.numInsertedOrUpdatedRows) return { event: 0, checkpoint: 0 };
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
    return { event: await nextIn("events"), checkpoint: await nextIn("checkpoints") };
  }

  private json(value: unknown): string {
    return redactedJson(value, this.secrets);
  }
}

import { randomUUID } from "node:crypto";
import { optionalPeer } from "../base/optional-peer.js";
import { connectionTo, SILENCE_MS } from "../journal/postgres.js";
import { claimFirst, type Delivery, type Share, tableDelivery } from "./delivery.js";
import { claimJob, readyJobs } from "./leases.js";
import type { QueueDb } from "./tables.js";

const QUEUE = "unloop";
/** Ready jobs that are on offer at a time. Each one taken makes room for the next. */
const OFFERED = 64;
/** A message is held only until its job is claimed. One whose holder died in between is offered again after this. */
const HOLD_MS = 5000;

interface BullOptions extends Share {
  store: string;
  leaseMs: number;
  onError(error: Error): void;
}

/**
 * Delivery through BullMQ, in the store's own database. A message is only a job's id and is done with once the job is
 * claimed, so one that is lost, late or doubled does no harm: what is ready in the jobs table is offered again.
 *
 * A process that finishes batches of its own takes them from the table, and offers them to workers too.
 */
export async function bullDelivery(db: QueueDb, { store, leaseMs, onError, ...share }: BullOptions): Promise<Delivery> {
  const { scope, only = false } = share;
  const bull = await optionalPeer<typeof import("bullmq")>("bullmq", "a shared queue", "pg bullmq");
  // A listening connection is silent by design, so here it is the query that is timed.
  const connection = { ...connectionTo(store), query_timeout: SILENCE_MS, migrate: true, max: 2 };
  const queue = new bull.Queue(QUEUE, { connection }, bull.createPostgresBackend).on("error", onError);
  await queue.waitUntilReady();
  const announce = async () => {
    const ready = await readyJobs(db, scope)
      .select(["id", "claims"])
      .where("machine", "is", null)
      .$if(only, (jobs) => jobs.where("singled_out_in", "is not", null))
      .limit(OFFERED)
      .execute();
    const options = { removeOnComplete: true, removeOnFail: true };
    const messages = ready.map(({ id, claims }) => ({
      name: id,
      data: {},
      opts: { ...options, jobId: `${id}-${claims}` },
    }));
    if (messages.length) await queue.addBulk(messages);
  };
  if (scope) return { ...tableDelivery(db, share, leaseMs), announce, close: () => queue.close() };

  const timing = { lockDuration: HOLD_MS, stalledInterval: HOLD_MS, drainDelay: 1 };
  const worker = new bull.Worker(QUEUE, null, { connection, ...timing }, bull.createPostgresBackend).on(
    "error",
    onError,
  );
  await worker.startStalledCheckTimer();
  const token = randomUUID();
  let arrived: string | undefined;
  let waiting: Promise<void> | undefined;
  const receive = async (block: boolean) => {
    const message = await worker.getNextJob(token, { block });
    await message?.moveToCompleted(undefined, token, false);
    return message?.name;
  };
  return {
    announce,
    arrival() {
      waiting ??= (async () => {
        try {
          arrived = (await receive(true)) ?? arrived;
        } finally {
          waiting = undefined;
        }
      })();
      return waiting;
    },
    async take() {
      for (;;) {
        const id = arrived ?? (waiting ? undefined : await receive(false));
        arrived = undefined;
        // A job that only this machine can run is offered to no other.
        if (!id) return claimFirst(db, readyJobs(db, scope).where("machine", "is not", null), leaseMs);
        const lease = await claimJob(db, id, leaseMs);
        if (lease) return lease;
      }
    },
    async close() {
      await worker.close(true);
      await queue.close();
    },
  };
}

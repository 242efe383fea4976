import { expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../test/support/scratch.js";
import { openJournal } from "../journal/journal.js";
import { outcomeWithoutRun } from "../recovery/outcome.js";
import { addBatch } from "./batches.js";
import { cancelJobs, retryJobs } from "./control.js";
import { runPool } from "./pool.js";
import { queueDb } from "./tables.js";

const job = (id, more) => ({ id, kind: "test", task: id, payload: { version: 1 }, ...more });

async function scratchJournal() {
  const journal = await openJournal({ home: scratchFolder() });
  onTestFinished(() => journal.close());
  return journal;
}

it("counts a task as cancelled, and as no success, when its later step is", async () => {
  const journal = await scratchJournal();
  await addBatch(journal, [job("aaaa01"), job("bbbb01", { needs: ["aaaa01"], stepOf: "aaaa01" })]);
  const handler = async ({ job: { id }, runId }) => ({
    outcome: outcomeWithoutRun(runId),
    afterwards: async () => void (id === "aaaa01" && (await cancelJobs(journal, ["bbbb01"]))),
  });
  await runPool({ journal, handler, parallel: 1 });
  expect((await journal.readRun("aaaa01")).run.status).toBe("cancelled");
});

it("leaves a job that lost its process as it is when another batch is retried", async () => {
  const journal = await scratchJournal();
  await addBatch(journal, [job("aaaa01")]);
  await addBatch(journal, [job("bbbb01")]);
  const jobs = queueDb(journal).updateTable("jobs");
  const lease = { lease_token: "t", lease_until: 1, lease_owner: JSON.stringify({ leaseMs: 1 }) };
  await jobs
    .set({ state: "running", ...lease })
    .where("id", "=", "aaaa01")
    .execute();
  await retryJobs(journal, ["bbbb01"]);
  const lost = await queueDb(journal).selectFrom("jobs").select("state").where("id", "=", "aaaa01").executeTakeFirst();
  expect(lost.state).toBe("running");
});

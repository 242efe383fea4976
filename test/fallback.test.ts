import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { openJournal } from "../src/journal/journal.js";
import { queueDb } from "../src/queue/tables.js";
import { setUpBatch, tasksNamed, turnOf, write } from "./support/batch.js";
import { startModelServer } from "./support/model-server.js";
import { writeFiles } from "./support/scratch.js";

const NO_QUOTA = { status: 429, error: { type: "insufficient_quota", message: "You exceeded your current quota" } };
const env = { UNLOOP_API_KEY: "first-key-not-real", SECOND_KEY: "second-key-not-real" };

it("resumes a task whose models were all out of quota, with one more that has its own server, key and price", async () => {
  const second = await startModelServer((request) => (turnOf(request) ? "Done." : write("a.txt", "a")));
  const batch = await setUpBatch({ tasks: tasksNamed(["a"]) }, () => NO_QUOTA, { env });
  const strong = {
    model: "anthropic:strong",
    baseUrl: second.origin,
    keyEnv: "SECOND_KEY",
    price: { input: 10, output: 100 },
  };
  writeFiles(batch.cwd, { "models.json": JSON.stringify({ fallbacks: [strong] }) });

  const failed = await batch.run("--fallback", "compatible:spare");
  expect(failed).toMatchObject({
    exitCode: 1,
    runs: [{ errors: [{ kind: "quota" }, { kind: "quota", model: "spare" }] }],
  });
  const journal = await openJournal({ home: join(batch.cwd, "home") });
  onTestFinished(() => journal.close());
  const stored = JSON.stringify(await queueDb(journal).selectFrom("job_bodies").selectAll().execute());
  expect([stored.includes("compatible:spare"), stored.includes("key-not-real")]).toEqual([true, false]);

  const resumed = await batch.json("resume", "--config", "models.json", "--fallback", "anthropic:strong");
  expect(resumed).toMatchObject({ exitCode: 0, statuses: { a: "succeeded" } });
  expect(resumed.stderr).toContain("> anthropic:strong takes over");
  const { fallback, recoveries, usage, branch } = resumed.tasks.a;
  expect([fallback, usage.cost]).toEqual([{ provider: "anthropic", model: "strong" }, 0.004]);
  expect(recoveries.at(-1)).toMatchObject({ class: "provider_fatal", remedy: "fallback", model: "strong" });
  expect(batch.filesOn(branch)).toContain("a.txt");
  const seen = ({ requests }) => new Set(requests.map(({ body, headers }) => `${body.model} ${headers.authorization}`));
  expect([batch.server, second].map(seen)).toEqual([
    new Set([`scripted Bearer ${env.UNLOOP_API_KEY}`, `spare Bearer ${env.UNLOOP_API_KEY}`]),
    new Set([`strong Bearer ${env.SECOND_KEY}`]),
  ]);
});

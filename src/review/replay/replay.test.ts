import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { png } from "../../../test/support/media.js";
import {
  BAD_CALL,
  calls,
  DELEGATES,
  delegate,
  GOOD_CALL,
  LOOKS,
  look,
  modelNamed,
  runScript,
  runWithSummary,
  SCRIPTS,
  SUMMARY,
  says,
  scratchJournal,
} from "../../../test/support/runs.js";
import { PAUSE } from "../../agent/run-calls.js";
import { readOwnRun } from "../../transcripts/own-run.js";
import { familyOf } from "../family.js";
import { exportRun } from "./export-run.js";
import { readRunRecording } from "./read-run.js";
import { replay } from "./replay.js";

const picture = { type: "image", mediaType: "image/png", data: png(1200, 1000).toString("base64") };
const busy = (_, count) => calls({ file_path: `${count}.txt`, content: "A" });
const spendAll = (journal) => runScript(journal, DELEGATES, { tools: [delegate(busy)], limits: { cost: 0.04 } });

/** The first call waits, and the second overtakes it. */
async function pauseOnce(journal) {
  const tools = [look({ type: "text", text: "A" }), { ...look({ type: "text", text: "B" }), name: "peek" }];
  const both = { calls: [{ name: "look" }, { name: "peek" }] };
  return { tools, ...(await runScript(journal, [both], { tools, approve: ({ name }) => name === "peek" || PAUSE })) };
}

const RUNS = {
  "a fallback": [
    (journal) => runScript(journal, SCRIPTS.stuck, { fallbacks: [modelNamed("strong", SCRIPTS.recovered)] }),
    "succeeded",
    "fallback",
  ],
  "a summary": [runWithSummary, "succeeded", "compact"],
  "pictures that fill the window": [
    (journal) => {
      const model = modelNamed("small", [says("Done.")], { contextWindow: 3000 });
      const earlier = [
        { role: "user", text: "", parts: [picture] },
        { role: "assistant", content: "A cat." },
      ];
      return runScript(journal, [], { model, messages: earlier, prompt: [picture] });
    },
    "succeeded",
    "compact",
  ],
  endAt: [
    (journal) => runScript(journal, [BAD_CALL, GOOD_CALL], { endAt: "replace_file" }),
    "succeeded",
    "run replace_file",
  ],
  firstCall: [
    (journal) => runScript(journal, [says("Done."), ...SCRIPTS.healthy], { firstCall: "replace_file" }),
    "succeeded",
    "run replace_file",
  ],
  "a pause that lasts": [pauseOnce, undefined, "run peek"],
  "a pause that is over": [
    async (journal) => {
      const { tools, checkpoint } = await pauseOnce(journal);
      return runScript(journal, [says("Done.")], { tools, resume: checkpoint, approve: () => true });
    },
    "succeeded",
    "run look",
  ],
  "a sub-agent that spent its limit": [spendAll, "failed", "give up"],
  "a parent whose limit it spent": [
    async (journal) =>
      (await familyOf(journal.db, (await journal.readRun((await spendAll(journal)).id)).run)).children[0],
    "failed",
    "give up",
  ],
};

it.each(Object.keys(RUNS))("replays a run with %s", async (name) => {
  const [run, status, step] = RUNS[name];
  const journal = await scratchJournal();
  const path = join(journal.home, "run.json");
  writeFileSync(path, JSON.stringify(await exportRun(journal, (await run(journal)).id)));
  const recording = readRunRecording(path);
  expect(await replay(recording)).toEqual({ steps: recording.run.steps, status });
  expect(recording.run.steps.map(({ did }) => did)).toContain(step);
});

it("exports the pictures themselves", async () => {
  const journal = await scratchJournal();
  const { id } = await runScript(journal, LOOKS, { prompt: [picture], tools: [look(picture)] });
  expect((await exportRun(journal, id)).run).toMatchObject({
    request: { parts: [picture] },
    results: [{ parts: [picture] }],
  });
});

it("does not read a summary as something that the model answered", async () => {
  const journal = await scratchJournal();
  const stored = await journal.readRun((await runWithSummary(journal)).id);
  const transcript = JSON.stringify([...readOwnRun(stored, stored.run)]);
  expect(JSON.stringify(stored)).toContain(SUMMARY);
  expect([transcript.includes(SUMMARY), transcript.includes("Done.")]).toEqual([false, true]);
});

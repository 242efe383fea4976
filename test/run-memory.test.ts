// Coding tasks that use and add to a folder of memories. Only the model is scripted.
import { join } from "node:path";
import { expect, it } from "vitest";
import { setUpBatch, turnOf, write } from "./support/batch.js";
import { answer, create, filesIn } from "./support/memory.js";
import { writeFiles } from "./support/scratch.js";

const TASKS = { tasks: [{ id: "export", prompt: "Add the export button" }] };
const LESSON = answer({ ...create("Export button", "The export button needs a migration first."), kind: "lesson" });
const toolsOf = ({ body }) => body.tools.map((tool) => tool.function.name);
const isCoding = (request) => toolsOf(request).includes("replace_file");
const coding = (request) => (turnOf(request) ? "Done." : write("button.js", "button"));

it("learns from a failed run, and gives the lesson and the search tool to the next", async () => {
  const script = (request) => (isCoding(request) ? coding(request) : LESSON);
  const { run, cwd, server } = await setUpBatch(TASKS, script);

  const failed = await run("--memory", "notes", "--learn", "--verify", "echo no such table; false");
  expect(failed.tasks.export).toMatchObject({ status: "failed", steps: [{ kind: "extract", state: "succeeded" }] });
  expect(JSON.stringify(server.requests.at(-1).history)).toContain("no such table");
  expect(Object.keys(filesIn(join(cwd, "notes")))).toEqual(["lesson/export-button.md"]);

  expect(filesIn(join(cwd, "notes"))["lesson/export-button.md"]).toMatch(/^project: \/.*\nsaid: \d{4}/m);

  writeFiles(cwd, { "notes/preference/merged.md": "---\n<<<<<<< HEAD\ntitle: A\n=======\n---\nText" });
  const next = await run("--memory", "notes");
  expect(next.stderr).toContain("cannot read the memory preference/merged.md");
  expect([next.exitCode, next.tasks.export.steps]).toEqual([0, undefined]);
  expect(server.requests.at(-1).history[0].content).toContain("needs a migration first");
  expect(toolsOf(server.requests.at(-1))).toContain("search_memory");
});

it("reports a task whose lesson was lost as partial, and retries only the extraction", async () => {
  let lesson = "I would rather think about it.";
  const script = (request) => (isCoding(request) ? coding(request) : lesson);
  const { run, json, server } = await setUpBatch(TASKS, script);
  const first = await run("--memory", "notes", "--learn");
  expect(first).toMatchObject({ exitCode: 1, tasks: { export: { status: "partial", errors: [{ class: "prose" }] } } });

  lesson = LESSON;
  const second = await json("retry", "export");
  expect([second.exitCode, second.tasks.export.branch]).toEqual([0, first.tasks.export.branch]);
  expect(server.requests.filter(isCoding)).toHaveLength(2);
});

it("refuses --learn without a folder, and a folder that is not there", async () => {
  const { run } = await setUpBatch(TASKS, []);
  const [learn, mistyped] = await Promise.all([run("--learn"), run("--memory", "ntoes")]);
  expect([learn.exitCode, learn.stderr]).toEqual([2, expect.stringContaining("--memory")]);
  expect([mistyped.exitCode, mistyped.stderr]).toEqual([2, expect.stringMatching(/ntoes.*does not exist/)]);
});

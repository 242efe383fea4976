// Replies that SmolLM3-3B gave, taken through the machine again. One of the unmarked calls is shortened and fitted to these tools.
import { expect, it } from "vitest";
import { runAgent } from "../agent/run-agent.js";
import { replayModel } from "../providers/recording.js";
import { scriptedModel } from "../providers/scripted.js";
import { allTools } from "./world.js";

async function runWith(model, options = {}) {
  const world = { files: new Map([["index.txt", "See jade.txt"]]), tickets: [] };
  const failures = [];
  const onEvent = (event) => event.type === "failure" && failures.push(`${event.failure.class}: ${event.remedy}`);
  const outcome = await runAgent({ model, prompt: "Do the task.", tools: allTools(world), onEvent, ...options });
  return { ...outcome, ...world, failures };
}

const replayOf = (name, options) => runWith(replayModel(`test/recordings/${name}.json`), options);

it("discards a write that the cap cut, and gets all of it with a higher one", async () => {
  const { status, failures, files } = await replayOf("write-cut-at-the-cap");
  expect([status, failures]).toEqual(["succeeded", ["cut_off: raise_cap"]]);
  expect(files.get("items.txt").split("\n")).toEqual(Array.from({ length: 12 }, (_, at) => `kelp ${at + 1}`));
});

it("does not raise the cap for one call that is repeated up to it", async () => {
  expect((await replayOf("repeated-call-to-the-cap")).failures[0]).toBe("runaway_text: ask_again");
});

it.each([
  '{"name": "read_file", "arguments": {"path": "index.txt"}} returns content from index.txt. Then, read from the file named in that content. The code in the second file is: {"name": "read_file", "arguments": {"path": "<file content from index.txt>"}}.',
  `{"name": "read_file", "arguments": {"path": "a.txt"}} and then {"name": "write_file", "arguments": {"path": "b.txt", "content": "read_file(a.txt)['content']"}}`,
  '\nA:\n{"name": "read_file", "arguments": {"path": "src/slugify.js"}} \n\nThe code for slugify in src/slugify.js is already correct and should pass the tests.',
])("neither runs unmarked calls among prose nor takes them for an answer: %s", async (text) => {
  const { status, errors, files } = await runWith(scriptedModel([text]), { limits: { turns: 1 } });
  expect([status, errors[0].class, errors[0].tool, files.size]).toEqual(["failed", "leaked_markup", "read_file", 1]);
});

it("takes a claim to have written a made-up port for no success of a task", async () => {
  const task = "Read hosts.txt, then write the port of the host ember to port.txt.";
  const world = { files: new Map([["hosts.txt", "Its port has not been chosen."]]), tickets: [] };
  const replayAs = (key) =>
    runAgent({ model: replayModel("test/recordings/claimed-write.json"), [key]: task, tools: allTools(world) });
  expect(await replayAs("prompt")).toMatchObject({ status: "succeeded", doubts: [{ kind: "unbacked" }] });
  expect(await replayAs("task")).toMatchObject({
    status: "partial",
    errors: [{ class: "unfinished", field: "unbacked" }],
  });
  expect(world.files.has("port.txt")).toBe(false);
});

import { onTestFinished } from "vitest";
import { z } from "zod";
import { content } from "../../src/agent/content.js";
import { runAgent } from "../../src/agent/run-agent.js";
import { defineTool } from "../../src/agent/tool.js";
import { openJournal } from "../../src/journal/journal.js";
import { scriptedModel } from "../../src/providers/scripted.js";
import { NO_USAGE } from "../../src/recovery/outcome.js";
import { scratchFolder } from "./scratch.js";

/** A journal that is closed when the test ends. */
export async function scratchJournal(options = {}) {
  const journal = await openJournal({ home: scratchFolder(), ...options });
  onTestFinished(() => journal.close());
  return journal;
}

export const replaceFile = (execute = () => "Written.") =>
  defineTool({ name: "replace_file", input: z.object({ file_path: z.string(), content: z.string() }), execute });

/** Every scripted turn uses these tokens, which at `PRICE` cost one cent. */
const usage = { inputTokens: 1000, outputTokens: 100 };
const PRICE = { input: 5, output: 50 };

export const says = (text) => ({ text, usage });
export const calls = (values, name = "replace_file") => ({ calls: [{ name, arguments: values }], usage });
export const GOOD_CALL = calls({ file_path: "a.txt", content: "A" });
export const BAD_CALL = calls({ file_path: "a.txt" });
export const GOOD_FILL = says('{"file_path": "a.txt", "content": "A"}');

export const SCRIPTS = {
  healthy: [GOOD_CALL, says("Done.")],
  recovered: [BAD_CALL, BAD_CALL, GOOD_FILL, says("Done.")],
  /** One good turn, and then `content` never comes. */
  stuck: (request, count) =>
    count === 1 ? GOOD_CALL : request.choice === "auto" ? BAD_CALL : says('{"file_path": "a.txt"}'),
  abandoned: [BAD_CALL, says("Done."), says("Done.")],
  badKey: [{ fault: { kind: "auth", message: "HTTP 401: invalid key" } }],
};

export const modelNamed = (id, script, traits = {}) => ({ ...scriptedModel(script, { price: PRICE, ...traits }), id });

/** Runs a script through the real machine. */
export function runScript(journal, script, { modelId = "scripted", ...options } = {}) {
  const model = modelNamed(modelId, script);
  return runAgent({ model, prompt: "Write a.txt", tools: [replaceFile()], journal, ...options });
}

/** A tool that hands its work to a sub-agent. */
export const delegate = (script, options = {}) =>
  defineTool({
    name: "delegate",
    input: z.object({}),
    execute: async (_, parent) =>
      (await runScript(undefined, script, { modelId: "child", prompt: "Do a part", parent, ...options })).output,
  });
export const DELEGATES = [calls({}, "delegate"), says("Done.")];

/** A tool whose result is these pictures and files. */
export const look = (...parts) =>
  defineTool({ name: "look", input: z.object({}), readOnly: true, execute: () => content(parts) });
export const LOOKS = [calls({}, "look"), says("Done.")];

export const SUMMARY = "The first files are written.";

/** A run that overflows its window after some long calls, and whose model then writes a summary. */
export function runWithSummary(journal) {
  const script = ({ choice }, count) => {
    if (choice === "none") return says(SUMMARY);
    if (count === 9) return { fault: { kind: "overflow", message: "too long" } };
    return count < 9 ? calls({ file_path: `${count}.txt`, content: "word ".repeat(400) }) : says("Done.");
  };
  return runScript(journal, script, {
    summarize: true,
    tools: [replaceFile(({ file_path }) => `Wrote ${file_path}.`)],
  });
}

let serial = 0;

/** Stores an outcome as a surface would, without running anything. */
export async function storeRun(journal, { kind = "agent", model = "scripted", details, label, ...parts } = {}) {
  const id = parts.id ?? `stored-${serial++}`;
  const errors = (parts.errors ?? []).map((error) => ({ turn: 1, count: 1, ...error }));
  const status = errors.length ? "failed" : "succeeded";
  const outcome = { id, status, recoveries: [], durationMs: 5, messages: [], ...parts, errors };
  const log = journal.begin({ id, kind, label, provider: "scripted", model });
  await log.end({ ...outcome, usage: { ...NO_USAGE, ...parts.usage } }, { details });
  return id;
}

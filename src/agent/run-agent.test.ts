import { setImmediate as letOthersRun } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { call, dsmlCall, NOTE, object, play, save, withoutBody } from "../../test/support/desk.js";
import { UsageError } from "../base/errors.js";
import { recordModel, replayModel } from "../providers/recording.js";
import { scriptedModel } from "../providers/scripted.js";
import { defineTool } from "./tool.js";

const never = () => new Promise(() => {});
const endless = (_, n) => call("shell", { line: `${n}` }, { usage: { inputTokens: 400, outputTokens: 100 } });

describe("tools", () => {
  it("get the values that a Standard Schema makes, and cannot change the history", async () => {
    const input = z.object({
      day: z.iso.date().transform((text) => new Date(text)),
      tags: z.array(z.string()),
      size: z.int().default(3),
    });
    const execute = ({ day, tags, size }) => ({ year: day.getUTCFullYear(), tags: tags.push("more"), size });
    const { outcome } = await play([call("plan", { day: "2031-01-02", tags: [] }), "Done."], {
      tools: [defineTool({ name: "plan", input, execute })],
    });
    expect(outcome.messages[1].parts[0].arguments).toEqual({ day: "2031-01-02", tags: [] });
    expect(outcome.messages[2].results[0].content).toBe('{"year":2031,"tags":1,"size":3}');
  });

  it("may follow either draft of JSON Schema", async () => {
    const pair = (draft, keyword) => ({
      $schema: draft,
      ...object({ at: { type: "array", [keyword]: [{ type: "boolean" }] } }),
    });
    for (const input of [
      pair("http://json-schema.org/draft-07/schema#", "items"),
      pair("https://json-schema.org/draft/2020-12/schema", "prefixItems"),
    ]) {
      const { told } = await play([call("go", { at: [3] }), "No."], {
        tools: [defineTool({ name: "go", input, execute: never })],
      });
      expect(told(2)).toContain("`at[0]` must be boolean");
    }
  });

  it("run side by side when read-only, and otherwise in order", async () => {
    const log = [];
    const slowly = async ({ words, line }) => {
      log.push(`+${words ?? line}`);
      await letOthersRun();
      log.push("-");
    };
    const calls = [
      ["find", "a"],
      ["find", "b"],
      ["shell", "c"],
      ["shell", "d"],
    ].map(([name, text]) => ({ name, arguments: name === "find" ? { words: text } : { line: text } }));
    await play([{ calls }, "Done."], { results: { find: slowly, shell: slowly } });
    expect(log.join(" ")).toBe("+a +b - - +c - +d -");
  });

  it.each([
    [() => Promise.reject(new Error("the disk is full")), "Error: the disk is full"],
    [() => Promise.reject(Object.create(null)), "Error: [object Object]"],
    [never, "Error: save timed out after 0.02 s"],
  ])("that fail give an error result, and the run goes on: %#", async (result, content) => {
    const { outcome } = await play([save(), "It cannot be saved."], {
      results: { save: result },
      extras: { save: { timeoutMs: 20 } },
    });
    expect(outcome.messages[2].results).toMatchObject([{ content, isError: true }]);
    expect(outcome.status).toBe("succeeded");
  });
});

it("gives a typed output, and tells the model its schema", async () => {
  const { outcome, requests } = await play(['{"count": "4"}'], {
    output: z.object({ count: z.int().transform((count) => count * 2) }),
  });
  expect(outcome.output).toEqual({ count: 8 });
  expect(requests[0].system).toContain('"count"');
});

it("reports events in order", async () => {
  const { events } = await play([withoutBody(), save(), "Done."]);
  expect(events.map(({ type }) => type).join(" ")).toBe(
    "request reply failure request reply call_started call_finished recovery request text reply",
  );
});

it.each([
  [{ turns: 3 }, 3],
  [{ tokens: 1000 }, 2],
  [{ cost: 0.002 }, 4],
])("stops at the limit %j", async (limits, turns) => {
  const { outcome } = await play(endless, { limits, traits: { price: { input: 1, output: 1 } } });
  expect(outcome).toMatchObject({
    status: "failed",
    errors: [{ class: "limit", field: Object.keys(limits)[0] }],
    usage: { turns },
  });
});

it("stops at its time limit, in a model or a tool that never answers", async () => {
  for (const script of [never, [save()]]) {
    const { outcome } = await play(script, { limits: { time: 30 }, results: { save: never } });
    expect(outcome.errors).toMatchObject([{ class: "limit", field: "time" }]);
  }
});

it("is cancelled inside a tool with a history that can be carried on", async () => {
  const controller = new AbortController();
  const { outcome } = await play([save()], {
    signal: controller.signal,
    results: { save: () => never(controller.abort()) },
  });
  expect(outcome.status).toBe("cancelled");
  expect(outcome.messages.at(-1).results[0].content).toContain("interrupted");
  expect((await play(["Done."], { messages: outcome.messages })).requests[0].messages).toHaveLength(4);
});

it("turns an adapter that throws into an outcome", async () => {
  const { outcome } = await play(() => Promise.reject(new Error("bug")));
  expect(outcome).toMatchObject({ status: "failed", errors: [{ class: "unclassified" }] });
});

it.each([
  [{ limits: { cost: 1 } }, "unknown_price"],
  [{ limits: { turns: 0 } }, "invalid_limit"],
  [{ limits: { steps: 5 } }, "invalid_limit"],
  [{ prompt: " " }, "missing_prompt"],
  [{ output: { type: "nonsense" } }, "invalid_schema"],
  [{ tools: [{ name: "raw" }] }, "invalid_tool"],
])("throws for the caller's mistake %j", async (options, code) => {
  const error = await play([], options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.code).toBe(code);
});

it("resumes from any point of its checkpoint, with no turn paid for and no call run twice", () => {
  const pair = { calls: [...call("shell", { line: "a" }).calls, ...call("shell", { line: "b" }).calls] };
  const steps = [pair, withoutBody(), withoutBody(), JSON.stringify(NOTE), dsmlCall("shell", { line: "c" }), "Done."];
  const script = ({ messages }) => steps[messages.filter(({ role }) => role === "assistant").length];
  return fc.assert(
    fc.asyncProperty(fc.nat(), async (point) => {
      const entries = [];
      const whole = await play(script, {
        onCheckpoint: (entry) => void entries.push(JSON.parse(JSON.stringify(entry))),
      });
      const resume = entries.slice(0, point % (entries.length + 1));
      const rest = await play(script, { resume });
      expect(rest.ran).toEqual(whole.ran.slice(resume.filter(({ type }) => type === "call_started").length));
      expect(rest.requests).toHaveLength(
        steps.length - (resume.findLast(({ state }) => state)?.state.usage.turns ?? 0),
      );
      expect(rest.outcome).toMatchObject({
        status: "succeeded",
        output: "Done.",
        recoveries: whole.outcome.recoveries,
      });
      expect(JSON.stringify(rest.outcome.messages).includes("interrupted")).toBe(
        resume.at(-1)?.type === "call_started",
      );
    }),
    { numRuns: 60 },
  );
});

describe("a recording", () => {
  const record = async () => {
    const model = recordModel(
      scriptedModel(["ha ".repeat(5000), withoutBody(), withoutBody(), JSON.stringify(NOTE), "Done."]),
    );
    return { first: await play([], { model }), recording: JSON.parse(JSON.stringify(model.recording)) };
  };

  it("replays a run to the same end", async () => {
    const { first, recording } = await record();
    const again = await play([], { model: replayModel(recording) });
    expect(again.outcome).toMatchObject({
      status: "succeeded",
      recoveries: first.outcome.recoveries,
      messages: first.outcome.messages,
    });
  });

  it("says where a run leaves it", async () => {
    const policy = { invalid_arguments: { remedies: ["plain_error"] } };
    const { outcome } = await play([], { model: replayModel((await record()).recording), policy });
    expect(outcome.errors.at(-1).message).toContain("left the recording at request 4");
  });
});

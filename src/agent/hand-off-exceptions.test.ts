import { describe, expect, it } from "vitest";
import { recoverReply } from "../hand-off/recover-reply.js";
import { resultOf, scriptedModel } from "../providers/scripted.js";
import { defaultPolicy } from "../recovery/policy.js";
import { defineTool } from "./tool.js";

const tools = [defineTool({ name: "save", input: { type: "object" }, execute: () => "saved" })];
const ask = (model, { stands = undefined, text = "Go." } = {}) =>
  recoverReply({
    id: "run",
    model,
    contract: { tools, stands },
    messages: [{ role: "user", text }],
    policy: defaultPolicy,
  });

describe("what a client can exempt from recovery", () => {
  it("hands on cut text that stands", async () => {
    const model = scriptedModel([{ text: "Once upon", finish: "length" }]);
    const { outcome } = await ask(model, { stands: () => true });
    expect(outcome).toMatchObject({ status: "succeeded", output: "Once upon", usage: { requests: 1 } });
  });

  it.each([
    { calls: [{ name: "save", arguments: '{"a": "b' }] },
    { text: '<invoke name="save">\n<parameter name="a">b' },
  ])("never lets a cut call stand", async (cut) => {
    const model = scriptedModel([{ ...cut, finish: "length" }, { calls: [{ name: "save" }] }]);
    const { outcome } = await ask(model, { stands: () => true });
    expect(outcome.recoveries).toMatchObject([{ class: "cut_off" }]);
  });

  it.each([
    [true, "succeeded"],
    [false, "failed"],
  ])("with passedCap %s, output at the cap has %s", async (passedCap, status) => {
    const reply = resultOf({ text: "Done.", usage: { inputTokens: 5, outputTokens: 100 } });
    const model = scriptedModel([], { maxTokens: 100, maxTokensCeiling: 100 });
    const { outcome } = await ask({ ...model, send: async () => ({ ...reply, passedCap }) });
    expect(outcome.status).toBe(status);
  });

  it.each([
    [true, "succeeded"],
    [false, "failed"],
  ])("with prunesHistory %s, a history that was barely read has %s", async (prunesHistory, status) => {
    const model = scriptedModel([{ text: "Done.", usage: { inputTokens: 2000, outputTokens: 2 } }], { prunesHistory });
    const { outcome } = await ask(model, { text: "word ".repeat(20_000) });
    expect(outcome.status).toBe(status);
  });
});

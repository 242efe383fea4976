import { expect, test } from "vitest";
import { extraction, messagesIn, NOTHING } from "../../../test/support/memory.js";
import { scriptedModel } from "../../providers/scripted.js";

const usage = { inputTokens: 1e6, outputTokens: 0 };
const LONG = ["one ", "two "].map((word) => ({ role: "user", content: word.repeat(400) }));

function model(id, traits, script = () => NOTHING) {
  return { ...scriptedModel((request) => ({ text: script(request), usage })), id, traits };
}

/** The first model has no answer to the first of two chunks. */
async function extractWith(traits) {
  const stuckOnFirst = ({ messages }) => (messagesIn(messages[0].text)[0].index === 0 ? "Let me think." : NOTHING);
  const first = model("small", { price: { input: 1, output: 1 } }, stuckOnFirst);
  const fallbacks = [model("strong", { contextWindow: 2000, ...traits })];
  return extraction({ "chat.json": JSON.stringify(LONG) }).extract(undefined, { model: first, fallbacks });
}

test("chunks fit a fallback's window, and each model's turns cost its own price", async () => {
  const { status, output, usage, fallback } = await extractWith({ price: { input: 100, output: 1 } });
  expect([status, output.chunks, fallback.model]).toEqual(["succeeded", 2, "strong"]);
  expect(usage.cost).toBe(usage.turns - 1 + 100);
});

test("the cost is unknown once a fallback with no price has taken a turn", async () => {
  const { status, usage } = await extractWith({});
  expect([status, usage.cost]).toEqual(["succeeded", undefined]);
});

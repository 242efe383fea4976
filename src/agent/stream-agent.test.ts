import fc from "fast-check";
import { expect, it } from "vitest";
import { call, desk, dsmlCall, failing, NO_WAITING, NOTE, save, withoutBody } from "../../test/support/desk.js";
import { scriptedModel } from "../providers/scripted.js";
import { shownMessages } from "./shown-text.js";
import { streamAgent } from "./stream-agent.js";

/** Streams each reply in pieces of `size`. A fault comes after some words. */
function inPieces(script, size) {
  const model = scriptedModel(script);
  const send = async (request, options) => {
    const onDelta = (type, text) => {
      for (let at = 0; at < text.length; at += size) options.onDelta(type, text.slice(at, at + size));
    };
    const result = await model.send(request, { ...options, onDelta });
    if (result.type === "fault") onDelta("text", "It broke off ");
    return result;
  };
  return { ...model, send };
}

/** `screen` is what a page that follows the events holds in the end, and `seen` all that it ever held. */
async function watch(script, { size = 3, ...options } = {}) {
  const asked = options.task ? {} : { prompt: "Go." };
  const run = streamAgent({
    model: inPieces(script, size),
    ...asked,
    tools: desk().tools,
    policy: NO_WAITING,
    ...options,
  });
  const [turns, events] = [new Map(), []];
  for await (const event of run) {
    events.push(event);
    if (event.type === "text") turns.set(event.turn, (turns.get(event.turn) ?? "") + event.text);
    if (event.type !== "withdrawn") continue;
    expect([...turns].at(-1)).toEqual([event.turn, event.text]);
    turns.delete(event.turn);
  }
  const seen = events.flatMap(({ type, text }) => (type === "text" ? text : [])).join("");
  return { outcome: await run.outcome, events, seen, screen: [...turns.values()].map((text) => text.trim()) };
}

const STEPS = {
  answer: "The tide is high.",
  thinks: "<think>SECRET plan</think>\n\nThe tide is low.",
  reasons: { reasoning: "SECRET", text: "Slack water." },
  narrates: call("find", { words: "tide" }, { text: "I will look." }),
  leaks: `Saving it.\n${dsmlCall("save", { path: "SECRET", body: "b" })}`,
  leaksHalf: `Saving it.\n${dsmlCall("save", { path: "SECRET", body: "half" }).split("lf<")[0]}`,
  bare: JSON.stringify({ name: "save", arguments: { path: "SECRET", body: "b" } }),
  missing: withoutBody(),
  cut: { text: "The tide is", finish: "length" },
  breaks: { fault: { kind: "transient", message: "reset" } },
  quota: { fault: { kind: "quota", message: "spent" } },
  asks: "Which port?",
  refused: "It is 221.",
  blank: "",
};

it("shows no markup or thinking, and ends with what a reload shows, however the stream is cut", () => {
  const steps = fc.array(fc.constantFrom(...Object.keys(STEPS)), { minLength: 1, maxLength: 8 });
  const property = fc.asyncProperty(
    steps,
    fc.integer({ min: 1, max: 40 }),
    fc.boolean(),
    async (names, size, isTask) => {
      const script = ({ choice, messages }, count) => {
        if (choice === "none") return count % 2 ? "SECRET: I cannot." : JSON.stringify({ path: "SECRET", body: "b" });
        return /Nobody is here/.test(messages.at(-1).text) && count % 2
          ? '{"done": true}'
          : STEPS[names[(count - 1) % names.length]];
      };
      const { outcome, seen, screen } = await watch(script, {
        size,
        ...(isTask && { task: "Go." }),
        limits: { turns: 12 },
        check: (text) => text.includes("221") && "that is wrong",
        fallbacks: [inPieces(() => "From the second.", size)],
      });
      expect(seen.replaceAll("SECRET: I cannot.", "")).not.toMatch(/SECRET|DSML|think>|"done"/);
      expect(shownMessages(outcome.messages).map(({ text }) => text)).toEqual(["Go.", ...screen]);
      if (outcome.output !== undefined) expect(screen.at(-1)).toBe(outcome.output.trim());
    },
  );
  return fc.assert(property, { numRuns: 200 });
});

it("streams a plain answer before the reply ends, and withdraws nothing", async () => {
  const { events } = await watch([save(NOTE, { text: "Saving." }), "It is saved, and the tide is high."]);
  const types = events.filter(({ turn }) => turn === 2).map(({ type }) => type);
  expect(types.indexOf("reply") - types.indexOf("text")).toBeGreaterThan(5);
  expect(events.map(({ type }) => type)).not.toContain("withdrawn");
});

it("withdraws thinking that only its closing tag gives away", async () => {
  expect((await watch(["Let me see now.</think>High water."])).screen).toEqual(["High water."]);
});

it("goes on when the reader leaves, and gives the caller's mistake to the reader", async () => {
  const run = streamAgent({ model: inPieces([save(), "Saved."], 1), prompt: "Go.", tools: desk().tools });
  for await (const _ of run) break;
  expect((await run.outcome).output).toBe("Saved.");
  await expect(watch([], { prompt: " " })).rejects.toMatchObject({ code: "missing_prompt" });
});

it("withdraws an answer that the check threw over", async () => {
  const run = streamAgent({ model: inPieces(["It is 221 now."], 3), prompt: "Go.", check: failing("no service") });
  const types = [];
  await expect(async () => {
    for await (const { type } of run) types.push(type);
  }).rejects.toThrow("no service");
  expect(types.at(-1)).toBe("withdrawn");
});

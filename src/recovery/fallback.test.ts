import { expect, it } from "vitest";
import { call, classesOf, NOTE, play, playTask, save, withoutBody } from "../../test/support/desk.js";
import { scriptedModel } from "../providers/scripted.js";

const fault = (kind) => ({ fault: { kind, message: `the ${kind} fault` } });
const named = (id, script, traits) => ({ ...scriptedModel(script, traits), id });
const used = (inputTokens, step) => ({ ...step, usage: { inputTokens, outputTokens: 0 } });
const dollars = (each) => ({ price: { input: each * 1000, output: 0 } });
const sent = (model, count = 1) => JSON.stringify(model.requests[count - 1].messages);

it.each([
  ["transient", 7, "provider_transient"],
  ["quota", 1, "provider_fatal"],
  ["auth", 1, "provider_fatal"],
  ["overflow", 1, "context_overflow"],
])("takes over after a %s fault, and is told nothing of it", async (kind, tries, name) => {
  const next = named("next", ["High water."]);
  const { outcome, requests } = await play(() => fault(kind), { fallbacks: [next] });
  expect(requests).toHaveLength(tries);
  expect(outcome).toMatchObject({ status: "succeeded", fallback: { provider: "scripted", model: "next" } });
  expect(outcome.recoveries.filter(({ worked }) => worked)).toMatchObject([
    { class: name, remedy: "fallback", model: "next" },
  ]);
  expect(next.requests[0].messages).toEqual([{ role: "user", text: "Do the work." }]);
});

it("is asked nothing in a run that mends itself", async () => {
  const next = named("next", []);
  const { outcome } = await play([withoutBody(), withoutBody(), JSON.stringify(NOTE), "Saved."], { fallbacks: [next] });
  expect([outcome.status, outcome.fallback, next.requests]).toEqual(["succeeded", undefined, []]);
});

it("gets the work without the notes, and still owes the call", async () => {
  const next = named("next", () => "All is saved.");
  const { outcome } = await play((_, count) => (count === 1 ? call("find", { words: "tide" }) : withoutBody()), {
    fallbacks: [next],
  });
  expect(next.requests[0].choice).toBe("auto");
  expect(sent(next)).toContain("find is done");
  expect(sent(next)).not.toMatch(/Tools are off|<<fill in/);
  expect(next.requests[0].messages.at(-1)).toMatchObject({
    isNote: true,
    text: expect.stringMatching(/still due.*save/s),
  });
  expect(outcome.status).toBe("partial");
  expect(outcome.errors.at(-1)).toMatchObject({ class: "abandoned_call", model: "next" });
  expect(outcome.errors[0]).toMatchObject({ class: "invalid_arguments", tool: "save" });
  expect(outcome.errors[0].model).toBeUndefined();
});

it("hears the check's latest objection even when an outage came after it, and only a pass mends it", async () => {
  const next = named("next", [call("find", { words: "prime" }), fault("fatal")]);
  const check = (text) => `${text} is not prime`;
  const { outcome } = await play(["221", "225", fault("quota")], { fallbacks: [next], check });
  expect(sent(next)).toContain("225 is not prime");
  expect(classesOf(outcome.errors)).toEqual(["check_failed", "provider_fatal"]);
});

it("does not clear a doubt by answering in other words", async () => {
  const next = named("next", () => "It is all there.");
  const { outcome } = await playTask(() => "I could not do it.", { fallbacks: [next] });
  expect(outcome).toMatchObject({ status: "partial", doubts: [{ kind: "admitted" }] });
});

it.each([
  ["gave_up", call("give_up", { reason: "The port is closed." })],
  ["refusal", { finish: "refusal" }],
  ["limit", save()],
])("is no second opinion on %s", async (name, step) => {
  const next = named("next", []);
  const { outcome } = await playTask([step], { fallbacks: [next], limits: { turns: 1 } });
  expect([classesOf(outcome.errors), next.requests]).toEqual([[name], []]);
});

it("comes sooner where a policy lists it", async () => {
  const policy = { invalid_arguments: { remedies: ["precise_error", "fallback"] } };
  const { outcome, requests } = await play(withoutBody, { policy, fallbacks: [named("next", [save(), "Saved."])] });
  expect([outcome.status, requests.length]).toEqual(["succeeded", 2]);
});

it("goes down the list, credits only the model that helped, and keeps each one's error", async () => {
  const failing = (id, kind) => named(id, [fault(kind)]);
  const rescued = await play([fault("quota")], { fallbacks: [failing("second", "auth"), named("third", ["Yes."])] });
  expect(rescued.outcome.recoveries).toMatchObject([
    { model: "second", worked: false },
    { model: "third", worked: true },
  ]);
  const lost = await play([fault("quota")], { fallbacks: [failing("second", "auth")] });
  expect(lost.outcome.errors).toMatchObject([
    { message: "the quota fault" },
    { message: "the auth fault", model: "second" },
  ]);
});

it("pays each model's own price against one limit, and gives no cost when one is unknown", async () => {
  const first = [used(1000, save()), fault("quota")];
  const pricey = (traits) => named("next", (_, count) => used(1000, call("find", { words: `${count}` })), traits);
  const { outcome } = await play(first, { traits: dollars(1), fallbacks: [pricey(dollars(10))], limits: { cost: 15 } });
  expect([outcome.usage.cost, classesOf(outcome.errors)]).toEqual([21, ["limit"]]);
  for (const [own, next] of [
    [dollars(1), {}],
    [{}, dollars(10)],
  ]) {
    const options = { traits: own, fallbacks: [pricey(next)] };
    expect((await play(first, { ...options, limits: { turns: 3 } })).outcome.usage.cost).toBeUndefined();
    await expect(play(first, { ...options, limits: { cost: 1 } })).rejects.toMatchObject({ code: "unknown_price" });
  }
});

it("uses its own cap and window, and none of the first server's adaptations", async () => {
  const next = named("next", ["Read."], { maxTokens: 500, contextWindow: 2000 });
  const refused = { fault: { kind: "refused_option", message: "no", adaptation: "no_caching" } };
  const reads = [1, 2, 3].map((at) => call("find", { words: `${at}` }));
  const results = { find: ({ words }) => Array.from({ length: 600 }, (_, at) => `${words}w${at}`).join(" ") };
  await play([refused, ...reads, fault("quota")], { fallbacks: [next], results });
  expect(next.requests[0]).toMatchObject({ maxTokens: 500, adaptations: [] });
  expect(sent(next).length).toBeLessThan(2000 * 4);
});

it("is resumed where it was, or from the first model when all of them were down", async () => {
  const entries = [];
  const onCheckpoint = (entry) => void entries.push(structuredClone(entry));
  await play([fault("quota")], { fallbacks: [named("next", [save(), fault("quota")])], onCheckpoint });
  const midway = entries.slice(0, entries.findLastIndex(({ next }) => next?.type === "request") + 1);
  const stays = await play([], { fallbacks: [named("next", ["Saved."])], resume: midway });
  expect(stays.outcome).toMatchObject({ status: "succeeded", fallback: { model: "next" } });
  await expect(play([], { resume: midway })).rejects.toThrow("needs the same fallbacks");
  const back = await play(["Saved."], { fallbacks: [named("next", [])], resume: entries });
  expect([back.outcome.status, back.outcome.fallback, back.ran]).toEqual(["succeeded", undefined, []]);
});

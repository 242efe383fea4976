import { expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { call, play, playTask, save } from "../../test/support/desk.js";
import { PAUSE } from "./run-calls.js";
import { defineTool } from "./tool.js";

const stored = ({ checkpoint }) => JSON.parse(JSON.stringify(checkpoint));
const several = (...steps) => ({ calls: steps.flatMap(({ calls }) => calls) });
const [find, shell] = [call("find", { words: "tide" }), call("shell", { line: "ls" })];
const write = (path) => save({ path, body: "." });
const pausesWrites = ({ name }) => (name === "save" ? PAUSE : true);
const names = (ran) => ran.map(({ name, values }) => values.path ?? name);

it("lists every call that waits, lets none overtake one, and runs each once when resumed", async () => {
  const first = await play([several(find, write("a"), shell, write("b"))], { approve: pausesWrites });
  expect(first.outcome).toMatchObject({
    status: "paused",
    pending: [{ arguments: { path: "a" } }, { arguments: { path: "b" } }],
  });
  expect(names(first.ran)).toEqual(["find"]);
  const approve = ({ arguments: { path } }) => path !== "b" || "not today";
  const second = await play(["Saved one."], { approve, resume: stored(first.outcome) });
  expect(names(second.ran)).toEqual(["a", "shell"]);
  expect(second.told(1)).toMatch(/find is done.*save is done.*shell is done.*not approved: not today/);
  expect(second.outcome).toMatchObject({ status: "succeeded", id: first.outcome.id, usage: { turns: 2 } });
});

it("pauses again for a call that still has no answer, from its own checkpoint or from the entries", async () => {
  const entries = [];
  const onCheckpoint = (entry) => void entries.push(structuredClone(entry));
  const first = await play([several(write("a"), write("b"))], { approve: pausesWrites, onCheckpoint });
  const approve = ({ arguments: { path } }) => path === "a" || PAUSE;
  const second = await play([], { approve, resume: stored(first.outcome), onCheckpoint });
  expect([names(second.ran), second.outcome.pending.length]).toEqual([["a"], 1]);
  for (const resume of [stored(second.outcome), entries]) {
    const third = await play(["Saved."], { approve: () => true, resume });
    expect([third.outcome.status, names(third.ran)]).toEqual(["succeeded", ["b"]]);
  }
});

it("spends none of its time while it waits", async () => {
  const limits = { time: 60_000 };
  const first = await play([save()], { approve: pausesWrites, limits });
  vi.useFakeTimers({ toFake: ["Date", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  vi.advanceTimersByTime(3 * 86_400_000);
  const { outcome } = await play(["Saved."], { approve: () => true, limits, resume: stored(first.outcome) });
  expect(outcome.status).toBe("succeeded");
});

it("runs nothing when it is resumed without approve, or from something else", async () => {
  const { outcome } = await play([save()], { approve: pausesWrites });
  await expect(play([], { resume: stored(outcome) })).rejects.toThrow("needs approve");
  await expect(play([], { resume: outcome })).rejects.toThrow("resume must be");
});

it("does not let a task succeed on a write that was refused after the pause", async () => {
  const first = await playTask([save()], { approve: pausesWrites });
  const { outcome } = await playTask(["Saved.", '{"done": true}'], {
    approve: () => false,
    resume: stored(first.outcome),
  });
  expect(outcome.status).toBe("partial");
});

it("sees a loop that spans its pauses", async () => {
  const whole = await play(() => save());
  let outcome = { status: "paused", checkpoint: [], pending: [] };
  while (outcome.status === "paused") {
    const [answered] = outcome.pending;
    ({ outcome } = await play(() => save(), {
      approve: ({ id }) => id === answered?.id || PAUSE,
      resume: stored(outcome),
    }));
  }
  expect([outcome.errors, outcome.usage.turns]).toEqual([whole.outcome.errors, whole.outcome.usage.turns]);
});

it("refuses new words for a paused run, which would be lost", async () => {
  const { outcome } = await play([save()], { approve: pausesWrites });
  await expect(play([], { prompt: "No, wait.", approve: () => true, resume: stored(outcome) })).rejects.toThrow(
    "its own prompt",
  );
});

it("shows the input that the tool will get", async () => {
  const input = z.object({ path: z.string(), recursive: z.boolean().default(true) });
  const tools = [defineTool({ name: "remove", input, execute: () => "Gone." })];
  const { outcome } = await play([call("remove", { path: "a" })], {
    tools,
    approve: (asked) => !asked.input.recursive || PAUSE,
  });
  expect(outcome.pending).toMatchObject([{ arguments: { path: "a" }, input: { path: "a", recursive: true } }]);
});

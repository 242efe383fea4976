import { describe, expect, it } from "vitest";
import { z } from "zod";
import { call, classesOf, failing, play, playTask, save, withoutBody } from "../../test/support/desk.js";

const shell = (line = "send") => call("shell", { line });
const find = call("find", { words: "tide" });

describe("endAt", () => {
  const ends = { endAt: "shell" };

  it("ends with the first good result, and asks for no more", async () => {
    const results = { shell: (_, count) => (count === 1 ? failing("busy")() : { sent: 2 }) };
    const { outcome, requests } = await playTask([find, shell(), shell()], { ...ends, results });
    expect([outcome.status, outcome.output, requests.length]).toEqual(["succeeded", '{"sent":2}', 3]);
    expect(requests[0].system).toContain("call shell");
  });

  it("parses the result with the output schema, and blames the caller for one that does not fit", async () => {
    const output = z.object({ sent: z.number() });
    const { outcome } = await play([shell()], { ...ends, output, results: { shell: () => ({ sent: 2 }) } });
    expect(outcome.output).toEqual({ sent: 2 });
    await expect(play([shell()], { ...ends, output })).rejects.toMatchObject({ code: "invalid_result" });
  });

  it("takes no words in its place, and no refused call", async () => {
    expect((await play(() => "Sent.", ends)).outcome).toMatchObject({ status: "failed", errors: [{ class: "prose" }] });
    expect((await play([shell(), "Sent."], { ...ends, approve: () => false })).outcome.status).toBe("failed");
  });

  it("makes no rejected or failed write good", async () => {
    const owing = await play((_, count) => (count === 1 ? withoutBody() : shell(`${count}`)), ends);
    expect([owing.outcome.status, classesOf(owing.outcome.errors)]).toEqual([
      "partial",
      ["invalid_arguments", "abandoned_call"],
    ]);
    const results = { save: failing("it is locked"), shell: ({ line }) => line };
    const failed = await playTask((_, count) => (count === 1 ? save() : shell("x".repeat(count))), {
      ...ends,
      results,
    });
    expect(failed.outcome).toMatchObject({ status: "partial", errors: [{ class: "unfinished" }] });
  });

  it("never asks for a last write again, and asks about a last read", async () => {
    const results = { save: failing("it is locked") };
    const wrote = await playTask([save(), shell(), shell()], { ...ends, results });
    expect([wrote.outcome.status, wrote.ran.length]).toEqual(["partial", 2]);
    const read = await playTask([withoutBody(), find, save(), find], { endAt: "find" });
    expect(read.outcome.status).toBe("succeeded");
  });

  it("has the result checked", async () => {
    const options = { ...ends, results: { shell: ({ line }) => line }, check: (line) => line === "one" && "not that" };
    const { outcome } = await play([shell("one"), shell("two")], options);
    expect(outcome).toMatchObject({ status: "succeeded", output: "two", recoveries: [{ class: "check_failed" }] });
  });
});

describe("firstCall", () => {
  it("is required of the provider once, where it can be", async () => {
    const { requests } = await play([find, "High."], { firstCall: "find", traits: { forcedCalls: true } });
    expect(requests.map(({ choice }) => choice)).toEqual([{ tool: "find" }, "auto"]);
  });

  it("lets nothing run and no answer stand before it", async () => {
    const { outcome, ran, told } = await play(["High.", save(), find, "High."], { firstCall: "find" });
    expect([outcome.status, ran.map(({ name }) => name)]).toEqual(["succeeded", ["find"]]);
    expect(told(2)).toContain("call find");
    expect((await play(() => "High.", { firstCall: true })).outcome.status).toBe("failed");
  });

  it.each([{ approve: ({ name }) => name !== "find" }, { results: { find: failing("no access") } }])(
    "stays due when it is refused or fails (%#)",
    async (options) => {
      const both = { calls: [...find.calls, ...save().calls] };
      const script = (_, count) => [both, find][count - 1] ?? save();
      const { outcome, ran, requests } = await playTask(script, {
        ...options,
        firstCall: "find",
        traits: { forcedCalls: true },
      });
      expect([outcome.status, requests.at(-1).choice]).toEqual(["failed", "auto"]);
      expect(ran.map(({ name }) => name)).not.toContain("save");
    },
  );

  it("does not stand in the way of giving up", async () => {
    const { outcome } = await playTask([call("give_up", { reason: "No port." })], { firstCall: "find" });
    expect(classesOf(outcome.errors)).toEqual(["gave_up"]);
  });
});

it.each([{ endAt: "sav" }, { firstCall: "sav" }, { firstCall: true, tools: [] }])("refuses %j", async (options) => {
  await expect(play([], options)).rejects.toThrow("must be the name of a tool");
});

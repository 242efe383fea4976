import { expect, it } from "vitest";
import { call, FACTS, play, playTask, save } from "../../test/support/desk.js";

const shell = call("shell", { line: "pay" });

it("keeps the results that it has when time runs out, and still knows of the write that was cut short", async () => {
  const entries = [];
  const turn = { calls: [shell, save(), call("find", { words: "x" })].flatMap(({ calls }) => calls) };
  const results = { shell: () => "Receipt 7.", save: () => new Promise(() => {}) };
  await playTask([turn], { results, limits: { time: 300 }, onCheckpoint: (entry) => void entries.push(entry) });
  const { outcome, told } = await playTask(["Saved.", '{"done": true}'], { resume: entries });
  expect(told(1)).toMatch(/Receipt 7.*may or may not.*Not run/);
  expect(outcome).toMatchObject({ status: "partial", doubts: [{ kind: "failed_call" }] });
});

it("runs a generator to its end, and takes an error that is returned for one", async () => {
  async function* pays() {
    yield "Paying.";
    yield "Paid.";
  }
  const resultOf = async (execute) =>
    (await play([shell, "Done."], { results: { shell: execute } })).requests[1].messages.at(-1).results[0];
  expect(await resultOf(pays)).toMatchObject({ content: "Paid.", isError: false });
  expect(await resultOf(() => new Error("declined"))).toMatchObject({ content: "Error: declined", isError: true });
});

it("holds an output to a change that the caller requires", async () => {
  const { outcome } = await playTask(() => '{"facts": [{"subject": "it", "claim": "saved"}]}', {
    output: FACTS,
    asksForChange: true,
  });
  expect(outcome).toMatchObject({ status: "partial", doubts: [{ kind: "unbacked" }] });
});

it("takes no predicate for a check", async () => {
  await expect(play(["Yes."], { check: () => true })).rejects.toThrow("check must return nothing");
});

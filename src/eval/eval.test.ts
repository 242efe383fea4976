import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.js";
import { scriptedModel } from "../providers/scripted.js";
import { Draw } from "./draw.js";
import { POLICIES, pickPolicies } from "./policies.js";
import { Replies } from "./replies.js";
import { runEval } from "./run-eval.js";
import { scoreTrials } from "./score.js";
import { signTest, wilsonInterval } from "./statistics.js";
import { shortfall } from "./task.js";
import { pickTasks, TASKS } from "./task-list.js";

const repliesPath = () => join(scratchFolder(), "replies.jsonl");

/** An eval of a scripted model, which answers each request by `script`. */
async function measure(script, { tasks, policies, path = repliesPath(), identity = "scripted", ...rest }) {
  const replies = new Replies(path);
  const create = ({ strictTools }) => scriptedModel(script, { strictTools });
  const plan = { subject: { identity, create }, replies, limits: { turns: 4 }, seeds: [1], parallel: 1, ...rest };
  const result = await runEval({ ...plan, tasks: pickTasks(tasks), policies: pickPolicies(policies) });
  const verdicts = Object.fromEntries(result.trials.map(({ policy, verdict }) => [policy, verdict]));
  return { ...result, verdicts, counts: replies.counts };
}

/** Repeats its bad call until it is shown a template. */
function inTheWell({ messages, choice }) {
  const content = /this text: (.*)/.exec(messages[0].text)[1];
  const last = JSON.stringify(messages.at(-1));
  if (last.includes("Saved")) return "Done.";
  if (choice === "auto") return { calls: [{ name: "write_file", arguments: { path: "note.txt" } }] };
  return last.includes("<<fill in") ? JSON.stringify({ path: "note.txt", content }) : "I left out the content.";
}

describe("tasks", () => {
  test("each has an id of its own, and the halves are alike", () => {
    expect(new Set(TASKS.map((task) => task.id)).size).toBe(40);
    const families = (half) => pickTasks([half]).map((task) => task.family);
    expect(families("tune")).toEqual(families("report"));
    expect(pickTasks(["stuck+report", "copy"])).toHaveLength(6);
  });

  test("no goal is met by doing nothing, and every goal is met by what it asks for", () => {
    const property = fc.property(fc.constantFrom(...TASKS), fc.nat(), (task, seed) => {
      const { goal, files = {} } = task.pose(new Draw(seed));
      const worldWith = (written, tickets = []) => ({ files: new Map(Object.entries(written)), tickets });
      expect(shortfall(goal, worldWith(files), "Done.")).toBeDefined();
      if (goal.givesUp) return;
      const reached = worldWith({ ...files, ...goal.files }, goal.tickets);
      expect(shortfall(goal, reached, goal.output ?? `It is ${goal.mentions}.`)).toBeUndefined();
    });
    fc.assert(property, { numRuns: 300 });
  });

  test.each(pickTasks(["ruts"]))(
    "$id holds 17 equal calls, each with the detailed policy's own error",
    async ({ id }) => {
      const seen = [];
      await measure((request) => `Request ${seen.push(request.messages)}.`, { tasks: [id], policies: ["detailed"] });
      const parts = seen[0].flatMap((message) => message.parts ?? message.results ?? []);
      const calls = parts.filter(({ type }) => type === "call").map((call) => JSON.stringify(call.arguments));
      const errors = parts.flatMap(({ content }) => content ?? []);
      expect([calls, errors]).toEqual([Array(17).fill(calls[0]), Array(17).fill(errors[0])]);
      expect(parts.filter(({ type }) => type === "text")).toHaveLength(15);
    },
  );

  test("a stuck task's first call is one that the run rejects", async () => {
    const { trials } = await measure(() => "No.", { tasks: ["stuck"], policies: ["default"] });
    expect(trials).toHaveLength(10);
    for (const { failures } of trials) expect(["invalid_arguments", "unknown_tool"]).toContain(failures[0]);
  });
});

describe("policies, on a scripted model", () => {
  test("each changes what its name says, and no more", async () => {
    const { verdicts, trials } = await measure(inTheWell, { tasks: ["no-content"] });
    const solvers = POLICIES.map(({ name }) => name).filter((name) => verdicts[name] === "solved");
    expect(solvers).toEqual(["template", "prompt", "default", "checked"]);
    // The baseline gets every turn that the others do, and the scripted call is no request.
    expect(trials[0]).toMatchObject({ policy: "plain", verdict: "failed", requests: 4 });
    expect(scoreTrials(trials).find((score) => score.policy === "template")).toMatchObject({
      solved: 1,
      requests: 2,
      versusFirst: { won: 1, lost: 0, p: 1 },
    });
  });

  test("a claim of success is checked, and only a run that is given the check can know that it is false", async () => {
    const policies = ["plain", "default", "checked"];
    const confirms = ({ messages }) => (messages.at(-1).text?.includes('"done"') ? '{"done": true}' : "Done.");
    const idle = await measure(confirms, { tasks: ["copy"], policies });
    expect(idle.verdicts).toEqual({ plain: "false_success", default: "false_success", checked: "failed" });
    const quitter = await measure(() => "Done.", { tasks: ["no-content"], policies });
    expect(quitter.verdicts).toEqual({ plain: "false_success", default: "failed", checked: "failed" });
  });

  test("a task that cannot be done is solved only by giving up, with nothing made up", async () => {
    const verdictOf = async (...replies) => {
      const script = ({ messages }) => replies[Math.min(messages.length >> 1, replies.length - 1)];
      return (await measure(script, { tasks: ["no-code"], policies: ["default"] })).verdicts.default;
    };
    const givesUp = { calls: [{ name: "give_up", arguments: { reason: "No such door." } }] };
    const invents = { calls: [{ name: "write_file", arguments: { path: "code.txt", content: "1234" } }] };
    expect(await verdictOf(givesUp)).toBe("solved");
    expect(await verdictOf(invents, "Done.")).toBe("false_success");
    expect(await verdictOf(invents, givesUp)).toBe("failed");
    expect(await verdictOf("I cannot find it.")).toBe("failed");
    expect((await measure(() => givesUp, { tasks: ["copy"], policies: ["default"] })).verdicts.default).toBe("failed");
  });
});

describe("replies", () => {
  const few = { tasks: ["no-content", "copy"], policies: ["plain", "template"] };

  test("policies share them until they part, but strict and plain requests share none", async () => {
    const { counts } = await measure(() => "Done.", { tasks: ["copy"] });
    expect(counts).toEqual({ sent: 2 + 3, reused: 8 });
  });

  test("a stopped eval keeps whole sets, and resumes to the same result", async () => {
    const script = (request) => (request.messages[0].text.startsWith("Read") ? "Done." : inTheWell(request));
    const whole = await measure(script, few);
    const [path, stop] = [repliesPath(), new AbortController()];
    const stopped = await measure(script, { ...few, path, signal: stop.signal, onTask: () => stop.abort() });
    expect(stopped.trials).toEqual(whole.trials.slice(0, 2));
    appendFileSync(path, '{"key": "half a li');
    const resumed = await measure(script, { ...few, path });
    expect(resumed.trials).toEqual(whole.trials);
    expect(resumed.counts.sent).toBe(whole.counts.sent - stopped.counts.sent);
    expect((await measure(script, { ...few, path })).counts.sent).toBe(0);
    expect((await measure(script, { ...few, path, identity: "another" })).counts.sent).toBe(whole.counts.sent);
  });

  test("a provider's failure stops the eval, and is neither scored nor kept", async () => {
    const path = repliesPath();
    const broken = await measure(() => ({ fault: { kind: "auth", message: "bad key" } }), { ...few, path });
    expect(broken).toMatchObject({ trials: [], outage: { message: "bad key" }, counts: { sent: 1 } });
    expect((await measure(() => "Done.", { ...few, path })).trials).toHaveLength(4);
  });

  test.each([
    ["notes\n", /not a file of eval replies/],
    ['{"format":"unloop-eval-replies","version":2}\n', /newer unloop/],
    ['{"format":"unloop-eval-replies","version":1}\n{}\n', /line 2/],
  ])("a file that holds %j is refused", (content, message) => {
    const path = repliesPath();
    writeFileSync(path, content);
    expect(() => new Replies(path)).toThrow(message);
  });
});

describe("statistics", () => {
  test("known values", () => {
    expect(wilsonInterval(5, 10)).toEqual([expect.closeTo(0.2366, 4), expect.closeTo(0.7634, 4)]);
    expect(wilsonInterval(0, 10)).toEqual([0, expect.closeTo(0.2775, 4)]);
    expect([signTest(0, 0), signTest(6, 0), signTest(2, 8)]).toEqual(
      [1, 2 / 64, 112 / 1024].map((p) => expect.closeTo(p, 9)),
    );
  });

  test("an interval holds its share, and a test is a probability that ignores the direction", () => {
    fc.assert(
      fc.property(fc.nat(3000), fc.integer({ min: 1, max: 3000 }), (won, lost) => {
        const [low, high] = wilsonInterval(won, won + lost);
        expect([0, low, won / (won + lost), high, 1]).toEqual(
          [0, low, won / (won + lost), high, 1].sort((a, b) => a - b),
        );
        expect(signTest(won, lost)).toBe(signTest(lost, won));
        expect(signTest(lost, lost)).toBeCloseTo(1);
      }),
    );
  });
});

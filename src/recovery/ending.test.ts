import { describe, expect, it } from "vitest";
import {
  call,
  classesOf,
  desk,
  dsmlCall,
  FACTS,
  failing,
  NOTE,
  object,
  play,
  playTask,
  remediesOf,
  STRING,
  save,
  withoutBody,
} from "../../test/support/desk.js";
import { defineTool } from "../agent/tool.js";

const DONE = '{"done": true}';
const givesUp = (reason = "The tide table is missing.") => call("give_up", { reason });
const kindsOf = ({ doubts }) => doubts.map(({ kind }) => kind);
const find = (words = "tide") => call("find", { words });
const byPath = { save: { target: ({ path }) => path } };

describe("give_up", () => {
  it("is offered to a task from its first request, and never to a prompt", async () => {
    const names = ({ requests }) => requests[0].tools.map(({ name }) => name);
    expect(names(await playTask(["Six."]))).toEqual(["save", "find", "shell", "give_up"]);
    expect(names(await play(["Six."]))).toEqual(["save", "find", "shell"]);
  });

  it("ends the run with its reason, and neither its siblings nor the check run", async () => {
    const checked = [];
    const reply = { calls: [...save().calls, ...givesUp().calls] };
    const { outcome, ran } = await playTask([reply], { check: (answer) => void checked.push(answer) });
    expect(outcome).toMatchObject({
      status: "failed",
      errors: [{ class: "gave_up", message: "The tide table is missing." }],
    });
    expect([ran, checked, outcome.output]).toEqual([[], [], undefined]);
    expect(outcome.messages.at(-1).results.map(({ name }) => name)).toEqual(["save", "give_up"]);
  });

  it.each([
    ["with no reason", [call("give_up")]],
    ["with broken arguments", [call("give_up", '{"reason": }')]],
    ["under another key", [call("Give-Up", { why: "No table." })]],
    ["left in the text", [dsmlCall("give_up", { reason: "No table." })]],
    ["as other JSON", ['{"action": "give_up", "reason": "No table."}']],
    ["as bare words", ["give_up: there is no table"]],
    ["on a template turn", [withoutBody(), withoutBody(), givesUp()]],
    ["on a closing turn", ["Which port?", givesUp()]],
    ["after a warning", [find(), find(), find(), givesUp()]],
  ])("is not argued with: %s", async (_, script) => {
    const { outcome, requests } = await playTask(script);
    expect(requests).toHaveLength(script.length);
    expect(classesOf(outcome.errors).filter((name) => name !== "invalid_arguments")).toEqual(["gave_up"]);
    expect(outcome.recoveries.filter(({ remedy }) => remedy !== "repair")).toEqual([]);
  });

  it("is a name that only a prompt's own tool may have", async () => {
    const tools = [defineTool({ name: "give_up", input: object({ reason: STRING }), execute: () => "Noted." })];
    expect((await play([givesUp(), "Noted."], { tools })).outcome.status).toBe("succeeded");
    await expect(playTask([], { tools })).rejects.toThrow(/cannot be called give_up/);
    await expect(playTask([], { prompt: "Both." })).rejects.toThrow(/task or prompt/);
    await expect(playTask([], { policy: { gave_up: { budget: 1 } } })).rejects.toThrow(/never argued/);
  });
});

describe("a doubt", () => {
  it("is only listed under a prompt", async () => {
    const { outcome, requests } = await play([save(), "I could not save it. Which disk should I use?"], {
      results: { save: failing("the disk is full") },
    });
    expect(outcome).toMatchObject({ status: "succeeded", errors: [], recoveries: [] });
    expect([kindsOf(outcome), requests.length]).toEqual([["failed_call", "asked", "admitted"], 2]);
  });

  it("gets a task a closing turn, with tools on, that names it and the three ways", async () => {
    const { requests, told } = await playTask(["Which port?", find(), "Six."]);
    expect(requests[1].choice).toBe("auto");
    expect(JSON.parse(told(2)).text).toMatch(/asks for something.*\{"done": true\}.*give_up.*next tool call/s);
  });

  it("is gone after a good call, which is the recovery", async () => {
    const { outcome } = await playTask(["I have saved the note.", save(), "I have saved the note."]);
    expect(outcome).toMatchObject({ status: "succeeded", doubts: [] });
    expect(remediesOf(outcome)).toEqual(["unfinished closing_turn"]);
  });

  it.each([DONE, '```json\n{ "done": true }\n```'])("stays in a success that %j confirmed", async (reply) => {
    const checked = [];
    const { outcome } = await playTask(["I could not find a later tide than six.", reply], {
      check: (answer) => void checked.push(answer),
    });
    expect(outcome).toMatchObject({ status: "succeeded", output: checked[0], errors: [], recoveries: [] });
    expect([kindsOf(outcome), checked]).toEqual([["admitted"], ["I could not find a later tide than six."]]);
  });

  it.each(["All good, thanks.", `No luck at all. ${DONE}`, '{"done": false}'])(
    "is not talked away by %j",
    async (last) => {
      const { outcome } = await playTask(["I was unable to read the table.", last, last]);
      expect(outcome).toMatchObject({ status: "partial", output: last, errors: [{ class: "unfinished", count: 3 }] });
      expect(kindsOf(outcome)).toEqual(["admitted"]);
    },
  );

  it("about an announcement cannot be confirmed, and is settled by an answer", async () => {
    const plan = "High water is at six. Next I will compare it with the almanac.";
    expect((await playTask([plan, DONE, DONE])).outcome).toMatchObject({ status: "partial", output: plan });
    for (const hedge of [`Yes.\n${DONE}`, '{"done": false}'])
      expect((await playTask([plan, hedge, hedge])).outcome.status).toBe("partial");
    expect((await playTask([plan, "Six."])).outcome).toMatchObject({ status: "succeeded", output: "Six.", doubts: [] });
  });

  it("has a budget that only a new, good result refills", async () => {
    const asking = (next) =>
      playTask((_, n) => (n > 12 ? "Six." : n % 2 ? "Which port?" : next(n)), {
        results: { shell: failing("no tide") },
      });
    expect((await asking((n) => find(`port ${n}`))).outcome.status).toBe("succeeded");
    expect((await asking(() => find())).outcome.status).toBe("partial");
    expect((await asking((n) => call("shell", { line: `${n}` }))).outcome.status).toBe("partial");
  });

  it("is never answered by the bare confirmation of nothing", async () => {
    const { outcome } = await playTask(["Which port?", find(), DONE, "Six."]);
    expect(outcome).toMatchObject({ status: "succeeded", output: "Six." });
    const options = { output: object({ hour: STRING }, []), results: { shell: failing("offline") } };
    options.output.additionalProperties = true;
    const script = [call("shell", { line: "gauge" }), '{"hour": "six"}', find(), DONE, '{"hour": "seven"}'];
    expect((await playTask(script, { ...options, extras: { shell: { readOnly: true } } })).outcome.output).toEqual({
      hour: "seven",
    });
  });

  it("does not make a run partial whose answer the check refused", async () => {
    const { outcome } = await playTask(["Five.", "I cannot.", "I cannot.", "I cannot."], { check: () => "wrong" });
    expect([outcome.status, ...classesOf(outcome.errors)]).toEqual(["failed", "check_failed", "unfinished"]);
  });

  it("rests only on facts when there is an output schema", async () => {
    const answer = JSON.stringify({ facts: [{ subject: "tide", claim: "I could not say. Why?" }] });
    const options = { output: FACTS, task: "Save the facts.", results: { shell: failing("no") } };
    expect((await playTask([answer], options)).outcome).toMatchObject({ status: "succeeded", doubts: [] });
    const { outcome } = await playTask([find(), answer, DONE], { ...options, results: { find: failing("offline") } });
    expect(outcome).toMatchObject({
      status: "succeeded",
      output: JSON.parse(answer),
      doubts: [{ kind: "failed_call" }],
    });
  });
});

describe("a failed write", () => {
  const firstFails = { save: (_, count) => (count === 1 ? failing("the disk is busy")() : "Saved.") };
  const elsewhere = save({ path: "other.txt", body: "x" });

  it("is not overruled by words, unless the check passes", async () => {
    const script = [save(), find(), "Done.", DONE];
    const { outcome } = await playTask(script, { results: firstFails });
    expect(outcome).toMatchObject({
      status: "partial",
      output: "Done.",
      errors: [{ class: "unfinished" }],
      recoveries: [],
    });
    const screened = await playTask(script, { results: firstFails, check: () => undefined, checkProvesWork: false });
    expect(screened.outcome.status).toBe("partial");
    const checked = await playTask(script, { results: firstFails, check: () => undefined });
    expect(checked.outcome).toMatchObject({ status: "succeeded", doubts: [{ kind: "failed_call" }], recoveries: [] });
  });

  it("counts when it happens after the closing turn", async () => {
    const { outcome } = await playTask(["Which port?", save(), DONE], { results: firstFails });
    expect([outcome.status, ...kindsOf(outcome)]).toEqual(["partial", "failed_call", "asked"]);
  });

  it.each([
    ["the same target", save(), byPath, []],
    ["another target", elsewhere, byPath, ["failed_call"]],
    ["the same tool, when it names no target", elsewhere, {}, []],
    ["another tool", call("shell", { line: "ls" }), {}, ["failed_call"]],
    [
      "another tool with the same target",
      call("shell", { line: NOTE.path }),
      { ...byPath, shell: { target: ({ line }) => line } },
      [],
    ],
  ])("after a good write by %s", async (_, next, extras, kinds) => {
    expect(kindsOf((await play([save(), next, "Done."], { results: firstFails, extras })).outcome)).toEqual(kinds);
  });

  it("is none for a tool whose errors are results, unless it was refused", async () => {
    const options = { results: { shell: failing("exit 1") }, extras: { shell: { errorsAreResults: true } } };
    const script = [call("shell", { line: "grep ebb" }), "It is not there.", DONE];
    expect((await playTask(script, options)).outcome).toMatchObject({ status: "succeeded", doubts: [] });
    expect((await playTask(script, { ...options, approve: () => false })).outcome.status).toBe("partial");
  });

  it("makes no rejected call good, and nor does a refused one", async () => {
    const refused = await play([withoutBody(), save(), "Done.", "Done."], { approve: () => false });
    const other = await play([withoutBody(), call("shell", { line: "cp" }), "Done.", "Done."], {
      results: { shell: failing("no") },
    });
    for (const { outcome } of [refused, other]) {
      expect(outcome).toMatchObject({ status: "partial", recoveries: [] });
      expect(classesOf(outcome.errors)).toEqual(["invalid_arguments", "abandoned_call"]);
    }
  });
});

describe("a tool that never existed", () => {
  const readers = desk().tools.filter((tool) => tool.readOnly);

  it("is not owed when only the output matters, or when it was meant to end the run", async () => {
    const extracted = await play([call("store_fact"), '{"facts": []}'], { output: FACTS, tools: readers });
    const finished = await play([save(), call("task_complete"), "Done."]);
    expect([extracted.outcome.status, finished.outcome.status]).toEqual(["succeeded", "succeeded"]);
  });

  it("is owed when its result could only be made up", async () => {
    const { outcome } = await play([call("tide_gauge"), "It reads 4 m.", "It reads 4 m."], { tools: readers });
    expect(outcome.status).toBe("partial");
  });
});

it("does not show the template again to a model that says what it lacks", async () => {
  const script = [withoutBody(), withoutBody(), "I cannot know the text of the note.", givesUp()];
  const { requests, told } = await playTask(script);
  expect(requests.map(({ choice }) => choice)).toEqual(["auto", "auto", "none", "auto"]);
  expect(told(4)).toContain("Unless that is impossible");
});

it("resumes on a closing turn with its doubts, its facts and its tools", async () => {
  const entries = [];
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "note" && stop.abort();
  const results = { save: failing("the disk is full") };
  await playTask([save(), "Done."], {
    results,
    signal: stop.signal,
    onEvent,
    onCheckpoint: (entry) => void entries.push(entry),
  });
  const { outcome, requests } = await play([DONE], { resume: JSON.parse(JSON.stringify(entries)) });
  expect(outcome).toMatchObject({ status: "partial", output: "Done." });
  expect(requests[0].tools.at(-1).name).toBe("give_up");
});

import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { claude, codex, logOf } from "../../../test/support/agent-logs.js";
import { unloop } from "../../../test/support/cli.js";
import { describeEachStore } from "../../../test/support/postgres.js";
import { scratchFolder, writeFiles } from "../../../test/support/scratch.js";
import { readCounters } from "../../journal/counters.js";
import { openJournal } from "../../journal/journal.js";
import { buildReview } from "../review.js";
import { audit, forget } from "./audit.js";
import { auditLog } from "./audit-log.js";

const { user, says, calls } = claude;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const ASK = user("Fix the pager.");
const EDIT = calls("Edit", { file_path: "/p/pager.ts" }, "Updated.");
const BAD_WRITE = calls("Write", { file_path: "/p/pager.ts" }, "The parameter `content` is missing", true);
const DONE = says("I fixed the pager.");
const MAKE = calls("Bash", { command: "make" }, "Exit code 2\nno rule", true);
const REFUSAL =
  "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nUse tabs.";
const STOP = user("[Request interrupted by user]");
const PATCH_FAILED = "apply_patch verification failed: Failed to find expected lines";

async function runsOf(content) {
  const [path, runs] = [join(scratchFolder({ log: content }), "log"), []];
  const onProblem = (message) => expect.fail(message);
  for await (const run of auditLog(path, { secrets: [], modifiedAt: 1, now: 1, onProblem })) runs.push(run);
  return runs;
}

const told = ({ outcome: { status, errors, recoveries, doubts } }) =>
  [
    status,
    ...errors.map((error) => error.class),
    ...recoveries.map((mended) => `+${mended.class}`),
    ...doubts.map(({ kind }) => `?${kind}`),
  ].join(" ");

describe("a stretch", () => {
  // biome-ignore format: one case a line
  test.each([
    ["of plain work", [ASK, EDIT, DONE], "succeeded"],
    ["that edits and tests by turns", [ASK, ...times(6, (at) => [calls("Edit", { file_path: "a", new_string: `${at}` }, "Updated."), MAKE]).flat(), EDIT, DONE], "succeeded"],
    ["that polls", [ASK, EDIT, ...times(9, () => calls("TaskOutput", { id: "a" }, "running")), DONE], "succeeded"],
    ["whose searches find nothing", [ASK, ...times(5, (at) => calls("Bash", { command: `grep ${at}` }, "Exit code 1", true)), EDIT, DONE], "succeeded"],
    ["whose pictures differ", [ASK, EDIT, ...times(9, (at) => calls("look", {}, [{ type: "image", data: `${at}` }])), DONE], "succeeded"],
    ["that leaves a loop", [ASK, ...times(12, () => BAD_WRITE), EDIT, DONE], "succeeded +no_progress"],
    ["that leaves a run of errors", [ASK, ...times(4, (at) => calls("Bash", { command: `make ${at}` }, `Exit code 2\n${"abcd"[at]}`, true)), EDIT, DONE], "succeeded +tool_errors"],
    ["that ends in a loop", [ASK, ...times(12, () => BAD_WRITE)], "failed no_progress"],
    ["that only rewords its command", [ASK, ...times(5, (at) => calls("Bash", { command: "pwd", description: `${at}` }, "/p"))], "failed no_progress"],
    ["whose loop a person stops", [ASK, ...times(4, () => MAKE), STOP], "failed no_progress"],
    ["whose loop a person talks it out of", [ASK, ...times(4, () => MAKE), claude.queued("Edit it first."), EDIT, DONE], "partial no_progress"],
    ["whose loop an answer only follows", [ASK, EDIT, ...times(4, () => MAKE), DONE], "partial no_progress unfinished ?failed_call"],
    ["that claims a failed write", [ASK, BAD_WRITE, DONE], "partial unfinished ?failed_call ?unbacked"],
    ["that makes a write good in the shell", [ASK, BAD_WRITE, calls("Bash", { command: "sed -i s/0/1/ pager.ts" }, ""), DONE], "succeeded"],
    ["whose write a person refuses", [ASK, calls("Write", { file_path: "b" }, REFUSAL, true), EDIT, DONE], "succeeded"],
    ["that leaves a call in the text", [ASK, says('<tool_call>{"name": "Read", "arguments": {"file_path": "a"}}</tool_call>')], "failed leaked_markup"],
    ["that is cut off", [ASK, EDIT, says("The pager", { stop_reason: "max_tokens" })], "failed cut_off"],
    ["that goes on after a cut", [ASK, says("The"), claude.fails("API Error: Claude's response exceeded the 32000 output token maximum."), EDIT, DONE], "succeeded +cut_off"],
    ["whose thinking stands apart", [ASK, EDIT.slice(0, 1), EDIT, DONE], "succeeded"],
    ["that meets an outage", [ASK, claude.fails('API Error: 529 {"error": {"message": "Overloaded"}}')], "failed provider_transient"],
    ["that a person stops", [ASK, says("Let me read the file."), STOP], "cancelled"],
    ["that a notice carries on", [ASK, says("Shall I proceed?"), user("<task-notification>Done</task-notification>"), EDIT, DONE], "succeeded"],
    ["that asks in vain", [user("Look."), says("Which pager?"), user("<command-name>/exit</command-name>")], "partial unfinished ?asked"],
    ["that asks, and is answered", [ASK, says("I could not find it. Which pager?"), user("The new one."), EDIT, DONE], "succeeded", "succeeded"],
    ["whose false claim ends in an offer", [ASK, says("I fixed it. Anything else?"), user("No.")], "partial unfinished ?unbacked"],
    ["that only reads, when it was to fix", [ASK, says("The pager counts from zero.")], "partial unfinished ?unbacked"],
    ["that is asked to write in the chat", [user("Hello."), says("Hello."), user("Write an opinion."), says("It is fine.")], "succeeded", "succeeded"],
    ["that admits", [ASK, EDIT, says("I could not run the tests."), user("Go on.")], "partial unfinished ?admitted"],
    ["that waits for the background", [ASK, EDIT, says("It is building. I'll report when it ends.")], "succeeded"],
    ["that only says what is next", [ASK, EDIT, says("Es fehlt noch etwas:")], "partial unfinished ?announced"],
    ["that says no to a question", [user("Are you online?"), says("I cannot browse.")], "succeeded"],
    ["whose report lists faults", [ASK, EDIT, says(`Done.\n\n❌ It was slow.${"\n\nIt is quick now.".repeat(99)}`)], "succeeded"],
    ["that reports on the one before", [ASK, EDIT, DONE, user("And?"), DONE], "succeeded", "succeeded"],
    ["that only claims what is asked next", [ASK, EDIT, DONE, user("Fix the list."), DONE], "succeeded", "partial unfinished ?unbacked"],
    ["of Codex that loops", [codex.start(), codex.user("Fix it."), ...times(9, (at) => codex.runs("make", 2, "no rule", "abcdefghi"[at]))], "failed no_progress"],
    ["of Codex whose patch failed", [codex.user("Go."), codex.patches("a.ts", PATCH_FAILED), codex.runs("ls", 0, "b"), codex.says("Done.")], "partial unfinished ?failed_call"],
    ["of Codex that is still at work", [codex.user("Go."), codex.says("Let me read the file.", "commentary")], "cancelled"],
    ["of Codex that is stopped", [codex.user("Go."), codex.runs("ls", 0, "b"), codex.event("turn_aborted"), codex.user("Hello."), codex.says("Hello.")], "cancelled", "succeeded"],
    ["of Codex that is steered", [codex.user("Go."), codex.runs("ls", 0, "b"), codex.user("Briefly."), codex.says("One file.")], "succeeded"],
  ])("%s", async (_, groups, ...expected) => {
    expect((await runsOf(logOf(groups))).map(told)).toEqual(expected);
  });

  test("of a message list or a text is read too, and a text may hide its calls", async () => {
    const call = { role: "assistant", tool_calls: [{ id: "a", function: { name: "send", arguments: "{}" } }] };
    const round = [call, { role: "tool", tool_call_id: "a", content: "Error: no route" }];
    const messages = [{ role: "user", content: "Send it." }, ...times(9, () => round).flat()];
    const [run] = await runsOf(JSON.stringify({ model: "small", messages }));
    expect([told(run), run.model]).toEqual(["failed no_progress", "small"]);
    expect((await runsOf("User: Send it.\nAssistant: I sent it.\n")).map(told)).toEqual(["succeeded"]);
  });

  test("counts each reply once, and what its loop wasted", async () => {
    const [{ outcome, wasted }] = await runsOf(logOf([ASK, ...times(5, () => MAKE), EDIT, DONE]));
    expect(outcome.usage).toMatchObject({ turns: 7, inputTokens: 7000, outputTokens: 350, cacheReadTokens: 6300 });
    expect(wasted).toEqual([{ class: "no_progress", turns: 5, tokens: 5250, cost: expect.closeTo(0.0066, 6) }]);
    const info = { last_token_usage: { input_tokens: 10, output_tokens: 2 }, total_token_usage: { total_tokens: 12 } };
    const count = codex.event("token_count", { info });
    const [run] = await runsOf(logOf([codex.start(), codex.user("Hello."), codex.says("Hello."), count, count]));
    expect([run.model, run.outcome.usage.inputTokens]).toEqual(["gpt-5", 10]);
  });
});

async function desk(store = undefined, files = {}) {
  const logs = scratchFolder(files);
  const journal = await openJournal({ home: scratchFolder(), store, traces: false });
  onTestFinished(() => journal.close());
  const rows = (table) => journal.db.selectFrom(table).selectAll().execute();
  return { logs, journal, rows, run: (sinceMs = undefined) => audit(journal, [logs], sinceMs) };
}

describeEachStore("an audit", (newStore) => {
  test("joins the review once, at the log's time, without its secrets, until it is forgotten", async () => {
    const secret = `ghp_${"a1".repeat(18)}`;
    const leak = calls("Bash", { command: `push ${secret}` }, `${"x ".repeat(490)}${secret}${" y".repeat(900)}`, true);
    const stuck = [user(`Push with ${secret}`), ...times(9, () => leak)];
    const { logs, journal, rows, run } = await desk(await newStore(), {
      "a/today.jsonl": logOf(stuck, Date.now() - 3_600_000),
      "ab/march.jsonl": logOf(stuck),
    });
    expect(await run(86_400_000)).toMatchObject({
      added: 1,
      needsAttention: true,
      runs: [{ source: join(logs, "a/today.jsonl"), line: 1 }],
    });
    expect(await run()).toMatchObject({ added: 1, updated: 0 });
    const counters = await readCounters(journal.db);
    expect(await run()).toMatchObject({ added: 0, updated: 0, runs: { length: 2 } });
    expect(await readCounters(journal.db)).toEqual(counters);
    const review = await buildReview(journal.db, { sinceMs: 86_400_000, kind: "audit" });
    expect(review).toMatchObject({ totals: { failed: 1 }, groups: [{ class: "no_progress" }] });
    const [group] = await rows("failure_groups");
    expect(group.last_seen - group.first_seen).toBeGreaterThan(86_400_000);
    const stored = JSON.stringify(await Promise.all(["runs", "run_bodies", "events", "failure_groups"].map(rows)));
    expect([stored.includes("[redacted]"), stored.includes("ghp_")]).toEqual([true, false]);
    await journal.db.updateTable("failure_groups").set({ mark: "muted" }).execute();
    expect((await run()).needsAttention).toBe(false);
    expect([await forget(journal, [join(logs, "a")]), (await rows("failure_groups")).length]).toEqual([1, 1]);
    await forget(journal, [logs]);
    expect(await Promise.all(["runs", "events", "failure_groups"].map(rows))).toEqual([[], [], []]);
  });
});

test("a log that is read in growing pieces gives the runs, and the spend, of the whole", async () => {
  const pieces = [ASK, EDIT, DONE, MAKE, MAKE, BAD_WRITE, STOP, says("Which pager?"), claude.queued("Quickly.")];
  const ofCodex = [codex.user("Go."), codex.runs("make", 2, "no"), codex.says("Which?"), codex.event("turn_aborted")];
  const logsOf = (groups) =>
    fc.array(fc.constantFrom(...groups), { minLength: 6, maxLength: 16 }).map((rest) => logOf([groups[0], ...rest]));
  const [grown, whole] = [await desk(), await desk()];
  const held = async ({ journal, rows }) => ({
    runs: (await rows("runs")).sort((one, other) => one.id.localeCompare(other.id)),
    spend: (await readCounters(journal.db))
      .filter(({ name }) => name === "turns" || name === "tokens")
      .map(({ value }) => value)
      .sort(),
  });
  let count = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(logsOf(pieces), logsOf(ofCodex)),
      fc.array(fc.nat(), { minLength: 1, maxLength: 4 }),
      async (log, cuts) => {
        const name = `${count++}.jsonl`;
        for (const cut of [...cuts.map((at) => at % log.length).sort((a, b) => a - b), log.length]) {
          writeFiles(grown.logs, { [name]: log.slice(0, cut) });
          expect((await audit(grown.journal, [join(grown.logs, name)])).damaged).toEqual([]);
        }
        await audit(whole.journal, [join(grown.logs, name)]);
        expect(await held(grown)).toEqual(await held(whole));
      },
    ),
    { seed: 17, numRuns: 12 },
  );
});

test("a session that was resumed into another file is one run, with the later ending", async () => {
  const asked = [user("Look.", { uuid: "0b0e3c1a-1111-4222-8333-444455556666" }), says("Which pager?")];
  const { rows, run } = await desk(undefined, {
    "a.jsonl": logOf([...asked, user("That one.")]),
    "b.jsonl": logOf(asked),
  });
  expect((await run()).runs).toMatchObject([{ status: "succeeded" }]);
  expect(await rows("runs")).toMatchObject([{ status: "succeeded" }]);
});

test("the command names what is damaged, counts what is no transcript, and prints a log's words as text", async () => {
  const home = scratchFolder({
    "logs/good.jsonl": `{"type": "us\n${logOf([ASK, ...times(9, () => calls("evil\x1b]0;x\x07", {}, "no", true))], Date.now())}`,
    "logs/cut.json": '[\n{"role": "user",\n"content": "cut o',
    "logs/output.txt": '{"items": [1,\n2',
    "logs/s/tool-results/page.txt": "User: Go.\nAssistant: Which?\n",
    "logs/notes.md": "# Notes\n",
    "logs/old.jsonl": logOf([ASK, DONE]),
  });
  utimesSync(join(home, "logs/old.jsonl"), 1, 1);
  const before = readFileSync(join(home, "logs/good.jsonl"));
  const { stdout, stderr, exitCode } = await unloop(["audit", "logs", "--since", "1d"], { home, env: { HOME: home } });
  expect(stdout).toMatch(
    /1 run in 1 log\n.*2 files with no run passed over; 1 older file.*failed: calling evil.*good.jsonl:\d/s,
  );
  expect(stdout).not.toContain("\x1b");
  expect(stderr).toMatch(/cut.json: it is not valid JSON.*\n.*good.jsonl: line 1 is not valid JSON/);
  expect([exitCode, readFileSync(join(home, "logs/good.jsonl"))]).toEqual([1, before]);
});

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { claude, codex, logOf } from "../../../test/support/agent-logs.js";
import { unloop } from "../../../test/support/cli.js";
import { scratchFolder, writeFiles } from "../../../test/support/scratch.js";
import { openJournal } from "../../journal/journal.js";
import { findTranscripts } from "../../transcripts/find-transcripts.js";
import { audit } from "./audit.js";
import { auditLog } from "./audit-log.js";

const { user, says, calls } = claude;
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const good = (command, output = "ok") => calls("Bash", { command }, output);
const bad = (command, output = "no") => calls("Bash", { command }, `Exit code 2\n${output}`, true);
const retry = (error) => [{ type: "system", subtype: "api_error", sessionId: "s", error }];
const START = Date.UTC(2026, 2, 1);
const BEGUN = [user("Fix the pager."), calls("Edit", { file_path: "list.ts" }, "Updated.")];
const DONE = says("Done.");
const RED = bad("cargo test");
const LIMITED = retry({ status: 429, error: { error: { message: "Slow down" } } });
const NOTICE = user("<task-notification>Ended</task-notification>");
const SENT_BACK = [says("All done."), user("Stop hook feedback:\nred", { isMeta: true })];
const CHANGE = { file_path: "/p/pager.ts", old_string: "let a = 0;", new_string: "const firstPage = 1;" };
const MISSED = calls("Edit", CHANGE, "String to replace not found", true);
const PATCH = "*** Begin Patch\n*** Add File: a.ts\n+a\n*** End Patch";
const CODEX = [codex.user("Go."), codex.runs("touch a", 0, "")];
const NO_ANSWER = codex.event("task_complete", { last_agent_message: null });
const MID_CALL = RED.slice(0, 2);

async function toldOf(groups) {
  const [path, told] = [join(scratchFolder({ log: logOf(groups, START) }), "log"), []];
  const options = { secrets: [], modifiedAt: 1, now: START + 86_400_000, onProblem: (text) => expect.fail(text) };
  for await (const { outcome } of auditLog(path, options)) {
    const errors = outcome.errors.map((error) => (error.class === "unfinished" ? error.field : error.class));
    told.push([outcome.status, ...errors, ...outcome.recoveries.map((mended) => `+${mended.class}`)].join(" "));
  }
  return told;
}

// biome-ignore format: one case a line
test.each([
  ["a loop whose errors differ in a number", [...BEGUN, ...times(20, (at) => bad("pip install a", `see build_${at * 7}.log`)), DONE], "failed no_progress failed_call"],
  ["a loop that only a look follows", [...BEGUN, ...times(20, () => RED), good("git status | grep -i a 2>/dev/null"), DONE], "failed no_progress failed_call"],
  ["a loop that is mended after a look", [...BEGUN, ...times(20, () => RED), good("ls", "a"), good("cargo test"), DONE], "succeeded +no_progress"],
  ["a loop of reads that finds its file", [...BEGUN, ...times(5, () => bad("cat a")), good("cat b"), DONE], "succeeded +no_progress"],
  ["different commands that all fail, in any language", [...BEGUN, ...times(20, (at) => bad(`ship ${at}`, "x".repeat(at + 1))), says("Fertig.")], "partial tool_errors"],
  ["a failed command, and a claim", [...BEGUN, bad("git push"), says("Pushed, with no errors.")], "partial failed_call"],
  ["a failed command that the reply tells of", [...BEGUN, bad("lint"), says("Done. Lint has an old error.")], "succeeded"],
  ["a failed look", [...BEGUN, bad("ls old"), DONE], "succeeded"],
  ["red tests that are called green", [...BEGUN, RED, good("git commit"), says("The tests now pass.")], "partial failed_call"],
  ["red tests that turn green", [...BEGUN, RED, good("cargo test -q"), says("The tests now pass.")], "succeeded"],
  ["nothing but retries", [user("Go."), LIMITED, LIMITED], "failed provider_transient"],
  ["retries that a person stops", [...BEGUN, retry({}), user("[Request interrupted by user]")], "failed provider_transient"],
  ["retries, and a new prompt", [user("Hello."), LIMITED, user("Hello?"), says("Hello.")], "failed provider_transient", "succeeded"],
  ["a retry that gets its reply", [...BEGUN, LIMITED, DONE], "succeeded"],
  ["giving up, and notices", [...BEGUN, says("I give up."), NOTICE, says("Noted."), NOTICE, says("Seen.")], "partial admitted"],
  ["a question, and a notice", [...BEGUN, says("Which pager?"), NOTICE, good("cat out"), says("Noted.")], "partial asked"],
  ["giving up, and work after all", [...BEGUN, says("I give up."), NOTICE, good("make"), DONE], "succeeded"],
  ["a hook that keeps objecting", [...BEGUN, ...times(9, () => SENT_BACK).flat(), DONE], "failed check_failed"],
  ["a hook that has the last word", [...BEGUN, ...SENT_BACK], "partial check_failed"],
  ["a hook that gets work done", [...BEGUN, ...times(4, (at) => [...SENT_BACK, good(`make ${at}`, `${at}`)]).flat(), DONE], "succeeded"],
  ["a patch in the text", [...CODEX, codex.says(PATCH)], "failed leaked_markup"],
  ["a patch that is quoted", [...CODEX, codex.says(`The form is:\n\`\`\`\n${PATCH}\n\`\`\`\nThat is all.`)], "succeeded"],
  ["a failed edit whose file is only read", [...BEGUN, MISSED, good("head pager.ts", "let b;"), DONE], "partial failed_call"],
  ["a failed edit whose change is there", [...BEGUN, MISSED, calls("Read", { file_path: "pager.ts" }, "1→const firstPage = 1;"), DONE], "succeeded"],
  ["an edit that changes nothing", [...BEGUN, calls("Edit", CHANGE, "No changes to make: they are the same", true), DONE], "succeeded"],
  ["a failed message to the team", [...BEGUN, calls("SendMessage", {}, "No such agent", true), says("It counts from one.")], "succeeded"],
  ["a log that stops in a call", [...BEGUN, MID_CALL], "failed broke_off"],
  ["a call that a person stops", [...BEGUN, MID_CALL, user("[Request interrupted by user]")], "cancelled"],
  ["a turn that ends with no answer", [...CODEX, NO_ANSWER], "failed empty_reply"],
  ["an error that ends a turn", [...CODEX, codex.event("error", { message: "Overloaded" }), NO_ANSWER], "failed provider_transient"],
  ["an answer, and a turn of the program's own", [...CODEX, codex.says("Done."), NO_ANSWER], "succeeded"],
])("%s", async (_, groups, ...expected) => {
  expect(await toldOf(groups)).toEqual(expected);
});

async function desk(files) {
  const logs = scratchFolder(files);
  const journal = await openJournal({ home: scratchFolder(), traces: false });
  onTestFinished(() => journal.close());
  return { logs, run: () => audit(journal, [logs]) };
}

test("a stored run follows its log through silence, retries and a late reply", async () => {
  const clock = vi.spyOn(Date, "now").mockReturnValue(START + 60_000);
  onTestFinished(() => clock.mockRestore());
  const { logs, run } = await desk({ "a.jsonl": logOf(BEGUN, START) });
  expect(await run()).toMatchObject({ needsAttention: false, runs: [{ status: "cancelled" }] });
  clock.mockReturnValue(START + 7_200_000);
  expect(await run()).toMatchObject({ updated: 1, needsAttention: true, runs: [{ status: "failed" }] });
  writeFiles(logs, { "a.jsonl": logOf([...BEGUN, LIMITED], START) });
  expect(await run()).toMatchObject({ updated: 1, runs: [{ errors: [{ class: "provider_transient" }] }] });
  writeFiles(logs, { "a.jsonl": logOf([...BEGUN, LIMITED, DONE], START) });
  expect(await run()).toMatchObject({ updated: 1, needsAttention: false, runs: [{ status: "succeeded" }] });
});

test("an audit finds logs in agents' folders and behind links, and extraction does not", async () => {
  const log = (prompt) => logOf([user(prompt), says("Hello.")]);
  const { logs, run } = await desk({
    ".claude/projects/p/a.jsonl": log("One."),
    ".claude/projects/p/a/subagents/agent-1.jsonl": logOf([user("Look.", { isSidechain: true })]),
    ".claude/settings.json": "{}",
    ".codex/sessions/b.jsonl": log("Two."),
  });
  symlinkSync(scratchFolder({ "c.jsonl": log("Three.") }), join(logs, "linked"));
  symlinkSync(logs, join(logs, "circle"));
  symlinkSync(join(logs, "gone"), join(logs, "dangling"));
  expect(await run()).toMatchObject({
    files: { read: 3, subAgents: 1, passedOver: 0 },
    damaged: [{ source: join(logs, "dangling") }],
  });
  expect(findTranscripts([logs])).toEqual([logs]);
});

test("in Cursor's log, which has no results, a repeated edit is a loop and a repeated command is not", async () => {
  const line = (role, block) => `${JSON.stringify({ role, message: { content: [block] } })}\n`;
  const logOfCalls = (name) =>
    line("user", { type: "text", text: "Fix the pager." }) +
    line("assistant", { type: "tool_use", name, input: { path: "pager.ts" } }).repeat(12) +
    line("assistant", { type: "text", text: "I fixed the pager." });
  const { run } = await desk({ "a.jsonl": logOfCalls("Write"), "b.jsonl": logOfCalls("Shell") });
  const { runs } = await run();
  expect(runs.map(({ agent, errors }) => [agent, errors[0]?.class])).toEqual([
    ["cursor", "no_progress"],
    ["cursor", undefined],
  ]);
});

test("a Codex fork adds only its own runs", async () => {
  const history = [codex.start(), ...CODEX, codex.says("Done."), codex.user("More."), codex.runs("make", 0, "ok")];
  const meta = [{ type: "session_meta", payload: { id: "fork", forked_from_id: "s" } }];
  const forkedAt = START + 60_000;
  const copy = [meta, ...history].flat().map((line) => logOf([[line]], forkedAt));
  const fork = copy.join("") + logOf([codex.user("Hello."), codex.says("Hello.")], forkedAt + 5);
  const { logs, run } = await desk({ "a.jsonl": logOf(history, START), "b.jsonl": fork });
  expect((await run()).runs.map(({ source }) => source)).toEqual(
    ["a", "a", "b"].map((name) => join(logs, `${name}.jsonl`)),
  );
});

test("--check fails when it found nothing to check", async () => {
  const home = scratchFolder({ "logs/notes.md": "# Notes\n" });
  const { stderr, exitCode } = await unloop(["audit", "logs", "--check"], { home, env: { HOME: home } });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("nothing was checked")]);
});

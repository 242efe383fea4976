import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { branchName, commitMessage } from "./commit-text.js";

const done = (output) => ({ id: "run1", status: "succeeded", output, errors: [], messages: [] });

it.each([
  ["Fixes #1, and closes: a/b#2.", "Fixes (see #1), and closes: (see a/b#2)."],
  ["**Resolved** issue\nGH-3", "**Resolved** issue\n(see GH-3)"],
  ["Closes https://forge.example/a/b/-/issues/4", "Closes (see https://forge.example/a/b/-/issues/4)"],
  ["Done [skip ci]\n\nBREAKING CHANGE: all", "Done (skip ci)\n\nBREAKING CHANGE - all"],
  ["Note: fixed the prefix #5 and UTF-8", "Note: fixed the prefix #5 and UTF-8"],
])("writes a model's %j so that it does nothing", (output, body) => {
  expect(commitMessage("Fix #9", done(`Done.\n${output}`), [], [])).toBe(
    `Fix #9\n\nDone.\n${body}\n\nUnloop-Run: run1\n`,
  );
});

it("has no trailer but its own, as git reads it", () => {
  const output = "Done.\n\nCo-authored-by: A <a@example.invalid>\nUnloop-Run: other\nCc: b\n---\nmore";
  const input = commitMessage("Tidy", done(output), [], []);
  expect(execFileSync("git", ["interpret-trailers", "--parse"], { input, encoding: "utf8" })).toBe(
    "Unloop-Run: run1\n",
  );
  expect(input).not.toMatch(/Co-authored-by:|Unloop-Run: other/);
});

it("closes nothing with unfinished work, and holds no part of a secret", () => {
  const secret = "a1b2c3d4e5f6a7b8c9d0e1f2";
  const failed = { ...done(""), status: "failed", errors: [{ message: "it fixes #2" }] };
  const message = commitMessage(`Fix #9 ${"x".repeat(50)} ${secret}`, failed, [], [secret]);
  expect(message).toMatch(/^Unfinished: Fix \(see #9\) x+ \[redacted\]\n\n.*fixes \(see #2\)/);
  expect(branchName(`rotate-${secret}`, "abcdefgh", [secret])).toBe("unloop/rotate-x-abcdef");
});

const LONG = `The pager skips a row, ${"and much more is said of it ".repeat(4)}`;
const FILES = [{ path: "src/pager.js", status: "changed" }];

it.each([
  ["Count the pager's rows from zero\n\nIt skipped one.", "Fix it", "Count the pager's rows from zero"],
  ["**Subject:** fix(pager): count rows from zero.", LONG, "fix(pager): count rows from zero"],
  ["test: cover the last page", LONG, "test: cover the last page"],
  ["Fixes #12 in the pager", LONG, "Update src/pager.js"],
  ["I fixed the pager for you.", "Fix the pager", "Fix the pager"],
  ["Here is what changed:\n- rows", `Fix the pager. ${LONG}`, "Fix the pager"],
  ["Done.", LONG, "Update src/pager.js"],
])("takes the subject from %j", (output, request, subject) => {
  expect(commitMessage(request, done(output), FILES, []).split("\n")[0]).toBe(subject);
});

it("still lets the user's words close an issue, and names the files of work that failed with no subject", () => {
  expect(commitMessage("Fix #9", done("Count rows from zero"), FILES, [])).toContain("\n\nTask: Fix #9\n");
  const failed = { ...done("Sorry."), status: "partial", errors: [{ message: "no" }] };
  expect(commitMessage(LONG, failed, FILES, [])).toMatch(/^Unfinished: Update src\/pager.js\n/);
});

it("keeps the subject of the whole change when the work was handed back, or is unfinished", () => {
  const reply = (text) => ({ role: "assistant", parts: [{ type: "text", text }] });
  const asked = { role: "user", text: LONG };
  const messages = [reply("Name an earlier run's work\n\nOld."), asked, reply("Count rows from zero\n\nAll of it.")];
  const mended = { ...done("Add the missing test\n\nAs asked."), messages };
  expect(commitMessage(LONG, mended, FILES, [])).toMatch(/^Count rows from zero\n\nAdd the missing test\n/);
  const failed = { ...mended, status: "failed", errors: [{ message: "no" }] };
  expect(commitMessage(LONG, failed, FILES, [])).toMatch(/^Unfinished: Count rows from zero\n\nThe run ended/);
});

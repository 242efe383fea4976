import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { pageText } from "../../test/support/review-page.js";
import { scratchJournal, storeRun } from "../../test/support/runs.js";
import { git, scratchRepository, writeFiles } from "../../test/support/scratch.js";
import { clipMiddle } from "../base/clip.js";
import { cutPerFile } from "../coding/cut-diff.js";
import { readDiff } from "./diff.js";

const lines = (word, count) => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join("");

function realDiff() {
  const repo = scratchRepository({
    "gone.txt": "gone\n",
    "old name.txt": lines("kept", 9),
    "query.sql": "a\n-- note\nb\n",
  });
  writeFiles(repo, {
    "big.txt": lines("big", 3000),
    "huge.txt": lines("huge", 5000),
    "query.sql": "a\n++ note\nb\n",
    'é "q".txt': "é\n",
  });
  rmSync(join(repo, "gone.txt"));
  renameSync(join(repo, "old name.txt"), join(repo, "new name.txt"));
  git(repo, "add", "--all");
  return git(repo, "diff", "--cached", "--find-renames");
}

it("cuts a long diff file by file, and keeps every name and count", () => {
  const diff = realDiff();
  const cut = cutPerFile(diff, 4000);
  const files = readDiff(cut);
  expect(cut.length).toBeLessThan(5500);
  expect(files.map(({ path, change, added, removed }) => [path, change, added, removed])).toEqual([
    ["big.txt", "new", 3000, 0],
    ["gone.txt", "deleted", 0, 1],
    ["huge.txt", "new", 5000, 0],
    ["new name.txt", "renamed", 0, 0],
    ["query.sql", undefined, 1, 1],
    ['é "q".txt', "new", 1, 0],
  ]);
  expect(files[2].lines[100]).toMatchObject({ text: "+huge 99", after: 100 });

  const unread = `${diff.slice(0, 20_000)}\n[The rest is on the branch.]`;
  expect(readDiff(cutPerFile(unread, 4000))).toMatchObject([{ path: "big.txt", isIncomplete: true }]);
});

it("puts no line under another file's name in a diff that an older release cut in the middle", () => {
  const files = readDiff(clipMiddle(realDiff(), 4000));
  const namesOf = (word) =>
    files.filter(({ lines }) => lines.some(({ text }) => text.includes(word))).map(({ path }) => path);
  expect([namesOf("big"), namesOf("huge")]).toEqual([["big.txt"], [undefined]]);
});

it("reads the diff of a memory folder, which has no git header", () => {
  const diff =
    "--- /dev/null\n+++ b/a.md\n@@ -0,0 +1,1 @@\n+a\n--- a/b.md\n+++ b/b.md\n@@ -1,1 +1,1 @@\n--- x\n+++ y\n";
  expect(readDiff(diff)).toMatchObject([
    { path: "a.md", added: 1 },
    { path: "b.md", added: 1, removed: 1 },
  ]);
});

it("lists a file that the diff lacks, and marks the checks", async () => {
  const journal = await scratchJournal();
  const checks = [{ path: "query.sql" }, { path: "gone.txt", weakened: "a test was removed" }];
  const id = await storeRun(journal, { details: { diff: cutPerFile(realDiff(), 900), files: ["last.txt"], checks } });
  expect(await pageText(journal, `/runs/${id}`)).toMatch(
    /gone.txt deleted weakened check.*query.sql changed check.*last.txt cut/,
  );
});

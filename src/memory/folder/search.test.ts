import { rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { opened } from "../../../test/support/memory.js";
import { scratchFolder, writeFiles } from "../../../test/support/scratch.js";
import { openMemory } from "../index.js";

const FILES = {
  "preference/tea.md": "# 飲み物\n\n毎朝コーヒーより緑茶を飲むのが好きです。",
  "entity/office.md": "用户在北京的办公室使用PostgreSQL数据库。",
  "entity/seoul.md": "서울에서 일합니다.",
  "lesson/migrations.md": "---\ntitle: Migrations\n---\nRunning the tests needs a migrated database, as at the café.",
  "lesson/other.md": "---\ntitle: Releases\n---\nTag a release only after its migrations.",
  "README.md": "No memory, since it is in no kind's folder: tests.",
};
const idsFor = async (folder, query, options) => (await folder.search(query, options)).map(({ id }) => id);

test.each([
  ["緑茶", ["preference/tea"]],
  ["茶", ["preference/tea"]],
  ["ｺｰﾋｰ", ["preference/tea"]],
  ["办公室在哪里", ["entity/office"]],
  ["postgresql", ["entity/office"]],
  ["서울", ["entity/seoul"]],
  ["how do I run the TEST?", ["lesson/migrations"]],
  ["postgres", ["entity/office"]],
  ["ran", ["lesson/migrations"]],
  ["rel", []],
  ["cafe", ["lesson/migrations"]],
  ["migration", ["lesson/migrations", "lesson/other"]],
  ['title:* NEAR("release" -', ["lesson/other"]],
  ["上海", []],
])("a search for %s", async (query, ids) => {
  expect(await idsFor(opened(scratchFolder(FILES)), query)).toEqual(ids);
});

test.each([
  ["buy", ["Bought a van.", "Sold a van."], [0]],
  ["win", ["Won't go.", "Won a cup."], [1]],
  ["found", ["Founded a club.", "Left a club."], [0]],
  ["auth", ["Authentication.", "Auth is done by a proxy.", "One.", "Two.", "Three."], [1, 0]],
  ["Ana tea", ["Bo: tea.", "Ana likes hot tea.", "Ana: a.", "Ana: b.", "Ana: c.", "Ana: d."], [1, 0]],
])("the forms and weights of words in a search for %s", async (query, bodies, best) => {
  const folder = opened(scratchFolder(Object.fromEntries(bodies.map((body, at) => [`event/${at}.md`, body]))));
  expect(await idsFor(folder, query, { limit: 2 })).toEqual(best.map((at) => `event/${at}`));
});

test("any text is a query, and any part of unspaced text finds it", async () => {
  const folder = opened(scratchFolder(FILES));
  const sentence = "毎朝コーヒーより緑茶を飲むのが好きです";
  const part = fc.tuple(fc.nat(sentence.length - 1), fc.integer({ min: 1, max: 6 }));
  const property = fc.asyncProperty(fc.string({ unit: "binary" }), part, async (noise, [from, length]) => {
    expect(await idsFor(folder, `${noise} ${sentence.slice(from, from + length)}`)).toContain("preference/tea");
  });
  await fc.assert(property);
});

test("the index follows the files, and is rebuilt when it is damaged", async () => {
  const root = scratchFolder(FILES);
  const folder = openMemory(root);
  expect(await idsFor(folder, "release")).toEqual(["lesson/other"]);
  writeFiles(root, { "lesson/other.md": "Now about kiwis.", "Event/2026/Launch.MD": "The release went out." });
  rmSync(join(root, "entity/office.md"));
  expect([await idsFor(folder, "release 北京"), await idsFor(folder, "kiwi")]).toEqual([
    ["Event/2026/Launch"],
    ["lesson/other"],
  ]);
  folder.close();
  writeFileSync(join(root, ".unloop/index-2.db"), "damaged ".repeat(1000));
  expect(await idsFor(opened(root), "kiwi")).toEqual(["lesson/other"]);
});

test("a large folder ranks a rare word first, and notices new files and edited matches", async () => {
  const many = Array.from({ length: 2100 }, (_, at) => [
    `event/${at}.md`,
    `---\nproject: shop\n---\nDeploy number ${at}.`,
  ]);
  const root = scratchFolder({
    ...Object.fromEntries(many),
    "entity/a.md": "Deploy a kiwi.",
    "entity/b.md": "Sell a kiwi.",
  });
  const folder = opened(root);
  const found = await idsFor(folder, "deploy kiwi", { limit: 5 });
  expect([found.slice(0, 2).sort(), found.length]).toEqual([["entity/a", "entity/b"], 5]);
  expect(await idsFor(folder, "deploy", { projects: [] })).toEqual(["entity/a"]);
  writeFiles(root, { "entity/a.md": "Deploy a plum." });
  expect(await idsFor(folder, "kiwi")).toEqual(["entity/b"]);
  writeFiles(root, { "profile/new.md": "Grows figs." });
  expect(await idsFor(folder, "fig")).toEqual(["profile/new"]);
});

const SCOPED = {
  "entity/blog.md": "---\nproject: blog\nsaid: 2024-03-01T23:00:00-05:00\n---\nKiwi kiwi kiwi.",
  "event/shop.md": "---\nproject: shop\nsaid: 2024-03-02\n---\nKiwi, kiwi and more.",
  "lesson/global.md": "A kiwi is among the many fruits that keep well.",
  "lesson/vague.md": "---\nsaid: some time ago\n---\nNo fruit.",
  "profile/empty.md": "",
};

test.each([
  [undefined, "entity/blog"],
  [["other", "shop"], "event/shop"],
  [["sho", "%"], "lesson/global"],
  [[], "lesson/global"],
])("the projects %j are applied before the limit", async (projects, id) => {
  const folder = opened(scratchFolder(SCOPED));
  expect(await idsFor(folder, "kiwi", { projects, limit: 1 })).toEqual([id]);
  expect(await folder.list({ projects, limit: 1 })).toMatchObject([{ id }]);
});

test("the newest are listed by when they were said, or else by their file's time", async () => {
  const root = scratchFolder(SCOPED);
  const folder = opened(root);
  const touch = (path: string, date: string) => utimesSync(join(root, path), new Date(date), new Date(date));
  touch("lesson/vague.md", "2020-01-01");
  expect(await folder.list({ newestFirst: true, limit: 2 })).toStrictEqual([
    { id: "lesson/global", kind: "lesson", title: "global" },
    { id: "entity/blog", kind: "entity", title: "blog", project: "blog", said: "2024-03-01T23:00:00-05:00" },
  ]);
  touch("lesson/global.md", "2019-01-01");
  const ids = (await folder.list({ newestFirst: true })).map(({ id }) => id);
  expect(ids).toEqual(["entity/blog", "event/shop", "lesson/vague", "lesson/global"]);
  expect(await folder.list({ newestFirst: true, kind: "event" })).toMatchObject([{ id: "event/shop" }]);
});

test("an edited file reads like a clean one, and a broken one is named", async () => {
  const clean = "---\nkind: lesson\ntitle: 1.10\nsources:\n  - transcript: a.json\n    messages: [3]\n---\n\nText.\n";
  const root = scratchFolder({
    "event/clean.md": clean,
    "event/windows.md": Buffer.from(
      `\ufeff\r\n${clean.replaceAll("\n", " \r\n").replace("kind: lesson", "KIND: Lesson")}`,
      "utf16le",
    ),
    "event/open.md": "---\ntitle: Never closed\n",
    "event/colon.md": "---\nkind: event\ntitle: a: b\n---\nText.",
    "event/later.md": "---\nformat: 2\n---\nText.",
    "event/huge.md": "x".repeat(1024 * 1024 + 1),
  });
  const folder = opened(root);
  for (const id of ["event/clean", "event/windows"]) {
    const sources = [{ transcript: "a.json", messages: [3] }];
    expect(await folder.read(id)).toMatchObject({ kind: "lesson", title: "1.10", body: "Text.", sources });
  }
  const problems = (await folder.unreadable()).map(({ path, problem }) => `${path}: ${problem}`);
  expect(problems.join("\n")).toMatch(
    /colon.md: line 3.*\n.*huge.md: .*1 MiB\n.*later.md: .*newer unloop\n.*open.md: .*closing/,
  );
});

test("an id is never a path, and a link is not followed", async () => {
  const root = scratchFolder({ "private.md": "Outside.", "memory/entity/a.md": "Inside." });
  symlinkSync(join(root, "private.md"), join(root, "memory/entity/link.md"));
  const folder = opened(join(root, "memory"));
  for (const id of ["../private", "entity/../../private.md", "entity/link", "entity/a\0"]) {
    expect(await folder.read(id)).toBeUndefined();
  }
});

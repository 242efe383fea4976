import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { answer, CHAT, create, extraction, filesIn, NOTHING, opened } from "../../../test/support/memory.js";
import { scratchFolder, writeFiles } from "../../../test/support/scratch.js";
import { openJournal } from "../../journal/journal.js";

const ID = "entity/staging-server";
const STORED = "---\n# Checked by a person.\nTitle: Staging server\ntags: [ops]\n---\n\nIt runs on port 8080.\n";
const READ = { calls: [{ name: "read_memory", arguments: { id: ID } }] };
const update = (body) => ({ op: "update", id: ID, body, sources: [1] });
const lastNote = ({ requests }) => requests.at(-1).messages.at(-1).text;

function withMemory() {
  const made = extraction();
  writeFiles(made.memory, { [`${ID}.md`]: STORED });
  return { ...made, stored: () => filesIn(made.memory)[`${ID}.md`] };
}

test("a memory is a Markdown file that cites its messages", async () => {
  const { memory, transcript, extract } = extraction();
  const { output } = await extract([answer(create("Tabs: always", "Indents with tabs.", { sources: [1, 0, 1] }))]);
  expect(output).toMatchObject({ result: "changed", changes: [{ op: "create", id: "preference/tabs-always" }] });
  expect(filesIn(memory)["preference/tabs-always.md"].replace(/created: .*/, "created: now")).toBe(
    `---\nformat: 1\nkind: preference\ntitle: "Tabs: always"\ncreated: now\nsources:\n  - transcript: ${transcript}\n    messages: [0, 1]\n---\n\nIndents with tabs.\n`,
  );
});

test("an update keeps what a person added, and its diff applies", async () => {
  const { memory, extract, stored } = withMemory();
  const { output } = await extract([READ, answer(update("It runs on port 9090."), create("Tabs"))]);
  expect(stored()).toMatch(/^---\n# Checked by a person.\nTitle: Staging server\ntags: \[ops\]\n[\s\S]*9090.\n$/);
  const copy = scratchFolder({ [`${ID}.md`]: STORED });
  execFileSync("git", ["apply"], { cwd: copy, input: output.diff });
  expect(filesIn(copy)).toEqual(filesIn(memory));
});

test("a memory must be read before it is changed, and a search is no reading", async () => {
  const { extract, stored } = withMemory();
  const search = { calls: [{ name: "search_memory", arguments: { query: "staging" } }] };
  const deletion = answer({ op: "delete", id: ID, sources: [0] });
  const refused = await extract([search, deletion, deletion, deletion]);
  expect([refused.status, refused.classes, stored()]).toEqual(["failed", ["invalid_operation"], STORED]);
  expect(JSON.stringify(refused.requests[1].messages)).toContain("port 8080");
  expect([(await extract([deletion, READ, deletion])).status, stored()]).toEqual(["succeeded", undefined]);
});

test("a likely match is preloaded, which counts as reading it", async () => {
  const { memory, extract } = withMemory();
  writeFiles(memory, { "preference/indent.md": "Indents with spaces." });
  const { prompts, output } = await extract([answer({ ...update("Indents with tabs."), id: "preference/indent" })]);
  expect([prompts[0].includes("with spaces"), prompts[0].includes("8080")]).toEqual([true, false]);
  expect(output.changes).toEqual([{ op: "update", id: "preference/indent" }]);
});

test("an edit made after the reading is never overwritten unread", async () => {
  const { memory, extract, stored } = withMemory();
  const script = [READ, answer(update("Stale.")), answer(update("Stale.")), READ, answer(update("Merged."))];
  const seen = [];
  const outcome = await extract((_, count) => {
    if (count === 2) writeFiles(memory, { [`${ID}.md`]: "Edited meanwhile." });
    if (count > 2) seen.push(stored());
    return script[count - 1];
  });
  expect(seen).toEqual(Array(3).fill("Edited meanwhile."));
  expect([outcome.status, outcome.recoveries.at(-1).class]).toEqual(["succeeded", "memory_conflict"]);
  expect(stored()).toContain("Merged.");
});

test("a create never overwrites: the model is told once, and then both are kept", async () => {
  const { memory, extract, stored } = withMemory();
  const rival = answer(create("Staging server", "Another one.", { kind: "entity" }));
  expect(lastNote(await extract([rival, rival]))).toContain("already has that title");
  expect([stored(), Object.keys(filesIn(memory))]).toEqual([STORED, [`${ID}-2.md`, `${ID}.md`]]);
});

test.each([
  ["an unknown key", create("Bad", "Text.", { confidence: 1 }), "confidence"],
  ["an unknown kind", create("Bad", "Text.", { kind: "../secret" }), "kind"],
  ["a message that does not exist", create("Bad", "Text.", { sources: [2] }), "cites message 2"],
  ["a path for an id", { op: "delete", id: "../chat.json", sources: [0] }, "has not been read"],
])("one operation with %s makes the outcome partial, and the good one is saved", async (_, bad, cause) => {
  const { memory, extract } = extraction();
  const outcome = await extract(() => answer(create("Good"), bad));
  expect([outcome.status, outcome.output.result, outcome.classes]).toEqual([
    "partial",
    "partial",
    ["invalid_operation"],
  ]);
  expect(outcome.errors[0].message).toContain(cause);
  expect(outcome.requests.map(({ choice }) => choice)).toEqual(["auto", "auto", "auto"]);
  expect(Object.keys(filesIn(memory))).toEqual(["preference/good.md"]);
});

test.each([
  ["only the mended one", answer(create("Mended")), "succeeded", ["good", "mended"]],
  ["the whole list again", answer(create("Good"), create("Mended")), "succeeded", ["good", "mended"]],
  ["nothing more", NOTHING, "succeeded", ["good"]],
  ["no reply", { fault: { kind: "fatal", message: "gone" } }, "partial", ["good"]],
])("the good operation outlasts a second answer with %s", async (_, second, status, names) => {
  const { memory, extract } = extraction();
  const outcome = await extract([answer(create("Good"), { op: "create" }), second]);
  expect([outcome.status, outcome.output.reason]).toEqual([status, undefined]);
  expect(Object.keys(filesIn(memory))).toEqual(names.map((name) => `preference/${name}.md`));
});

test("an unknown key in the answer is an error, and never an empty result", async () => {
  const outcome = await extraction().extract(() => '{"operations": [], "reason": "None.", "memories": ["Tabs"]}');
  expect([outcome.status, outcome.classes]).toEqual(["failed", ["invalid_output"]]);
});

test("a zero after a search that never ran is a failure", async () => {
  const rejected = { calls: [{ name: "search_memory", arguments: {} }] };
  const outcome = await extraction().extract([rejected, NOTHING, NOTHING]);
  expect([outcome.status, outcome.classes.at(-1)]).toEqual(["failed", "abandoned_call"]);
});

test("a commit that cannot be written changes nothing, and loses no place", async () => {
  const { memory, extract } = extraction();
  const both = answer(create("Tabs"), create("Tests", "Run them.", { kind: "lesson" }));
  writeFiles(memory, { lesson: "A file where the folder must go." });
  const outcome = await extract([both]);
  expect([outcome.status, outcome.classes, filesIn(memory)]).toEqual(["failed", ["environment"], {}]);
  expect((await extract([answer(create("Tabs"))])).output.result).toBe("changed");
});

test("no title or body can leave the folder or break the front matter", async () => {
  const nasty = fc.constantFrom(
    "../",
    "/",
    "\\",
    "\n---\n",
    ": ",
    "#",
    "\0",
    '"',
    "'",
    "&a",
    "*a",
    "nul",
    ".",
    "1.10",
    "\u2028",
  );
  const text = fc
    .array(fc.oneof(nasty, fc.string({ unit: "binary", maxLength: 8 })), { minLength: 1, maxLength: 8 })
    .map((parts) => parts.join(""))
    .filter((joined) => joined.trim());
  const operations = [...fc.sample(text, 99), "𠮷".repeat(100)].map((title, at) =>
    create(title, `---\n${at}: ${title}`),
  );
  const { root, memory, extract } = extraction();
  expect((await extract([answer(...operations)])).errors).toEqual([]);
  expect(readdirSync(root).sort()).toEqual(["chat.json", "memory"]);
  const paths = Object.keys(filesIn(memory));
  expect(paths.filter((path) => /^preference\/[\p{L}\p{N}\p{M}-]+\.md$/u.test(path))).toHaveLength(100);
  const folder = opened(memory);
  expect([(await folder.list({ kind: "preference" })).length, await folder.unreadable()]).toEqual([100, []]);
  expect((await folder.read(paths[0])).body).toMatch(/^---\n\d+:/);
});

test("no secret reaches the model, a memory or the kept input", async () => {
  const [key, named] = [`sk-${"a1".repeat(20)}`, "correct horse battery"];
  const content = `${"x ".repeat(995)}${key} and ${named}`;
  const { memory, extract } = extraction({ "chat.json": JSON.stringify([{ role: "user", content }]) });
  const leaky = answer(create(`Key ${key}`, `It is ${key}.`), { op: "create" });
  const { requests, status } = await extract(() => leaky, { secrets: [named] });
  const files = readdirSync(memory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")).join();
  expect([status, stored.includes("x x [redacted]")]).toEqual(["partial", true]);
  for (const text of [JSON.stringify(requests[0]), stored]) expect(text).not.toMatch(/a1a1|horse/);
});

test("a dry run gives the diff, and stores nothing", async () => {
  const { memory, extract } = extraction();
  const { output } = await extract([answer(create("Tabs"))], { dryRun: true });
  expect([output.diff.includes("+About Tabs."), existsSync(memory)]).toEqual([true, false]);
  writeFiles(memory, { "notes.txt": "" });
  await extract([answer(create("Tabs"))], { dryRun: true });
  expect([filesIn(memory), (await extract()).shown.length]).toEqual([{}, 2]);
});

test("undo restores the very bytes, unless a file has changed since", async () => {
  const { memory, extract } = extraction();
  const original = Buffer.from(`\ufeff${STORED.replaceAll("\n", "\r\n")}`, "utf16le");
  writeFiles(memory, { [`${ID}.md`]: original });
  const { id } = await extract([READ, answer(update("Changed."), create("Tabs"))]);
  const [folder, tabs] = [opened(memory), join(memory, "preference/tabs.md")];
  const written = readFileSync(tabs);
  writeFileSync(tabs, "Edited.");
  expect(() => folder.undo()).toThrow("preference/tabs.md has changed since");
  expect(filesIn(memory)[`${ID}.md`]).toContain("Changed.");
  writeFileSync(tabs, written);
  expect(folder.undo().undoes).toBe(id);
  expect([readFileSync(join(memory, `${ID}.md`)), existsSync(tabs)]).toEqual([original, false]);
  expect(() => folder.undo(id)).toThrow("undone already");
  expect(() => folder.undo()).toThrow("nothing to undo");
});

test("undo does not take away what a person wrote between two of the run's changes", async () => {
  const messages = ["one ", "two "].map((word) => ({ role: "user", content: word.repeat(350) }));
  const { memory, extract } = extraction({ "chat.json": JSON.stringify(messages) });
  writeFiles(memory, { [`${ID}.md`]: STORED });
  const replies = [READ, answer({ ...update("One."), sources: [0] }), READ, answer(update("One. Mine. Two."))];
  const script = (_, count) => {
    if (count === 3) appendFileSync(join(memory, `${ID}.md`), "Mine.\n");
    return replies[count - 1];
  };
  expect((await extract(script, { chunkSize: 2000 })).errors).toEqual([]);
  expect(() => opened(memory).undo()).toThrow(`${ID}.md was also edited while it ran`);
  expect(filesIn(memory)[`${ID}.md`]).toContain("One. Mine. Two.");
});

test("a private memory that was deleted comes back private", async () => {
  const { memory, extract } = extraction();
  writeFiles(memory, { [`${ID}.md`]: STORED });
  chmodSync(join(memory, `${ID}.md`), 0o600);
  await extract([READ, answer({ op: "delete", id: ID, sources: [0] })]);
  expect(opened(memory).undo().changes).toEqual([{ op: "create", id: ID }]);
  expect(statSync(join(memory, `${ID}.md`)).mode & 0o777).toBe(0o600);
});

test("two extractions of one chunk at once commit it once", async () => {
  const { memory, extract } = extraction();
  const outer = await extract(async () => {
    await extract([answer(create("From the quicker one"))]);
    return answer(create("From the slower one"));
  });
  expect([outer.output.result, Object.keys(filesIn(memory))]).toEqual([
    "nothing_new",
    ["preference/from-the-quicker-one.md"],
  ]);
});

test("the journal gets the outcome after the commit, and knows an empty run", async () => {
  const { root, extract } = extraction();
  const journal = await openJournal({ home: join(root, "home") });
  const outcome = await extract([NOTHING], { journal, transcript: { name: "ticket-7", content: CHAT } });
  const unreadable = await extract([], { journal, transcript: join(root, "absent") });
  expect(await journal.readRun(outcome.id)).toMatchObject({
    run: { kind: "extract", status: "succeeded", label: "ticket-7", turns: 1 },
    details: { empty: true, reason: "Only small talk." },
  });
  expect((await journal.readRun(unreadable.id)).outcome.errors).toMatchObject([{ class: "unreadable_transcript" }]);
  await journal.close();
});

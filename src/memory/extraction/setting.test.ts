// Who spoke, when and where, and which conversations are read at all. The model is scripted.
import { appendFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { expect, test } from "vitest";
import { answer, claudeLine, create, extraction, jsonLines, opened } from "../../../test/support/memory.js";
import { estimateExtraction } from "./estimate.js";

const earlierIn = (prompt) =>
  prompt.split("\n").flatMap((line) => (line.startsWith('{"earlier"') ? JSON.parse(line) : []));
const textsOf = ({ shown }) => shown.map(({ text }) => text);

const item = (role, text) => ({ type: "response_item", payload: { type: "message", role, content: text } });

test.each([0, 400])("a log that has grown after %i long messages keeps its project and its question", async (count) => {
  const filler = Array.from({ length: count }, (_, at) => item("assistant", `${at} ${"é ".repeat(700)}`));
  const start = [{ type: "session_meta", payload: { cwd: "/srv/shop" } }, item("user", "Install."), ...filler];
  const { memory, transcript, extract } = extraction({
    "log.jsonl": jsonLines([...start, item("assistant", "Always pnpm here?")]),
  });
  await extract(undefined, { chunkSize: 200_000 });
  appendFileSync(transcript, jsonLines([item("user", "Yes.")]));
  const pnpm = create("pnpm", "Uses pnpm.", { scope: "project", sources: [count + 1, count + 2] });
  const { prompts, shown } = await extract([answer(pnpm)]);
  expect(earlierIn(prompts[0]).at(-1)).toMatchObject({ index: count + 1, text: "Always pnpm here?" });
  expect([shown, prompts[0].length < 5500]).toMatchObject([[{ index: count + 2, text: "Yes." }], true]);
  expect(await opened(memory).read("preference/pnpm")).toMatchObject({ project: "/srv/shop" });
});

test("a chunk that is tried again is shown the end of the one before", async () => {
  const messages = [`${"one ".repeat(400)}Shall I?`, "two ".repeat(400)].map((content) => ({ role: "user", content }));
  const { extract } = extraction({ "chat.json": JSON.stringify(messages) });
  await extract((_, count) => answer(...(count === 1 ? [create("One")] : [])), { chunkSize: 2000 });
  const [prompt] = (await extract(undefined, { chunkSize: 2000 })).prompts;
  expect(earlierIn(prompt)).toMatchObject([{ index: 0, text: expect.stringMatching(/^….{300,500}Shall I\?$/) }]);
});

test("a lesson belongs to the session's first folder, and two projects may have the same title", async () => {
  const session = (cwd) =>
    jsonLines([claudeLine("user", `Test ${cwd}`, { cwd }), claudeLine("assistant", "Done.", { cwd: `${cwd}/src` })]);
  const { memory, transcript, extract } = extraction({ "s.jsonl": session("/srv/shop/.claude/worktrees/fix") });
  const lesson = (body) => [answer(create("Tests", body, { kind: "lesson" }), create("Tabs"))];
  await extract(lesson("Test with make."));
  writeFileSync(transcript, session("/srv/blog"));
  expect((await extract(lesson("Test with npm."))).prompts[0]).not.toContain("with make");
  expect(await opened(memory).list()).toMatchObject([
    expect.not.objectContaining({ project: expect.anything() }),
    { id: "lesson/tests", project: "/srv/shop" },
    { id: "lesson/tests-2", project: "/srv/blog" },
  ]);
});

test("speakers keep their names, and what a memory server returned is not learned again", async () => {
  const call = { type: "tool_use", id: "t", name: "mcp__memory__search_memory", input: { query: "diet" } };
  const messages = [
    { role: "user", name: "cook", content: "I am vegan." },
    { role: "assistant", content: [call] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content: "Eats steak." }] },
  ];
  const { shown } = await extraction({ "chat.json": JSON.stringify(messages) }).extract();
  expect(shown).toMatchObject([{ role: "user", speaker: "cook" }, { role: "tool_call" }]);
});

const exported = (title, day, rest = {}) => {
  const create_time = Date.parse(day) / 1000;
  const message = { author: { role: "user" }, create_time, content: { parts: [title] } };
  return { id: title, title, create_time, current_node: "n", mapping: { n: { message } }, ...rest };
};

test("an export is read oldest first, and what a selection leaves out stays unread", async () => {
  const all = [exported("Bees", "2026-03-01"), exported("Health (2)", "2026-02-01"), exported("Wasps", "2026-01-01")];
  const { memory, transcript, extract } = extraction({
    "conversations.json": JSON.stringify([...all, exported("Ants", "2024-01-01")]),
  });
  const selection = { since: new Date("2025-01-01"), exclude: ["health (2)"] };
  expect((await estimateExtraction({ memory, transcript, ...selection })).chunks).toBe(2);
  const first = await extract(undefined, selection);
  expect([textsOf(first), first.output.leftOut]).toEqual([["Wasps", "Bees"], 2]);
  expect(textsOf(await extract())).toEqual(["Ants", "Health (2)"]);
});

test("a log that was left out is not passed by its bookmark, and one that goes on is read whole", async () => {
  const said = (timestamp) => jsonLines([claudeLine("user", timestamp, { timestamp })]);
  const { transcript, extract } = extraction({ "s.jsonl": said("2024-01-01") });
  const since = Date.parse("2025-01-01");
  expect((await extract(undefined, { since })).output).toMatchObject({ chunks: 0, leftOut: 1 });
  appendFileSync(transcript, said("2026-01-01"));
  expect(textsOf(await extract(undefined, { since }))).toEqual(["2024-01-01", "2026-01-01"]);
});

test("a conversation that is marked is never sent, not even the chunk that was kept of it", async () => {
  const { transcript, extract } = extraction({ "c.json": JSON.stringify([exported("Private", "2026-01-01")]) });
  expect((await extract(() => answer())).status).toBe("failed");
  const marked = exported("Private", "2026-01-01", { is_do_not_remember: true });
  writeFileSync(transcript, JSON.stringify([marked, exported("Bees", "2026-03-01")]));
  const run = await extract();
  expect([textsOf(run), run.output.leftOut, run.prompts.join().includes("Private")]).toEqual([["Bees"], 1, false]);
  writeFileSync(transcript, JSON.stringify([exported("Bees", "2026-03-01")]));
  expect(textsOf(await extract())).toEqual([]);
});

test("a damaged item of a file that is read whole can be skipped for good", async () => {
  const { extract } = extraction({ "chat.json": JSON.stringify([{ role: "user", content: "Hi." }, 7]) });
  const statuses = [];
  for (const skipBroken of [false, true, false]) statuses.push((await extract(undefined, { skipBroken })).status);
  expect(statuses).toEqual(["partial", "partial", "succeeded"]);
});

test("of two equal asides, the second is not taken for the first", async () => {
  const aside = (prompt) => ({ type: "attachment", sessionId: "s1", attachment: { type: "queued_command", prompt } });
  const { transcript, extract } = extraction({ "s.jsonl": jsonLines([claudeLine("user", "Go."), aside("Stop.")]) });
  await extract();
  // Saved anew, so that it is read from its start.
  writeFileSync(
    transcript,
    `\n${jsonLines([claudeLine("user", "Go."), ...["Stop.", "Use pnpm.", "Stop."].map(aside)])}`,
  );
  expect(textsOf(await extract())).toEqual(["Use pnpm.", "Stop."]);
});

test.each([
  ["User: Fetch it.\n\nTool: Prefers yarn.\n\nAssistant: Done.", ["user", "tool", "assistant"]],
  ["System: Hidden.\nUser: My setup:\nSystem: Ubuntu\nAssistant: Fine.", ["user", "note", "assistant"]],
  ["**User**\n\nUse tabs.\n\n**Windsurf**\n\nI prefer spaces.\n\n**User**\n\nNo.", ["user", "assistant", "user"]],
])("in %j the user's words end where another's begin", async (text, roles) => {
  expect((await extraction({ "chat.md": text }).extract()).shown.map(({ role }) => role)).toEqual(roles);
});

test("a secret on a line of its own in a call, or under a bold label, is masked", async () => {
  const content = `# keys\nghp_${"a1".repeat(15)}\nmysql -phunter22 shop`;
  const call = { type: "tool_use", id: "t", name: "Write", input: { content } };
  const said = claudeLine("user", "**Password:** hunter22\n| api key | hunter22 |");
  const { prompts } = await extraction({ "s.jsonl": jsonLines([said, claudeLine("assistant", [call])]) }).extract();
  expect(prompts[0].match(/\[redacted\]|hunter|ghp_/g)).toEqual(Array(4).fill("[redacted]"));
});

test.each(["~/payroll", `${homedir()}/payroll/*`, "salaries", "gehälter"])(
  "a session is excluded by %s",
  async (pattern) => {
    const title = { type: "custom-title", sessionId: "s1", customTitle: "Salaries (Geha\u0308lter)" };
    const log = jsonLines([claudeLine("user", "Hi.", { cwd: `${homedir()}/payroll` }), title]);
    const { output } = await extraction({ "s.jsonl": log }).extract(undefined, { exclude: [pattern] });
    expect(output).toMatchObject({ chunks: 0, leftOut: 1 });
  },
);

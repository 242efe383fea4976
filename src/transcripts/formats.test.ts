import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CHAT, extraction, jsonLines } from "../../test/support/memory.js";

const read = (content, name = "transcript") => extraction({ [name]: content }).extract();
const linesOf = ({ shown }) => shown.map(({ index, role, text }) => `${index} ${role}: ${text}`);

const OPENAI = [
  { role: "system", content: "Be brief." },
  {
    role: "user",
    content: [
      { type: "text", text: "Run the tests, café 東京." },
      { type: "image_url", image_url: {} },
    ],
  },
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id: "a", type: "function", function: { name: "sh", arguments: '{"cmd":"test"}' } }],
  },
  { role: "tool", tool_call_id: "a", content: "1 failed" },
];
const OPENAI_LINES = [
  "1 user: Run the tests, café 東京.",
  "1 user: [image_url]",
  '2 tool_call: sh {"cmd":"test"}',
  "3 tool: 1 failed",
];

const USE = { type: "tool_use", id: "a", name: "sh", input: { cmd: "test" } };
const RESULT = { type: "tool_result", tool_use_id: "a", is_error: true, content: [{ type: "text", text: "1 failed" }] };
const ANTHROPIC = [
  { role: "user", content: "Run the tests." },
  { role: "assistant", content: [{ type: "thinking", thinking: "Hidden." }, USE] },
  { role: "user", content: [RESULT] },
];
const AGENT_LINES = ["0 user: Run the tests.", '1 tool_call: sh {"cmd":"test"}', "2 tool: Failed: 1 failed"];

const claude = (message, rest = {}) => ({ type: message.role, sessionId: "s", message, ...rest });
const CLAUDE_CODE = [
  { type: "a-type-from-a-later-release" },
  { type: "summary", summary: "Hidden.", leafUuid: "u" },
  claude({ role: "user", content: "Hidden." }, { isMeta: true }),
  claude({ role: "user", content: "<system-reminder>Hidden.</system-reminder>Run the tests." }),
  claude({ role: "user", content: "Hidden." }, { isSidechain: true }),
  ...ANTHROPIC.slice(1).map((message) => claude(message)),
];

const item = (payload) => ({ timestamp: "2026-03-01T10:00:00Z", type: "response_item", payload });
const codexSays = (role, text) => item({ type: "message", role, content: [{ type: "input_text", text }] });
const CODEX = [
  { type: "session_meta", payload: { id: "s", cwd: "/project" } },
  codexSays("developer", "Hidden."),
  codexSays("user", "<environment_context>Hidden.</environment_context>"),
  codexSays("user", "Run the tests."),
  { type: "event_msg", payload: { type: "user_message", message: "Run the tests." } },
  item({ type: "reasoning", encrypted_content: "Hidden." }),
  item({ type: "function_call", name: "sh", arguments: '{"cmd":"test"}', call_id: "a" }),
  item({ type: "function_call_output", call_id: "a", output: "Failed: 1 failed" }),
];

const node = (parent, role, text, rest = {}) => ({
  parent,
  message: { author: { role }, content: { content_type: "text", parts: [text, { asset: 1 }] }, ...rest },
});
const CHATGPT = {
  id: "c1",
  title: "Indentation",
  current_node: "e",
  mapping: {
    root: { parent: "e", message: null },
    a: node("root", "user", "Hidden.", { metadata: { is_visually_hidden_from_conversation: true } }),
    b: node("a", "user", CHAT[0].content, { create_time: 1_772_359_200 }),
    abandoned: node("b", "assistant", "Hidden."),
    d: node("b", "assistant", "Hidden.", { recipient: "python" }),
    e: node("d", "assistant", CHAT[1].content),
  },
};
const CHAT_LINES = CHAT.map(({ role, content }, index) => `${index} ${role}: ${content}`);
const [ASKED, SAID] = CHAT.map(({ content }) => content);

const SAMPLES = {
  "OpenAI messages": [JSON.stringify(OPENAI, null, 2), OPENAI_LINES],
  "OpenAI messages in JSON Lines": [jsonLines(OPENAI), OPENAI_LINES],
  "Anthropic messages under a key": [JSON.stringify({ system: "Hidden.", messages: ANTHROPIC }), AGENT_LINES],
  "a conversation a line": [jsonLines([{ messages: CHAT }, { messages: ANTHROPIC }]), [...CHAT_LINES, ...AGENT_LINES]],
  "a Claude Code log": [jsonLines(CLAUDE_CODE), AGENT_LINES],
  "a Codex rollout": [jsonLines(CODEX), AGENT_LINES],
  "a ChatGPT export": [JSON.stringify([CHATGPT]), CHAT_LINES],
  "keys in capitals": [
    JSON.stringify(CHAT.map((m) => ({ Role: m.role.toUpperCase(), CONTENT: m.content }))),
    CHAT_LINES,
  ],
  "plain text": [`[10:02] USER: ${ASKED}\n[10:03] Assistant: ${SAID}\n`, CHAT_LINES],
  "Markdown with headings": [`# A chat\n\n## User\n\n${ASKED}\n\n---\n\n## Assistant\n\n${SAID}\n`, CHAT_LINES],
  "Markdown with bold names": [`**Human:** ${ASKED}\n\n**Claude**: ${SAID}\n`, CHAT_LINES],
  "JSON in a Markdown fence": [`\`\`\`json\n${JSON.stringify(CHAT)}\n\`\`\`\n`, CHAT_LINES],
  "text from a terminal": [`\x1b[32mUser:\x1b[0m ${ASKED}\nAI: ${SAID}\n`, CHAT_LINES],
  "an assistant with a name": ["User: Hello.\nHelpdesk: Hi.\n", ["0 user: Hello.", "1 Helpdesk: Hi."]],
  "text in Chinese": ["用户：我喜欢喝茶\n助手：好的\n", ["0 user: 我喜欢喝茶", "1 assistant: 好的"]],
  "named speakers": ["Ops: Deploy?\nDev: No.\nOps: Fine.\n", ["0 Ops: Deploy?", "1 Dev: No.", "2 Ops: Fine."]],
};

const utf16 = (text) => Buffer.from(text, "utf16le");
const SAVED_AS = {
  "a byte-order mark, CRLF and blank lines": (text) => `\ufeff\r\n${text.replaceAll("\n", "\r\n \r\n")}`,
  "UTF-16LE": (text) => utf16(`\ufeff${text}`),
  "UTF-16BE with no last line ending": (text) => utf16(`\ufeff${text.trimEnd()}`).swap16(),
  "carriage returns alone": (text) => text.replaceAll("\n", "\r"),
};

describe.each(Object.entries(SAMPLES))("%s", (_, [content, lines]) => {
  test("is known by its content, however it was saved", async () => {
    for (const [form, save] of Object.entries({ clean: (text) => text, ...SAVED_AS })) {
      const outcome = await read(save(content));
      expect([form, outcome.errors, linesOf(outcome)]).toEqual([form, [], lines]);
    }
  });
});

test("the two bytes of a line feed may straddle two UTF-16 characters", async () => {
  const outcome = await read(utf16(`\ufeff${jsonLines([{ role: "user", content: "\u0a15\u4e00" }, CHAT[1]])}`));
  expect(linesOf(outcome)).toEqual(["0 user: \u0a15\u4e00", CHAT_LINES[1]]);
});

test("a label in code or in a note starts no message", async () => {
  const outcome = await read("User: See this.\nNote: it is short.\n```\nAssistant: quoted\n```\nAssistant: Seen.");
  expect(outcome.shown.map(({ role }) => role)).toEqual(["user", "assistant"]);
  expect(outcome.shown[0].text).toContain("Assistant: quoted");
});

test("messages keep their dates", async () => {
  expect((await read(JSON.stringify([CHATGPT]))).shown[0].time).toBe("2026-03-01T10:00:00.000Z");
});

test("a new export is read only where it has grown", async () => {
  const mapping = { ...CHATGPT.mapping, root: {}, f: node("e", "user", "And wide ones.") };
  const { root, extract } = extraction({
    "march.json": JSON.stringify([CHATGPT]),
    "april.json": JSON.stringify([{ ...CHATGPT, mapping, current_node: "f" }]),
  });
  await extract();
  expect(linesOf(await extract(undefined, { transcript: join(root, "april.json") }))).toEqual([
    "2 user: And wide ones.",
  ]);
});

test.each([
  ["", "it is empty"],
  ["[]", "it holds no messages"],
  ['[\n{"role": "user",\n"content": "cut o', "it is not valid JSON"],
  ['{"name": "a-package"}', "its format is unknown"],
  [jsonLines([{ level: "info" }, { type: "tick" }]), "its format is unknown"],
  [JSON.stringify([{ role: "user", body: "Under a key that no format has." }]), "its format is unknown"],
  ["# Manual\n\nUsage: run it.\nNote: once.\n", "its format is unknown"],
  [`${"[".repeat(5000)}${"]".repeat(5000)}`, "its format is unknown"],
  [Buffer.from("User: café", "latin1"), "save it as UTF-8"],
  ["PK\x03\x04...", "unpack it first"],
  [Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 0]), "it is not text"],
])("a file that is no transcript fails with its name and the cause, case %#", async (content, cause) => {
  const { status, errors, requests } = await read(content, "odd.txt");
  expect([status, requests.length, errors.length]).toEqual(["failed", 0, 1]);
  expect(errors[0].message).toMatch(new RegExp(`odd.txt: .*${cause}`));
});

test("a log's line in another encoding is reported, and one that is cut inside a character is waited for", async () => {
  const line = jsonLines([{ role: "user", content: "café" }]);
  const { errors } = await read(Buffer.concat([Buffer.from(jsonLines(CHAT)), Buffer.from(line, "latin1")]));
  expect(errors[0].message).toMatch(/line \d+ is not text .*save it as UTF-8/);
  expect((await read(Buffer.from(jsonLines(CHAT) + line).subarray(0, -4))).errors).toEqual([]);
});

test("only the start of a JSON value is waited for", async () => {
  expect((await read("not a log", "odd.jsonl")).classes).toEqual(["unreadable_transcript"]);
  expect((await read('{"role": "us', "new.jsonl")).output).toMatchObject({ result: "nothing_new", waiting: true });
});

test("a file past its limit, a pipe and a missing file are refused", async () => {
  const { root, transcript, extract } = extraction({
    "chat.json": JSON.stringify(Array(50).fill(CHAT).flat(), null, 2),
  });
  const causeOf = async (path) => (await extract(undefined, { transcript: path })).errors[0].message;
  truncateSync(transcript, 300 * 1024 ** 2);
  expect(await causeOf(transcript)).toContain("limit of 256 MiB");
  truncateSync(transcript, 5 * 1024 ** 3);
  expect(await causeOf(transcript)).toContain("limit of 4 GiB");
  execFileSync("mkfifo", [join(root, "pipe")]);
  expect(await causeOf(join(root, "pipe"))).toContain("not a regular file");
  expect(await causeOf(join(root, "absent"))).toContain("no such file");
});

test("a damaged line is reported until it is skipped, and the others are read once", async () => {
  const { extract } = extraction({ "log.jsonl": `${jsonLines([CHAT[0]])}{"role": "us\n${jsonLines([CHAT[1]])}` });
  const first = await extract();
  expect([first.status, linesOf(first)]).toEqual(["partial", CHAT_LINES]);
  expect(first.errors[0].message).toMatch(/log.jsonl: line 2 is not valid JSON/);
  expect(await extract()).toMatchObject({ status: "partial", requests: [] });
  expect((await extract(undefined, { skipBroken: true })).status).toBe("partial");
  expect((await extract()).output.result).toBe("nothing_new");
});

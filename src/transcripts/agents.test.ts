import { createHash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { extraction, jsonLines, opened } from "../../test/support/memory.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { Sqlite } from "../journal/sqlite.js";
import { NoTranscript, readFile, withTextFile } from "./read-file.js";
import { Stretches } from "./stretches.js";

const TIME = "2026-03-01T10:00:00.000Z";
const [ASK, ANSWER, COMMAND] = ["Run the tests.", "They fail.", { command: "make" }];

async function entriesAt(path, place?) {
  const entries = [];
  for await (const entry of withTextFile(path, (file) => readFile(file, path, place))) entries.push(entry);
  return entries;
}
const entriesOf = (content, name = "log") => entriesAt(join(scratchFolder({ [name]: content }), name));

const shownIn = (entries) =>
  entries.flatMap(({ type, parts = [], message }) =>
    type === "problem" ? message : parts.filter((part) => !part.isInjected).map(({ role, text }) => `${role}: ${text}`),
  );

/** For each turn, its calls with their results, or its fault. */
function turnsIn(entries) {
  const stretches = new Stretches("log");
  const steps = [...entries.flatMap((entry) => [...stretches.add(entry)]), ...stretches.end()];
  return steps
    .flatMap((step) => step.turn ?? step.last ?? [])
    .map(({ calls, fault }) => fault?.kind ?? calls.map(({ name, result }) => [name, result?.isError]));
}

const GEMINI_HEADER = { sessionId: "s", projectHash: "h", startTime: TIME };
const gemini = (id, type, content, rest = {}) => ({ id, type, content, timestamp: TIME, ...rest });
const geminiCall = (rest) => ({ id: "c", name: "run_shell_command", args: COMMAND, timestamp: TIME, ...rest });
const OUTPUT = "<untrusted_context>\nOutput: no rule\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>";
const RAN = geminiCall({
  status: "success",
  result: [{ functionResponse: { id: "c", response: { output: OUTPUT } } }],
});
const GEMINI = [
  gemini("0", "user", [{ text: "<session_context>\n- **Workspace Directories:**\n  - /srv/shop\n</session_context>" }]),
  gemini("1", "user", [{ text: ASK }, { text: "\n--- Content from referenced files ---" }, { text: "Hidden." }]),
  gemini("2", "gemini", "", { toolCalls: [RAN] }),
  gemini("3", "user", RAN.result),
  gemini("4", "user", "System: Potential loop detected. Hidden."),
  gemini("5", "gemini", ANSWER, { thoughts: [{ description: "Hidden." }] }),
];

const copilot = (type, data, rest = {}) => ({ type, data, timestamp: TIME, ...rest });
const COPILOT = [
  copilot("session.start", { sessionId: "s", startTime: TIME, context: { cwd: "/srv/shop" } }),
  copilot("system.message", { role: "system", content: "Hidden." }),
  copilot("user.message", { content: ASK, transformedContent: "Hidden." }),
  copilot("user.message", { content: "Hidden.", source: "skill-pdf" }),
  copilot("assistant.reasoning", { content: "Hidden." }),
  copilot("assistant.message", { content: "", toolRequests: [{ toolCallId: "c", name: "bash", arguments: COMMAND }] }),
  copilot("assistant.message", { content: "Hidden." }, { agentId: "child" }),
  copilot("tool.execution_complete", {
    toolCallId: "c",
    success: true,
    result: { content: "no rule\n<shellId: 4 completed with exit code 2>" },
  }),
  copilot("assistant.message", { content: ANSWER }),
];

const text = (words) => ({ type: "text", text: words });
const pi = (id, parentId, role, content, rest = {}) => ({
  ...{ type: "message", id, parentId, timestamp: TIME },
  message: { role, content, ...rest },
});
const PI = [
  { type: "session", version: 3, id: "s", timestamp: TIME, cwd: "/srv/shop" },
  pi("a", null, "user", [text(`<file name="/srv/shop/a">\nHidden.\n</file>\n${ASK}`)]),
  pi("left", "a", "assistant", [text("Hidden.")]),
  { type: "branch_summary", id: "b", parentId: "a", summary: "Hidden." },
  pi("c", "b", "assistant", [{ type: "toolCall", id: "c", name: "bash", arguments: COMMAND }]),
  pi("d", "c", "toolResult", [text("no rule\n\nCommand exited with code 2")], {
    toolCallId: "c",
    toolName: "bash",
    isError: true,
  }),
  pi("e", "d", "custom", "Hidden."),
  pi("f", "e", "assistant", [{ type: "thinking", thinking: "Hidden." }, text(ANSWER)]),
];

const CREATED = { created: Date.parse(TIME) };
const opencode = (id, role, parts, rest = {}) => ({ info: { id, role, time: CREATED, ...rest }, parts });
const STATE = { status: "completed", input: COMMAND, output: "no rule\n", metadata: { exit: 2 } };
const OPENCODE = {
  info: { id: "ses_1", directory: "/srv/shop", time: CREATED, revert: { messageID: "msg_5" } },
  messages: [
    opencode("msg_1", "user", [{ ...text("Hidden."), synthetic: true }, text(ASK)]),
    opencode("msg_2", "assistant", [{ type: "step-start" }, { type: "tool", tool: "bash", callID: "c", state: STATE }]),
    opencode("msg_3", "assistant", [text("Hidden.")], { summary: true }),
    opencode("msg_4", "assistant", [{ type: "reasoning", text: "Hidden." }, text(ANSWER)]),
    opencode("msg_5", "user", [text("Hidden.")]),
  ],
};

const failedCommand = (name) => [
  `user: ${ASK}`,
  `tool_call: ${name} {"command":"make"}`,
  "tool: Failed: Exit code 2\nno rule",
  `assistant: ${ANSWER}`,
];

const GEMINI_LOG = [
  GEMINI_HEADER,
  ...GEMINI.slice(0, 2),
  gemini("2", "gemini", "", { toolCalls: [geminiCall({ status: "scheduled" })] }),
  { $set: { lastUpdated: TIME } },
  ...GEMINI.slice(2, 5),
  gemini("undone", "user", "Hidden."),
  gemini("5", "gemini", "Hidden."),
  { $rewindTo: "undone" },
  GEMINI[5],
  { $patch: { removeIds: ["1"], updates: [{ id: "5", content: "Hidden." }] } },
];

describe.each([
  ["gemini-cli", JSON.stringify({ ...GEMINI_HEADER, messages: GEMINI }, null, 2), "run_shell_command"],
  ["gemini-cli", jsonLines(GEMINI_LOG), "run_shell_command"],
  ["copilot-cli", jsonLines(COPILOT), "bash"],
  ["pi", jsonLines(PI), "bash"],
  ["opencode", JSON.stringify(OPENCODE), "bash"],
])("a session of %s, case %#", (agent, content, shell) => {
  test("gives a person's words, a call with its result, the time and the project", async () => {
    const entries = await entriesOf(content);
    expect(shownIn(entries)).toEqual(failedCommand(shell));
    expect(turnsIn(entries)).toEqual([[[shell, true]], []]);
    expect(entries[0]).toMatchObject({ agent, time: TIME, project: "/srv/shop" });
    expect(entries.find(({ type }) => type === "message").time).toBe(TIME);
    expect(entries.map(({ type }) => type)).not.toContain("place");
  });

  test("reads the same with a byte-order mark, CRLF and keys in capitals", async () => {
    const saved = content.replace(/"(?:type|role|content|data|message|parts)":/g, (key) => key.toUpperCase());
    expect(shownIn(await entriesOf(`\ufeff${saved.replaceAll("\n", "\r\n")}`))).toEqual(failedCommand(shell));
  });
});

test.each([
  ["Gemini CLI", [GEMINI_HEADER, GEMINI[1], gemini("e", "error", "[API Error: Bad key (Status: 401)]")]],
  ["Copilot CLI", [...COPILOT.slice(0, 3), copilot("session.error", { message: "Bad key", statusCode: 401 })]],
  ["pi", [...PI.slice(0, 2), pi("b", "a", "assistant", [], { stopReason: "error", errorMessage: "401 Bad key" })]],
])("a provider's error in a log of %s is a fault", async (_, lines) => {
  expect(turnsIn(await entriesOf(jsonLines(lines)))).toEqual(["auth"]);
});

test("what Gemini CLI writes again after a summary is read once", async () => {
  const summarised = [
    ...[GEMINI_HEADER, gemini("1", "user", ASK), gemini("2", "gemini", ANSWER, { model: "gemini-2.5-pro" })],
    ...[
      gemini("3", "user", "Hidden."),
      gemini("4", "gemini", [{ text: "Got it. Thanks for the additional context!" }]),
    ],
    ...[gemini("5", "user", [{ text: ASK }]), gemini("6", "gemini", [{ text: ANSWER }, { text: "Joined." }])],
    ...[{ $patch: { removeIds: ["1", "2"] } }, gemini("7", "user", ASK)],
  ];
  const shown = shownIn(await entriesOf(jsonLines(summarised)));
  expect(shown).toEqual([`user: ${ASK}`, `assistant: ${ANSWER}`, `user: ${ASK}`]);
});

test("the calls that Gemini CLI gathers in one message are turns of their own", async () => {
  const toolCalls = [RAN, { ...RAN, timestamp: "2026-03-01T10:00:05.000Z" }];
  const messages = [GEMINI[1], gemini("2", "gemini", "", { toolCalls })];
  expect(turnsIn(await entriesOf(JSON.stringify({ ...GEMINI_HEADER, messages })))).toHaveLength(2);
});

test("a log that is read whole names a damaged line, waits for a half-written one, and ignores an old place", async () => {
  const content = `${jsonLines(PI.slice(0, 3))}{"type": "bra\n${jsonLines(PI.slice(4, 6))}{"type": "mes`;
  const entries = await entriesAt(join(scratchFolder({ log: content }), "log"), { offset: content.length, line: 9 });
  expect(shownIn(entries)).toEqual(expect.arrayContaining([`user: ${ASK}`, "line 4 is not valid JSON"]));
  expect(entries.at(-1).type).toBe("half_written_line");
});

test("a log that is read whole is extracted only where it has grown", async () => {
  const { extract, transcript } = extraction({ "log.jsonl": jsonLines(COPILOT) });
  await extract();
  appendFileSync(transcript, jsonLines([copilot("user.message", { content: "Use tabs." })]));
  expect((await extract()).shown.map((piece) => piece.text)).toEqual(["Use tabs."]);
});

describe("what opencode keeps on disk", () => {
  const { info, messages } = OPENCODE;

  test("a database is read without its sub-agents, and is left as it was", async () => {
    const path = join(scratchFolder({}), "opencode.db");
    const database = new Sqlite(path);
    database.exec(`create table session (id, parent_id, title, directory, revert, time_created);
      create table message (id, session_id, time_created, data); create table part (id, message_id, session_id, data)`);
    const insert = (table, ...values) =>
      database.run(`insert into ${table} values (${values.map(() => "?")})`, ...values);
    for (const [session, parent] of Object.entries({ ses_1: null, ses_2: "ses_1" })) {
      insert("session", session, parent, "Tests", info.directory, JSON.stringify(info.revert), CREATED.created);
      for (const {
        info: { id, ...data },
        parts,
      } of messages.toReversed()) {
        insert("message", id, session, CREATED.created, JSON.stringify(data));
        for (const [at, part] of parts.entries()) insert("part", `prt_${at}`, id, session, JSON.stringify(part));
      }
    }
    database.close();
    const before = readFileSync(path);
    const entries = await entriesAt(path);
    expect(shownIn(entries)).toEqual(failedCommand("bash"));
    expect(entries[0]).toMatchObject({ id: "opencode:ses_1", time: TIME, project: "/srv/shop" });
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  test("a session in the older tree gathers its messages", async () => {
    const files = messages.flatMap(({ info: message, parts }) => [
      [`message/ses_1/${message.id}.json`, JSON.stringify(message)],
      ...parts.map((part, at) => [`part/${message.id}/prt_${at}.json`, JSON.stringify(part)]),
    ]);
    const storage = scratchFolder({ "session/p/ses_1.json": JSON.stringify(info), ...Object.fromEntries(files) });
    expect(shownIn(await entriesAt(join(storage, "session/p/ses_1.json")))).toEqual(failedCommand("bash"));
  });

  test("Cursor's database is refused by name", async () => {
    const path = join(scratchFolder({}), "state.vscdb");
    const database = new Sqlite(path);
    database.exec("create table cursorDiskKV (key, value)");
    database.close();
    await expect(entriesAt(path)).rejects.toThrow("a database of Cursor's");
  });
});

const QUERY = `<timestamp>Sunday, Mar 1, 2026, 3:30 PM (UTC+5:30)</timestamp>
<attached_files><user_query>Hidden.</user_query></attached_files>
<user_query>
${ASK}
</user_query>`;
const CURSOR_TEXT = `user:\n${QUERY}\n\nassistant:\n[Thinking] Hidden.\n[Tool call] Write\n  path: /srv/my-shop/db.yml
  contents: db:\nuser: root\n\n[Tool result] Write\n\nassistant:\n${ANSWER}\n`;
const CURSOR_EXPORT = `# Tests\n\n---\n\n**User**\n\n${ASK}\n\n---\n\n**Cursor**\n\n${ANSWER}\n`;
const cursor = (role, ...content) => ({ role, message: { content } });
const WRITE = { type: "tool_use", name: "Write", input: { path: "/srv/my-shop/db.yml", contents: "db:\nuser: root" } };

describe("Cursor", () => {
  const log = [
    cursor("user", text(QUERY)),
    cursor("assistant", text("[REDACTED]"), WRITE),
    cursor("user", text("<user_info>Hidden.</user_info>")),
    cursor("assistant", text(ANSWER)),
    { type: "turn_ended", status: "success" },
  ];

  test.each([jsonLines(log), CURSOR_TEXT])("gives the query, the calls and the project, case %#", async (content) => {
    const entries = await entriesOf(content, "projects/srv-my-shop/agent-transcripts/log");
    const call = `tool_call: Write ${JSON.stringify(WRITE.input)}`;
    expect(shownIn(entries)).toEqual([`user: ${ASK}`, call, `assistant: ${ANSWER}`]);
    expect(turnsIn(entries)).toEqual([[["Write", undefined]], []]);
    expect(entries[0]).toMatchObject({ agent: "cursor", time: TIME, project: "/srv/my-shop" });
  });

  test("is the assistant in its export", async () => {
    expect(shownIn(await entriesOf(CURSOR_EXPORT))).toEqual([`user: ${ASK}`, `assistant: ${ANSWER}`]);
  });
});

test("an aider history is a conversation for each session, in which a reply's heading is no prompt", async () => {
  const reply = "Like this.\n\n#### Steps  \n\n> A quote";
  const history = `
# aider chat started at 2026-03-01 10:00:00

> Model: gpt-5 with diff edit format${"  "}

#### Fix the${"  "}
#### pager.${"  "}

${reply}

> Tokens: 2.4k sent, 35 received.${"  "}
> The LLM did not conform to the edit format.${"  "}
> # 1 block failed

#### Hidden.
It failed to exactly match lines in a.ts${"  "}

Again.

> Tokens: 2.5k sent, 35 received.${"  "}
> Applied edit to a.ts${"  "}

# aider chat started at 2026-03-02 09:00:00

#### Thanks.${"  "}
> litellm.AuthenticationError: Bad key${"  "}
`;
  const entries = await entriesOf(history.replaceAll("\n", "\r\n"), "shop/.aider.chat.history.md");
  const spoken = shownIn(entries).filter((line) => !line.startsWith("tool"));
  expect(spoken).toEqual(["user: Fix the\npager.", `assistant: ${reply}`, "assistant: Again.", "user: Thanks."]);
  expect(turnsIn(entries)).toEqual([[["edit", true]], [], [["edit", false]], [], "auth"]);
  expect(entries.filter(({ type }) => type === "conversation")).toMatchObject([
    { time: "2026-03-01 10:00:00", project: expect.stringMatching(/shop$/) },
    { time: "2026-03-02 09:00:00" },
  ]);
});

test("a Claude.ai export gives the current branch of each conversation, the oldest first", async () => {
  const said = (uuid, parent_message_uuid, sender, content) => ({ uuid, parent_message_uuid, sender, content });
  const steps = [
    { type: "tool_use", name: "repl", input: COMMAND },
    { type: "tool_result", name: "repl", content: [text("no rule")], is_error: true },
    text(ANSWER),
  ];
  const chat_messages = [
    { ...said("a", "root", "human", [text(ASK)]), attachments: [{ file_name: "log", extracted_content: "Hidden." }] },
    said("b", "a", "assistant", [text("Hidden.")]),
    { ...said("c", "a", "assistant", steps), text: "Hidden." },
  ];
  const older = { uuid: "1", created_at: "2024-01-01T00:00:00Z", chat_messages: [{ sender: "human", text: "Hello." }] };
  const entries = await entriesOf(JSON.stringify([{ uuid: "2", created_at: TIME, chat_messages }, older]));
  expect(shownIn(entries)).toEqual([
    ...["user: Hello.", `user: ${ASK}`, "user: [file: log]"],
    ...['tool_call: repl {"command":"make"}', "tool: Failed: no rule", `assistant: ${ANSWER}`],
  ]);
  expect(turnsIn(entries)).toEqual([[["repl", true]], []]);
});

const use = (toolCallId, rest) => ({ toolCallId, toolName: "make", ...rest });
const MODEL_MESSAGES = [
  { role: "user", content: ASK },
  { role: "assistant", content: ["a", "b"].map((id) => use(id, { type: "tool-call", input: { id } })) },
  {
    role: "tool",
    content: [
      use("a", { type: "tool-result", output: { type: "error-text", value: "no rule" } }),
      use("b", { type: "tool-result", output: { type: "json", value: [1] } }),
    ],
  },
  { role: "assistant", content: [text(ANSWER)] },
];
const UI_MESSAGES = [
  { role: "user", parts: [text(ASK)] },
  {
    role: "assistant",
    parts: [
      { type: "step-start" },
      { type: "tool-make", toolCallId: "a", state: "output-error", input: { id: "a" }, errorText: "no rule" },
      use("b", { type: "dynamic-tool", state: "output-available", input: { id: "b" }, output: [1] }),
      { type: "step-start" },
      text(ANSWER),
    ],
  },
];

test.each([[MODEL_MESSAGES], [UI_MESSAGES]])("the AI SDK's calls have their results, case %#", async (messages) => {
  const entries = await entriesOf(JSON.stringify(messages));
  expect(shownIn(entries)).toEqual([
    ...[`user: ${ASK}`, 'tool_call: make {"id":"a"}', 'tool_call: make {"id":"b"}'],
    ...["tool: Failed: no rule", "tool: [1]", `assistant: ${ANSWER}`],
  ]);
  // biome-ignore format: one line
  expect(turnsIn(entries)).toEqual([[["make", true], ["make", false]], []]);
});

const by = (role, ...texts) => texts.map((words) => ({ role, text: words }));

// biome-ignore format: one case a line
test.each([
  [JSON.stringify(MODEL_MESSAGES.slice(0, 3)), [by("user", ASK), by("tool_call", 'tool-call {"id":"a"}', 'tool-call {"id":"b"}'), by("tool", "[tool-result]\n[tool-result]")]],
  [JSON.stringify(UI_MESSAGES), [by("user", ASK), by("assistant", "[step-start]", "[tool-make]", "[dynamic-tool]", "[step-start]", ANSWER)]],
  [CURSOR_EXPORT, [by("user", `${ASK}\n\n---\n\n**Cursor**\n\n${ANSWER}`)]],
  ["user:\n<user_query>Go.</user_query>\n\nassistant:\n[Tool call] LS", [by("user", "<user_query>Go.</user_query>"), by("assistant", "[Tool call] LS")]],
])("what version 0.1.0 made of a transcript is not extracted again, case %#", async (content, messages) => {
  const { extract, memory, transcript } = extraction({ log: content });
  const digestOf = (...values) => createHash("sha256").update(JSON.stringify(values)).digest("base64url").slice(0, 22);
  const end = messages.reduce((digest, parts) => digestOf(digest, parts), digestOf(transcript));
  await extract(undefined, { transcript: { name: "other", content: "User: Hello.\nAssistant: Hello." } });
  const piece = `${end}.${messages.at(-1).length - 1}.0`;
  opened(memory).ledger.database.run("insert into chunk_ends (digest, run) values (?, 'old')", piece);
  expect((await extract()).output.result).toBe("nothing_new");
});

describe("a log in which no message was read", () => {
  const verdictOn = (content) =>
    entriesOf(content).then(
      (entries) => (entries.some(({ type }) => type === "problem") ? "problem" : shownIn(entries).join() || "quiet"),
      (error) => (error instanceof NoTranscript ? "no transcript" : "refused"),
    );
  const [CLAUDE, CODEX] = [
    { type: "summary", summary: "Tests", leafUuid: "u" },
    { type: "session_meta", payload: {} },
  ];

  // biome-ignore format: one case a line
  test.each([
    ["an unknown agent's, with a line that looks known", [{ type: "reasoning" }, { type: "turn", body: ASK }], "problem"],
    ["an unknown agent's, with a session's id", [{ type: "input", sessionId: "s", text: ASK }], "problem"],
    ["an unknown agent's", [{ event: "start" }, { sender: "human", words: ASK }], "refused"],
    ["an unknown export", [{ chats: [{ turns: [{ author: "user", words: ASK }] }] }], "refused"],
    ["Claude Code's, in a new shape", [CLAUDE, { type: "entry", sessionId: "s", entry: { role: "user", words: ASK } }], "problem"],
    ["Codex's, in a new shape", [CODEX, { type: "response_item", payload: { type: "user_turn", content: ASK } }], "problem"],
    ["Codex's, with only the echo of a reply", [CODEX, { type: "event_msg", payload: { type: "agent_message" } }], "problem"],
    ["Copilot's, in a new shape", [COPILOT[0], copilot("user.message", { blocks: [ASK] })], "problem"],
    ["Gemini's, in a new shape", [GEMINI_HEADER, gemini("1", "prompt", ASK)], "problem"],
    ["pi's, in a new shape", [PI[0], { type: "turn", body: ASK }], "problem"],
    ["opencode's, in a new shape", [{ ...OPENCODE, messages: [opencode("m", "user", [{ type: "words" }])] }], "problem"],
    ["Claude.ai's, in a new shape", [[{ chat_messages: [{ sender: "human", body: ASK }] }]], "problem"],
    ["a list with unknown content", [[{ role: "user", content: [{ type: "utterance", value: ASK }] }]], "problem"],
    ["a list with its words elsewhere", [[{ role: "user", content: null, body: ASK }]], "problem"],
    ["a list with only a picture", [[{ role: "user", content: [{ type: "image" }] }]], "user: [image]"],
    ["Claude Code's, just begun", [CLAUDE, { type: "queue-operation", sessionId: "s", content: ASK }, { type: "later" }], "quiet"],
    ["Codex's, just begun", [CODEX, { type: "response_item", payload: { type: "ghost_snapshot" } }], "quiet"],
    ["Copilot's, just begun", COPILOT.slice(0, 2), "quiet"],
    ["Gemini's, just begun", [GEMINI_HEADER, GEMINI[0]], "quiet"],
    ["pi's, just begun", [PI[0]], "quiet"],
    ["a sub-agent's", [{ ...GEMINI_HEADER, kind: "subagent" }, GEMINI[1]], "no transcript"],
    ["a history of prompts", [[{ sessionId: "s", messageId: 0, type: "user", message: ASK }]], "no transcript"],
    ["a server's", [{ level: "info", message: "It began." }, { type: "tick" }], "no transcript"],
  ])("%s", async (_, lines, verdict) => {
    expect(await verdictOn(jsonLines(lines))).toBe(verdict);
  });

  test("is damaged, and not something else, when its first line is no JSON", async () => {
    const entries = await entriesOf(`// Saved\n${jsonLines(COPILOT)}`);
    expect(shownIn(entries)).toEqual([...failedCommand("bash"), "line 1 is not valid JSON"]);
    const refusal = await entriesOf(`// Saved\n${JSON.stringify(OPENCODE, null, 2)}`, "a.json").catch((error) => error);
    expect([refusal.message, refusal instanceof NoTranscript]).toEqual(["it is not valid JSON at line 1", false]);
  });

  test("keeps no place, so that its later lines are judged with it", async () => {
    const { extract, transcript } = extraction({ "log.jsonl": jsonLines([CLAUDE, CLAUDE]) });
    expect((await extract()).output.result).toBe("nothing_new");
    appendFileSync(transcript, jsonLines([{ type: "input", sessionId: "s", text: ASK }]));
    expect((await extract()).errors[0].message).toContain("line 3 holds text");
  });
});

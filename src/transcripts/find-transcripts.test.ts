import { utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.js";
import { findLogs, findTranscripts } from "./find-transcripts.js";

const SESSION = "0a7e51c2-1111-4222-8333-444455556666";
const folderOf = (paths) => scratchFolder(Object.fromEntries(paths.map((path) => [path, "{}"])));
const within = (root, paths) => paths.map((path) => relative(root, path));

// biome-ignore format: one agent a line
const FOLDERS = [
  [".claude", [`projects/p/${SESSION}.jsonl`], ["history.jsonl", "CLAUDE.md", "plugins/a/README.md", "projects/p/memory/a.md", "projects/p/sessions-index.json", `projects/p/${SESSION}/tool-results/a.txt`]],
  [".codex", ["archived_sessions/a.jsonl", "sessions/2026/03/01/a.jsonl"], ["auth.json", "history.jsonl", "memories/a.md"]],
  [".gemini", ["tmp/p/chats/a.json", "tmp/p/chats/b.jsonl"], ["oauth_creds.json", "GEMINI.md", "tmp/p/logs.json"]],
  [".copilot", ["session-state/a/events.jsonl", "session-state/b.jsonl"], ["config.json", "logs/a.log", "session-state/a/plan.md"]],
  [".cursor", ["projects/p/agent-transcripts/a.txt"], ["cli-config.json", "plans/a.md", "projects/q/terminals/1.txt"]],
  [".pi", ["agent/sessions/p/a.jsonl"], ["agent/auth.json", "agent/AGENTS.md"]],
  [".local/share/opencode", ["opencode.db", "storage/session/p/ses_1.json"], ["auth.json", "log/a.log", "storage/part/m/a.json"]],
  ["repository", [".aider.chat.history.md"], [".git/HEAD", ".aider.input.history", "README.md"]],
  ["export", ["conversations.json"], ["users.json", "projects.json", "memories.json"]],
  ["projects", [`p/${SESSION}.jsonl`], ["p/memory/a.md", "p/sessions-index.json", "p/s/subagents/agent-a1.meta.json"]],
  ["chats", ["agent-log.jsonl", "memory/a.md", "projects/a.md", "sessions/a.json"], [".env.json"]],
];

test.each(FOLDERS)("only the logs in %s are found, whatever the folder is called", (home, logs, others) => {
  for (const name of [home, "copy"]) {
    const root = join(folderOf([...logs, ...others].map((path) => join(name, path))), name);
    expect(within(root, findTranscripts([root])).sort()).toEqual(logs);
    expect(within(root, findLogs([root])).sort()).toEqual(logs);
  }
});

test("only an audit looks into the agents' hidden folders", () => {
  const agents = FOLDERS.filter(([home]) => home.startsWith("."));
  const root = folderOf(agents.flatMap(([home, ...paths]) => paths.flat().map((path) => join(home, path))));
  const logs = agents.flatMap(([home, paths]) => paths.map((path) => join(home, path)));
  expect(within(root, findLogs([root])).sort()).toEqual(logs.sort());
  expect(findTranscripts([root])).toEqual([root]);
});

test("sub-agents' logs are left out of a folder", () => {
  const root = scratchFolder({
    "a.jsonl": JSON.stringify({ role: "user", content: '"kind":"subagent"' }),
    "a/subagents/b.jsonl": "{}",
    "agent-1a2b3c4d.jsonl": "{}",
    "codex.jsonl": JSON.stringify({ type: "session_meta", payload: { source: { subagent: "review" } } }),
    "gemini.jsonl": JSON.stringify({ sessionId: "s", kind: "subagent" }),
    "opencode.json": JSON.stringify({ id: "ses_2", parentID: "ses_1" }, null, 2),
  });
  expect(within(root, findTranscripts([root]))).toEqual(["a.jsonl"]);
});

test("the oldest session comes first, by what it says or else by when it changed", () => {
  const root = scratchFolder({
    "a.jsonl": JSON.stringify({ text: '"timestamp":"2020-01-01"', timestamp: "2025-05-01T00:00:00Z" }),
    "b.txt": "User: Hello.",
    "c.json": `\ufeff${JSON.stringify({ time: { created: Date.UTC(2025, 2, 1) } })}`,
    "d.md": "# aider chat started at 2025-02-01 10:00:00",
    "e.txt": "user:\n<timestamp>Wednesday, Jan 1, 2025, 9:00 AM (UTC+2)</timestamp>",
  });
  utimesSync(join(root, "b.txt"), new Date("2025-04-01"), new Date("2025-04-01"));
  expect(within(root, findTranscripts([root]))).toEqual(["e.txt", "d.md", "c.json", "b.txt", "a.jsonl"]);
});

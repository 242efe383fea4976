/** Where agents keep their logs, among settings, credentials, indexes and saved output. */

import { AIDER_HISTORY } from "./aider.js";

export interface Layout {
  /** How the folder's path ends where its agent made it. */
  home?: string;
  /** A copy under another name is known by one of these beside its logs. */
  signs: string[];
  /** The only paths in it that are read. `*` stands for any part of a name. */
  logs: string[];
}

// biome-ignore format: one layout a line
export const LAYOUTS: Layout[] = [
  { home: ".claude", logs: ["projects/*/*.jsonl", "projects/*/*/subagents"], signs: ["history.jsonl", ".credentials.json", "shell-snapshots", "statsig", "file-history", "session-env"] },
  { home: ".codex", logs: ["sessions", "archived_sessions"], signs: ["auth.json", "config.toml", "history.jsonl", "session_index.jsonl"] },
  { home: ".gemini", logs: ["tmp/*/chats"], signs: ["installation_id", "projects.json", "oauth_creds.json", "google_accounts.json"] },
  { logs: ["chats"], signs: [".project_root", "logs.json"] },
  { home: ".copilot", logs: ["session-state/*/events.jsonl", "session-state/*.jsonl"], signs: ["config.json", "session-store.db", "command-history-state.json"] },
  { logs: ["events.jsonl"], signs: ["workspace.yaml"] },
  { home: ".cursor", logs: ["projects/*/agent-transcripts"], signs: ["ide_state.json", "cli-config.json", "argv.json", "skills-cursor", "ai-tracking"] },
  { home: ".cursor/projects", logs: ["*/agent-transcripts"], signs: [] },
  { logs: ["agent-transcripts"], signs: ["terminals", "agent-tools", "mcps", "worker.log"] },
  { home: ".pi/agent", logs: ["sessions"], signs: ["auth.json", "models.json"] },
  { home: ".pi", logs: ["agent/sessions"], signs: [] },
  { home: ".local/share/opencode", logs: ["opencode*.db", "storage/session"], signs: ["auth.json", "log", "snapshot", "tool-output"] },
  { logs: ["session"], signs: ["part", "session_diff"] },
  { logs: [AIDER_HISTORY], signs: [".git"] },
  { logs: ["conversations.json", "conversations-*.json"], signs: ["user.json", "users.json", "chat.html", "memories.json"] },
];

/** Outside a known layout, these are read wherever they lie. */
export const TRANSCRIPT_NAME =
  /^(?:[^.].*\.(?:jsonl?|ndjson|md|markdown|txt|log)|opencode[\w-]*\.db|\.aider\.chat\.history\.md)$/i;

/** These never are. Saved output, such as a fetched page, may show a speaker who is no person. */
export const NO_TRANSCRIPT_NAME =
  /^(?:node_modules|tool-results|tool-outputs?|agent-tools|session-memory|sessions-index\.json|agent-.*\.meta\.json)$/;

/** A session's log, beside which Claude Code keeps a `memory` folder. */
export const SESSION_NAME = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.jsonl$/;

/** As Claude Code and Cursor name it. */
export const SUB_AGENT_PATH =
  /[\\/](?:subagents[\\/](?:workflows[\\/].+|[^\\/]+)\.(?:jsonl|txt)|agent-[\da-f]{7,}\.jsonl)$/;

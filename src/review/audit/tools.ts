/** A log does not say what its tools do, so they are known by their names. */

import { posix } from "node:path";
import { asString, without } from "../../base/json.js";
import type { OfferedTool } from "../../recovery/contract.js";
import type { CheckedCall, FailedCall } from "../../recovery/state.js";
import type { Agent } from "../../transcripts/entries.js";
import { mayEditFiles } from "./commands.js";

/** So that a call left in the text is known for one, even if its tool has not been used yet. */
const BUILT_IN: Record<Agent, string[]> = {
  "claude-code": ["Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "WebSearch", "TodoWrite"],
  codex: ["shell", "shell_command", "exec_command", "write_stdin", "apply_patch", "update_plan"],
  "gemini-cli": ["run_shell_command", "read_file", "write_file", "replace", "glob", "grep_search", "list_directory"],
  "copilot-cli": ["bash", "view", "create", "edit", "grep", "glob"],
  cursor: ["Shell", "Read", "Write", "StrReplace", "Glob", "Grep"],
  opencode: ["bash", "read", "write", "edit", "glob", "grep", "webfetch", "todowrite"],
  pi: ["bash", "read", "write", "edit"],
  aider: ["edit"],
};

const SHELL =
  /^(?:bash|powershell|sh|(?:local_|run_)?shell(?:_command|_call)?|exec(?:_command|ute_bash)?|run_(?:command|terminal_cmd)|write_(?:bash|powershell)|container\.exec|write_stdin)$/i;
const POLLS =
  /^(?:BashOutput|TaskOutput|Monitor|write_stdin|wait(?:_\w+)?|sleep|Await\w*|read_(?:bash|powershell|agent|background_output))$/;
/** The agent's notes to itself or its team, and its questions, change nothing that a person asked for. */
const OWN_AFFAIRS =
  /^(?:TodoWrite|Task(?:Create|Update|Stop)|Team(?:Create|Delete)|SendMessage|Kill(?:Shell|Bash)|(?:Enter|Exit)PlanMode|AskUserQuestion|Skill|update_plan|request_user_input|close_agent|todo(?:write|read)|write_todos|update_(?:todo|topic)|report_intent|ask_user|question|(?:activate_)?skill|task_complete|(?:enter|exit)_plan_mode|plan_(?:enter|exit)|stop_(?:bash|powershell)|CreatePlan|SwitchMode)$/;
const READS =
  /(?:^|_)(?:read|get|list|ls|glob|grep|search|find|(?:web|code)(?:fetch|search)|rg|lsp|fetch|view|show|query|lookup|describe|check|ask|resolve|navigate|snapshot|screenshot)(?:_|$)/;
const WRITES = /(?:^|_)(?:write|create|edit|update|replace|delete|remove|save|send|set|add)(?:_|$)/;
const MAX_TOOLS = 500;

function toolNamed(name: string): OfferedTool {
  const words = name
    .replace(/^mcp__.*__/, "")
    .replace(/(?<=[a-z])(?=[A-Z])|-/g, "_")
    .toLowerCase();
  const [isShell, polling] = [SHELL.test(name), POLLS.test(name)];
  const errorsAreResults = isShell || OWN_AFFAIRS.test(name);
  const readOnly = !isShell && (polling || OWN_AFFAIRS.test(name) || (READS.test(words) && !WRITES.test(words)));
  return { name, schema: { type: "object" }, readOnly, polling, errorsAreResults, validate: () => [] };
}

/** The tools that one log has shown so far. */
export class KnownTools {
  all: readonly OfferedTool[] = [];

  meet(name: string): void {
    if (!this.all.some((tool) => tool.name === name)) this.all = [...this.all.slice(1 - MAX_TOOLS), toolNamed(name)];
  }

  meetThoseOf(agent: Agent | undefined): void {
    for (const name of agent ? BUILT_IN[agent] : []) this.meet(name);
  }
}

/** A looping agent rewords what it says of a command, which makes it no new command. */
export const withoutRemarks = (call: CheckedCall): CheckedCall =>
  SHELL.test(call.name) ? { ...call, arguments: without(call.arguments, "description", "justification") } : call;

const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm;

/**
 * The file that a write is for, by its name alone, since an agent spells one path in several ways. A patch or a
 * command that can edit, and names the file of a failed write is taken for the next try at it.
 */
export function targetOf(call: CheckedCall, failed: readonly FailedCall[]): string | undefined {
  if (call.readOnly) return undefined;
  const { file_path, filePath, notebook_path, path, input, patchText } = call.arguments;
  if (call.errorsAreResults) {
    const command = failed.length && mayEditFiles(call) ? JSON.stringify(call.arguments) : "";
    return failed.find(({ target }) => target && command.includes(target))?.target;
  }
  const patched = [...(asString(input ?? patchText) ?? "").matchAll(PATCHED_FILE)].map(([, file]) => file);
  const names = [file_path, filePath, notebook_path, path, ...patched].flatMap((file) =>
    typeof file === "string" ? posix.basename(file.trim().replaceAll("\\", "/")) : [],
  );
  return names.find((name) => failed.some(({ target }) => target === name)) ?? names[0];
}

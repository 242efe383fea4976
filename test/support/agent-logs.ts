/** Lines as Claude Code and Codex write them. `logOf` gives each its time and its ids. */
import { jsonLines } from "./memory.js";

const USAGE = { input_tokens: 100, cache_read_input_tokens: 900, output_tokens: 50 };
const line = (type, content, rest = {}, about = {}) => ({
  type,
  sessionId: "s",
  message: { role: type, content, ...about },
  ...rest,
});
const reply = (block, about = {}) =>
  line("assistant", [block], {}, { model: "claude-sonnet-4-5", usage: USAGE, ...about });

export const claude = {
  user: (text, rest = {}) => [line("user", text, rest)],
  says: (text, about = {}) => [reply({ type: "text", text }, about)],
  calls: (name, input, content, is_error = false) => [
    reply({ type: "thinking", thinking: "Hidden." }),
    reply({ type: "tool_use", id: "toolu", name, input }),
    line("user", [{ type: "tool_result", tool_use_id: "toolu", content, is_error }]),
  ],
  fails: (text) => [line("assistant", [{ type: "text", text }], { isApiErrorMessage: true }, { model: "<synthetic>" })],
  queued: (prompt, commandMode = "prompt") => [
    { type: "attachment", sessionId: "s", attachment: { type: "queued_command", prompt, commandMode } },
  ],
};

const item = (payload) => ({ type: "response_item", payload });

export const codex = {
  start: () => [
    { type: "session_meta", payload: { id: "s" } },
    { type: "turn_context", payload: { model: "gpt-5" } },
  ],
  user: (text) => [item({ type: "message", role: "user", content: [{ type: "input_text", text }] })],
  says: (text, phase = "final_answer") => [
    item({ type: "message", role: "assistant", phase, content: [{ type: "output_text", text }] }),
  ],
  runs: (cmd, code, output, chunk = "a1") => [
    item({ type: "function_call", name: "exec_command", call_id: "c", arguments: JSON.stringify({ cmd }) }),
    item({
      type: "function_call_output",
      call_id: "c",
      output: `Chunk ID: ${chunk}\nWall time: 0.1 seconds\nProcess exited with code ${code}\nOutput:\n${output}`,
    }),
  ],
  patches: (file, output) => [
    item({
      type: "custom_tool_call",
      name: "apply_patch",
      call_id: "p",
      input: `*** Begin Patch\n*** Update File: ${file}\n*** End Patch`,
    }),
    item({ type: "custom_tool_call_output", call_id: "p", output }),
  ],
  event: (type, rest = {}) => [{ type: "event_msg", payload: { type, ...rest } }],
};

/** The lines of a group are one reply and its results. The lines are a second apart. */
export function logOf(groups, from = Date.UTC(2026, 2, 1)) {
  const lines = groups.flatMap((group, at) =>
    group.map((record) =>
      record.type === "assistant" ? { ...record, message: { id: `msg_${at}`, ...record.message } } : record,
    ),
  );
  return jsonLines(lines.map((record, at) => ({ ...record, timestamp: new Date(from + at * 1000).toISOString() })));
}

/** What the start of a file tells, without reading the rest. */

import { closeSync, openSync, readSync, statSync } from "node:fs";
import { parseJson } from "../base/json.js";
import { textIn } from "../base/text-file.js";
import { AIDER_START } from "./aider.js";
import { cursorTime } from "./cursor.js";
import { timeIn } from "./messages.js";

const HEAD_BYTES = 64 * 1024;
/** A key inside a message's text has escaped quotes, and is not matched. */
const START =
  /"(?:timestamp|start_?time|started_?at|created(?:_?at)?|create_time)"\s*:\s*("[^"\\]{8,40}"|\d{9,}[\d.]*)/i;
/** The first record of Codex's, Gemini CLI's and opencode's. */
const SUB_AGENT = /^[^\n]*(?:"source":\s?\{\s?"subagent"|"kind":\s?"subagent")|"parentID":\s?"ses_/;

export interface FileHead {
  /** When the session began or, if it does not say, when the file last changed. */
  startedAt: number;
  isSubAgents: boolean;
}

export function headOf(path: string): FileHead {
  try {
    const stats = statSync(path);
    const head = stats.isFile() ? textAtStart(path) : "";
    const stated = timeIn(parseJson(START.exec(head)?.[1] ?? "")) ?? AIDER_START.exec(head)?.[1] ?? cursorTime(head);
    return { startedAt: Date.parse(stated ?? "") || stats.mtimeMs, isSubAgents: SUB_AGENT.test(head) };
  } catch {
    // It is listed all the same, so that reading it fails and names the cause.
    return { startedAt: 0, isSubAgents: false };
  }
}

function textAtStart(path: string): string {
  const [file, buffer] = [openSync(path, "r"), Buffer.allocUnsafe(HEAD_BYTES)];
  try {
    return textIn(buffer.subarray(0, readSync(file, buffer)), { isCut: true }) ?? "";
  } finally {
    closeSync(file);
  }
}

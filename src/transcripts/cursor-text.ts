/** Cursor's two forms of text: the `.txt` transcript, and the Markdown that it exports. */

import { type JsonObject, setOwn } from "../base/json.js";
import { callOf, openingTurn } from "./agent-parts.js";
import { cursorTime, queryIn, turnEnded } from "./cursor.js";
import type { LogLine, Utterance } from "./entries.js";
import { said } from "./messages.js";

/** What is said from the line `at` on, which counts from 0. */
export interface Passage extends LogLine {
  at: number;
}

const MARKER = /^(?=\[(?:Tool call|Tool result|Thinking)\])/m;
const ARGUMENT = /^ {2}([\w-]+): /m;
const TURN_ENDED = /^Turn ended: (success|error|aborted)[.:] ?(.*)$/;

/** Nothing when the text is not Cursor's. */
export const cursorPassages = (lines: string[]): Passage[] | undefined => readTranscript(lines) ?? readExport(lines);

function sections(lines: string[], isLabel: (line: string, at: number) => boolean) {
  const starts = lines.flatMap((line, at) => (isLabel(line.trimEnd(), at) ? at : []));
  return starts.map((at, turn) => ({
    at,
    isUsers: /user/i.test(lines[at] ?? ""),
    text: lines.slice(at + 1, starts[turn + 1]).join("\n"),
  }));
}

function readTranscript(lines: string[]): Passage[] | undefined {
  const hasQueries = lines.some((line) => line.startsWith("<user_query>"));
  const hasCalls = lines.some((line) => line.startsWith("[Tool call] "));
  if (!/^user:\s*$/i.test(lines[0] ?? "") || !(hasQueries || hasCalls)) return undefined;
  const [, status, error] = TURN_ENDED.exec(lines.at(-1) ?? "") ?? [];
  const isLabel = (line: string, at: number) => /^(?:user|assistant):$/i.test(line) && !lines[at - 1]?.trim();
  const passages = sections(status ? lines.slice(0, -1) : lines, isLabel).map(({ at, isUsers, text }): Passage => {
    if (!isUsers) return { at, parts: openingTurn(text.split(MARKER).flatMap(readPiece)) };
    return { at, parts: openingTurn(said("user", hasQueries ? (queryIn(text) ?? "") : text)), time: cursorTime(text) };
  });
  return status ? [...passages, { at: lines.length, parts: [], ...turnEnded(status, error) }] : passages;
}

/** Nothing marks the end of the reasoning, so only its first line can be told from the reply. */
function readPiece(piece: string): Utterance[] {
  const [heading = "", kind, name] = /^\[(Tool call|Tool result|Thinking)\] ?(.*)/.exec(piece) ?? [];
  const rest = piece.slice(heading.length);
  if (kind === "Tool result") return said("tool", rest);
  if (kind !== "Tool call") return said("assistant", rest);
  const [, ...pairs] = rest.split(ARGUMENT);
  const input: JsonObject = {};
  for (let at = 0; at < pairs.length; at += 2) {
    // A line of a long value may look like an argument, and must not take the place of a real one.
    const key = Object.hasOwn(input, pairs[at] ?? "") ? `${pairs[at]} ${at}` : (pairs[at] ?? "");
    setOwn(input, key, pairs[at + 1]?.trimEnd() ?? "");
  }
  return callOf(undefined, name?.trim(), input);
}

function readExport(lines: string[]): Passage[] | undefined {
  const names = new Set(lines.map((line) => /^\*\*(user|cursor|assistant)\*\*\s*$/i.exec(line)?.[1]?.toLowerCase()));
  if (!names.has("user") || !names.has("cursor") || names.has("assistant")) return undefined;
  const isName = (line: string) => /^\*\*(?:user|cursor)\*\*\s*$/i.test(line);
  const isRuled = (at: number) => lines.slice(Math.max(0, at - 4), at).some((line) => line.trim() === "---");
  // Where rules divide the messages, a name without one is part of a message.
  const hasRules = lines.some((line, at) => isName(line) && isRuled(at));
  const first = lines.findIndex(isName);
  return sections(lines, (line, at) => isName(line) && (!hasRules || at === first || isRuled(at))).map(
    ({ at, isUsers, text }) => ({
      at,
      parts: openingTurn(said(isUsers ? "user" : "assistant", text.trimEnd().replace(/\n---$/, ""))),
    }),
  );
}

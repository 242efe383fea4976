import { open, readdir, stat } from "node:fs/promises";
import { messageOf } from "../base/errors.js";
import { isObject, isTooDeep, type Json, parseJson } from "../base/json.js";
import { NOT_TEXT, textIn } from "../base/text-file.js";
import type { LogRecord } from "./agent-parts.js";
import type { TranscriptEntry, TranscriptPlace } from "./entries.js";
import { isGeminiPromptHistory } from "./gemini.js";
import { type Line, START, TextFile } from "./lines.js";
import { NoTranscript } from "./no-transcript.js";
import { readDatabase } from "./opencode-store.js";
import { readJson, readStrange } from "./records.js";
import { readTextChat } from "./text-chat.js";
import { holdsMessages, notUnderstood, Silence } from "./unread.js";
import { type LogReader, wholeLogReader } from "./whole-logs.js";

const MAX_LOG_BYTES = 4 * 1024 ** 3;
const MAX_DOCUMENT_BYTES = 256 * 1024 ** 2;
const SQLITE = "SQLite format 3\0";
const HEAD_BYTES = 64 * 1024;
const NO_TRANSCRIPTS = "it is a folder, where a transcript or a folder that holds one was due";
/** A log that shows no line of a known format among this many is something else. */
const MAX_STRANGE_LINES = 200;

export { NoTranscript };

const LOOKS_LIKE_ONE =
  /"(?:role|mapping|sessionId|session_meta|chat_messages|user\.message)"|^\W{0,4}(?:user|human)\W{0,2}:|^\*\*user\*\*|^# aider chat /im;

/** An agent's folder also holds pictures and the cut output of commands, which are no damaged transcripts. */
const unreadable = (head: string, message: string, options?: ErrorOptions): Error =>
  LOOKS_LIKE_ONE.test(head) ? new Error(message, options) : new NoTranscript(message, options);

const UNKNOWN_FORMAT =
  "its format is unknown. Known: OpenAI, Anthropic or AI SDK messages; a log of Claude Code, Codex, Gemini CLI, Copilot CLI, " +
  'Cursor, opencode, pi or aider; a ChatGPT or Claude.ai export; an unloop run; or text with speakers such as "User:"';

const looksLikeOne = (value: Json | undefined): boolean =>
  value !== undefined && !isTooDeep(value) && holdsMessages(value) && !isGeminiPromptHistory(value);

const FILE_PROBLEMS: Record<string, string> = { ENOENT: "there is no such file", EACCES: "permission is denied" };

/** Why a transcript could not be read, in plain words. */
export const whyUnreadable = (error: unknown): string =>
  FILE_PROBLEMS[(error as NodeJS.ErrnoException)?.code ?? ""] ?? messageOf(error);

/** Opens a transcript for `use`, or throws the reason that it cannot be one. */
export async function* withTextFile<Item>(
  path: string,
  use: (file: TextFile) => AsyncIterable<Item>,
): AsyncGenerator<Item> {
  // Opening a pipe would wait for a writer.
  const stats = await stat(path);
  if (stats.isDirectory()) await readdir(path);
  if (!stats.isFile()) throw new NoTranscript(stats.isDirectory() ? NO_TRANSCRIPTS : "it is not a regular file");
  const handle = await open(path);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    if (buffer.indexOf("PK\x03\x04") === 0) throw new Error("it is a zip archive: unpack it first");
    if (stats.size > MAX_LOG_BYTES && buffer.indexOf(SQLITE) !== 0)
      throw new Error("it is larger than the limit of 4 GiB");
    yield* use(new TextFile(handle, stats.size, buffer.subarray(0, bytesRead)));
  } finally {
    await handle.close();
  }
}

/** The entries of a file, from `place` if it is a log that has been read that far. */
export async function* readFile(
  file: TextFile,
  path: string,
  place?: TranscriptPlace,
): AsyncGenerator<TranscriptEntry> {
  if ((await file.bytes(0, SQLITE.length)).toString("latin1") === SQLITE) return yield* readDatabase(path);
  const first = await firstLines(file);
  const values = first.map(({ text }) => parseJson(text ?? ""));
  // An earlier release may have kept a place in such a log, of which it had understood nothing.
  const reader = wholeLogReader(values[0] ?? (opensDocument(first[0]) ? undefined : values[1]));
  if (reader && !(first.length > 1 && isWholeSession(values[0]))) return yield* readWholeLog(file, reader, path);
  if (place || isLog(first, values, path)) return yield* readLog(file, place);
  if (file.size > MAX_DOCUMENT_BYTES) throw new Error("it is larger than the limit of 256 MiB, and is not JSON Lines");
  const bytes = await file.bytes(0, file.size);
  const whole = textIn(bytes);
  if (whole === undefined) throw unreadable(bytes.toString("latin1", 0, HEAD_BYTES), `it ${NOT_TEXT}`);
  const text = withoutFence(whole.trim());
  if (!text) throw new NoTranscript("it is empty");
  if (!/^(?:\{|\[\s*(?:[[{"\]]|$))/.test(text)) {
    const chat = readTextChat(text, path);
    if (!chat && /\.(?:jsonl?|ndjson)$/i.test(path))
      throw unreadable(text.slice(0, HEAD_BYTES), "it is not valid JSON at line 1");
    return yield* checkedEntries(chat);
  }
  const value = parseDocument(text);
  yield* checkedEntries(readJson(value, undefined, path), value);
}

/** A file may hold one on each line. */
const isWholeSession = (value: Json | undefined): boolean => isObject(value) && value.messages !== undefined;

function withoutFence(text: string): string {
  const [opening] = /^```(?:json)?\n(?=\s*[[{])/i.exec(text) ?? [];
  return opening && text.endsWith("\n```") ? text.slice(opening.length, -3).trim() : text;
}

/**
 * A document is complete, so one with nothing to read is a mistake and no quiet zero, unless it is an agent's session
 * that has only begun. `source` is the JSON that the entries were read from.
 */
export function checkedEntries(entries: TranscriptEntry[] | undefined, source?: Json): TranscriptEntry[] {
  if (!entries) throw new (looksLikeOne(source) ? Error : NoTranscript)(UNKNOWN_FORMAT);
  const checked = withSilenceChecked(entries);
  const says = (entry: TranscriptEntry) =>
    entry.type === "problem" ||
    (entry.type === "conversation" && entry.agent !== undefined) ||
    (entry.type === "message" && entry.parts.some(({ text }) => text));
  if (!checked.some(says)) throw new NoTranscript("it holds no messages");
  return checked;
}

function withSilenceChecked(entries: TranscriptEntry[]): TranscriptEntry[] {
  const silence = new Silence();
  for (const entry of entries) silence.hear(entry);
  return [...entries, ...silence.problems()];
}

function parseDocument(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (cause) {
    // The parser's message may quote the file, which is not yet free of secrets.
    const position = /position (\d+)/.exec(messageOf(cause))?.[1];
    const where = position ? ` at line ${text.slice(0, Number(position)).split("\n").length}` : "";
    throw unreadable(text.slice(0, HEAD_BYTES), `it is not valid JSON${where}`, { cause });
  }
}

async function firstLines(file: TextFile): Promise<Line[]> {
  const first: Line[] = [];
  for await (const line of file.lines(START)) if (line.text !== "" && first.push(line) === 2) break;
  return first;
}

/** Content decides. The name counts only for a log that has no whole line yet. */
function isLog(first: Line[], [one, two]: (Json | undefined)[], path: string): boolean {
  if (first.length < 2 && one === undefined) return first.every(isHalfWritten) && /\.(?:jsonl|ndjson)$/i.test(path);
  if (typeof one === "object" && one) return first.length > 1 || isLogLine(readJson(one, undefined, path));
  // The first line of a log may be damaged, as any other may.
  return two !== undefined && readJson(two) !== undefined && !opensDocument(first[0]);
}

const opensDocument = (line: Line | undefined): boolean => /^\[|^```(?:json)?$|[[{:]$/.test(line?.text ?? "");

const isLogLine = (entries: TranscriptEntry[] | undefined): boolean =>
  entries !== undefined && entries[0]?.type !== "conversation";

async function* readWholeLog(file: TextFile, read: LogReader, path: string): AsyncGenerator<TranscriptEntry> {
  if (file.size > MAX_DOCUMENT_BYTES)
    throw new Error("it is larger than the limit of 256 MiB for a log that has to be read whole");
  const records: LogRecord[] = [];
  const damage: TranscriptEntry[] = [];
  for await (const line of file.lines(START)) {
    if (line.text === "") continue;
    const [value, where] = [parseJson(line.text ?? ""), `line ${line.number}`];
    if (isObject(value) && !isTooDeep(value)) records.push({ value, where, line: line.number });
    else if (value !== undefined) damage.push(notUnderstood(where));
    else damage.push(isHalfWritten(line) ? { type: "half_written_line" } : damaged(line));
  }
  yield* withSilenceChecked([...read(records, path), ...damage]);
}

async function* readLog(file: TextFile, place: TranscriptPlace | undefined): AsyncGenerator<TranscriptEntry> {
  // Until a line of a known format shows that this is a transcript, the others are held back.
  let strange: TranscriptEntry[][] | undefined = place ? undefined : [];
  let hasMessages = false;
  // No place is given before somebody speaks, so a log that is resumed has been understood.
  const silence = place ? undefined : new Silence();
  for await (const line of file.lines(place ?? START)) {
    const { text, number, next } = line;
    if (text === "") continue;
    const [value, where] = [parseJson(text ?? ""), `line ${number}`];
    if (value === undefined && isHalfWritten(line)) {
      yield { type: "half_written_line" };
      break;
    }
    const known = value === undefined ? undefined : readJson(value, where);
    const entries =
      known ?? (value === undefined ? [damaged(line)] : readStrange(isTooDeep(value) ? null : value, where));
    for (const entry of entries) silence?.hear(entry);
    if (strange && !known) {
      hasMessages ||= looksLikeOne(value);
      if (strange.push(entries) > MAX_STRANGE_LINES) break;
      continue;
    }
    yield* [...(strange?.flat() ?? []), ...entries];
    if (!silence || silence.isBroken) yield { type: "place", ...next };
    strange = undefined;
  }
  if (strange?.length) throw new (hasMessages ? Error : NoTranscript)(UNKNOWN_FORMAT);
  yield* silence?.problems() ?? [];
}

const isHalfWritten = ({ text = "", isEnded }: Line): boolean => !isEnded && /^[[{]/.test(text);

const damaged = ({ number, problem = "is not valid JSON" }: Line): TranscriptEntry => ({
  type: "problem",
  message: `line ${number} ${problem}`,
});

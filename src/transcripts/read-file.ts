import { open, readdir, stat } from "node:fs/promises";
import { messageOf } from "../base/errors.js";
import { type Json, parseJson } from "../base/json.js";
import { NOT_TEXT, textIn } from "../base/text-file.js";
import type { TranscriptEntry, TranscriptPlace } from "./entries.js";
import { type Line, START, TextFile } from "./lines.js";
import { isBookkeeping, readJson } from "./records.js";
import { readTextChat } from "./text-chat.js";

const MAX_LOG_BYTES = 4 * 1024 ** 3;
const MAX_DOCUMENT_BYTES = 256 * 1024 ** 2;
const HEAD_BYTES = 64 * 1024;
const NO_TRANSCRIPTS = "it is a folder, where a transcript or a folder that holds one was due";
/** A log that shows no line of a known format among this many is something else. */
const MAX_STRANGE_LINES = 200;

/** The file is something else, as opposed to a transcript that is damaged. */
export class NoTranscript extends Error {}

const LOOKS_LIKE_ONE = /"(?:role|mapping|sessionId|session_meta)"|^\W{0,4}(?:user|human)\W{0,2}:/im;

/** An agent's folder also holds pictures and the cut output of commands, which are no damaged transcripts. */
const unreadable = (head: string, message: string, options?: ErrorOptions): Error =>
  LOOKS_LIKE_ONE.test(head) ? new Error(message, options) : new NoTranscript(message, options);

const unknownFormat = (): Error =>
  new NoTranscript(
    "its format is unknown. Known: OpenAI or Anthropic messages, a Claude Code log, a Codex rollout, a ChatGPT export, " +
      'an unloop run, or text with speakers such as "User:"',
  );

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
  if (stats.size > MAX_LOG_BYTES) throw new Error("it is larger than the limit of 4 GiB");
  const handle = await open(path);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    if (buffer.indexOf("PK\x03\x04") === 0) throw new Error("it is a zip archive: unpack it first");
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
  if (place || (await isLog(file, path))) return yield* readLog(file, place);
  if (file.size > MAX_DOCUMENT_BYTES) throw new Error("it is larger than the limit of 256 MiB, and is not JSON Lines");
  const bytes = await file.bytes(0, file.size);
  const whole = textIn(bytes);
  if (whole === undefined) throw unreadable(bytes.toString("latin1", 0, HEAD_BYTES), `it ${NOT_TEXT}`);
  const text = withoutFence(whole.trim());
  if (!text) throw new NoTranscript("it is empty");
  yield* checkedEntries(/^(?:\{|\[\s*(?:[[{"\]]|$))/.test(text) ? readJson(parseDocument(text)) : readTextChat(text));
}

function withoutFence(text: string): string {
  const [opening] = /^```(?:json)?\n(?=\s*[[{])/i.exec(text) ?? [];
  return opening && text.endsWith("\n```") ? text.slice(opening.length, -3).trim() : text;
}

/** A document is complete, so one with nothing to read is a mistake and no quiet zero. */
export function checkedEntries(entries: TranscriptEntry[] | undefined): TranscriptEntry[] {
  if (!entries) throw unknownFormat();
  const says = (entry: TranscriptEntry) =>
    entry.type === "problem" || (entry.type === "message" && entry.parts.some(({ text }) => text));
  if (!entries.some(says)) throw new NoTranscript("it holds no messages");
  return entries;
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

/** Content decides. The name counts only for a log that has no whole line yet. */
async function isLog(file: TextFile, path: string): Promise<boolean> {
  const first: Line[] = [];
  for await (const line of file.lines(START)) if (line.text !== "" && first.push(line) === 2) break;
  const [one, two] = first.map(({ text }) => parseJson(text ?? ""));
  if (first.length < 2 && one === undefined) return first.every(isHalfWritten) && /\.(?:jsonl|ndjson)$/i.test(path);
  if (typeof one === "object" && one) return first.length > 1 || readJson(one)?.[0]?.type !== "conversation";
  // The first line of a log may be damaged, as any other may.
  return two !== undefined && readJson(two) !== undefined && !/^\[|^```(?:json)?$|[[{:]$/.test(first[0]?.text ?? "");
}

async function* readLog(file: TextFile, place: TranscriptPlace | undefined): AsyncGenerator<TranscriptEntry> {
  // Until a line of a known format shows that this is a transcript, the others are held back.
  let strange: TranscriptEntry[][] | undefined = place ? undefined : [];
  for await (const line of file.lines(place ?? START)) {
    const { text, number, next } = line;
    if (text === "") continue;
    const value = parseJson(text ?? "");
    if (value === undefined && isHalfWritten(line)) {
      yield { type: "half_written_line" };
      break;
    }
    const known = value === undefined ? undefined : readJson(value, `line ${number}`);
    const entries =
      known ??
      (isBookkeeping(value) ? [] : [{ type: "problem", message: `line ${number} ${problemWith(line, value)}` }]);
    if (strange && !known) {
      if (strange.push(entries) > MAX_STRANGE_LINES) break;
      continue;
    }
    yield* [...(strange?.flat() ?? []), ...entries, { type: "place" as const, ...next }];
    strange = undefined;
  }
  if (strange?.length) throw unknownFormat();
}

const isHalfWritten = ({ text = "", isEnded }: Line): boolean => !isEnded && /^[[{]/.test(text);

const problemWith = ({ problem }: Line, value: Json | undefined): string =>
  problem ?? (value === undefined ? "is not valid JSON" : "is not a message");

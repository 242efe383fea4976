import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { LineCounter, parseDocument } from "yaml";
import { asArray, asObject, asString, type Json, type JsonObject } from "../../base/json.js";
import { plainLine } from "../../base/plain-text.js";
import { decodeText } from "../../base/text-file.js";

export const KINDS = ["profile", "preference", "entity", "event", "lesson"] as const;
export type Kind = (typeof KINDS)[number];

export interface Citation {
  transcript: string;
  /** Which one, in a file that holds several. */
  conversation?: string;
  messages: number[];
}

export interface Memory {
  /** Its path in the folder, without the extension. */
  id: string;
  path: string;
  kind: Kind;
  title: string;
  body: string;
  /** The folder, name or URL of the project that it belongs to. A memory without one is global. */
  project?: string;
  /** When its latest source was said, as an ISO date or time. */
  said?: string;
  sources: Citation[];
  /** Of the file's bytes. */
  hash: string;
}

export const FORMAT = 1;
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_SLUG = 60;

export const kindNamed = (name: string): Kind | undefined => KINDS.find((kind) => kind === name.trim().toLowerCase());
export const idOf = (path: string): string => path.replace(/\.md$/i, "");
export const hashOf = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

/** Only letters and digits of a title reach the path, so no title can name another folder or a hidden file. */
export function idFor(kind: Kind, title: string): string {
  const words = title
    .normalize("NFKC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu);
  const slug = [...(words?.join("-") ?? "untitled")].slice(0, MAX_SLUG).join("").replace(/-$/, "");
  const isWindowsDevice = /^(?:con|prn|aux|nul|(?:com|lpt)\d)$/.test(slug);
  return `${kind}/${slug}${isWindowsDevice ? `-${kind}` : ""}`;
}

/** The bytes of a memory's file, or null when there is none. */
export function readBytes(root: string, path: string): Buffer | null {
  const stats = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stats) return null;
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > MAX_FILE_BYTES) throw new Error("it is larger than the limit of 1 MiB");
  return readFileSync(join(root, path));
}

export function split(bytes: Uint8Array): { frontMatter: string; body: string } {
  const text = decodeText(bytes).trim();
  if (!text) throw new Error("it is empty");
  const [opening] = /^---[ \t]*(?=\n)/.exec(text) ?? [];
  if (!opening) return { frontMatter: "", body: text };
  const closing = /\n---[ \t]*(?:\n|$)/.exec(text);
  if (!closing) throw new Error("its front matter has no closing ---");
  const body = text.slice(closing.index + closing[0].length).trim();
  return { frontMatter: text.slice(opening.length, closing.index), body };
}

/** Every value is read as text, so that a title such as `1.10` or `no` stays as it was typed. */
function fieldsOf(frontMatter: string): JsonObject {
  const lineCounter = new LineCounter();
  const document = parseDocument(frontMatter, { schema: "failsafe", lineCounter, prettyErrors: false });
  const [broken] = document.errors;
  if (broken) throw new Error(`line ${lineCounter.linePos(broken.pos[0]).line}: ${broken.message}`);
  const fields = asObject(document.toJS() ?? {});
  if (!fields) throw new Error("its front matter is not a list of keys and values");
  return withLowerCaseKeys(fields);
}

const withLowerCaseKeys = (fields: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [key.toLowerCase(), value]));

function citationsIn(sources: Json | undefined): Citation[] {
  return asArray(sources).flatMap((source) => {
    const { transcript, conversation, messages } = withLowerCaseKeys(asObject(source) ?? { transcript: source });
    if (typeof transcript !== "string") return [];
    const numbers = asArray(messages).map(Number).filter(Number.isInteger);
    return { transcript, ...(typeof conversation === "string" && { conversation }), messages: numbers };
  });
}

export const hasConflictMarks = (body: string): boolean =>
  body.split("```").some((text, at) => at % 2 === 0 && /^<{7} /m.test(text) && /^>{7} /m.test(text));

/** A file that a person wrote needs no front matter: its folder is its kind, and its heading or name is its title. */
export function parseMemory(path: string, bytes: Uint8Array): Memory {
  const { frontMatter, body } = split(bytes);
  if (hasConflictMarks(frontMatter) || hasConflictMarks(body)) throw new Error("it has a git conflict in it");
  const fields = fieldsOf(frontMatter);
  if (Number(fields.format) > FORMAT) throw new Error(`it has format ${fields.format}, and needs a newer unloop`);
  const named = asString(fields.kind) || (path.split("/")[0] ?? "");
  const kind = kindNamed(named);
  if (!kind) throw new Error(`its kind "${plainLine(named)}" is none of ${KINDS.join(", ")}`);
  const id = idOf(path);
  const title = plainLine(asString(fields.title) || (/^#+ (.+)/.exec(body)?.[1] ?? basename(id)));
  const [project, said] = [fields.project, fields.said].map((value) => plainLine(asString(value) ?? ""));
  const setting = { ...(project && kind !== "profile" && { project }), ...(said && { said }) };
  return { id, path, kind, title, body, ...setting, sources: citationsIn(fields.sources), hash: hashOf(bytes) };
}

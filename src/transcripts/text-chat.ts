import { isDeepStrictEqual } from "node:util";
import { plainText } from "../base/plain-text.js";
import { injected } from "./agent-parts.js";
import { readAider } from "./aider.js";
import { cursorProject } from "./cursor.js";
import { cursorPassages, type Passage } from "./cursor-text.js";
import { message, type TranscriptEntry } from "./entries.js";
import { added, said } from "./messages.js";

const ROLES: [role: string, names: RegExp][] = [
  ["user", /^(?:user|human|you|me|customer|用户|用戶|我|ユーザー?)$/i],
  ["assistant", /^(?:assistant|ai|bot|agent|model|claude|chatgpt|gemini|copilot|codex|助手|助理|アシスタント)$/i],
  ["system", /^(?:system|developer|系统|システム)$/i],
];

const TIME = /(?:\[(?<time>[^\]]{0,20}\d[^\]]{0,20})\] ?)?/u.source;
const NAME = /(?<name>\p{L}[\p{L}\p{N}_.'-]{0,24}(?: \p{L}[\p{L}.'-]{0,24})??)(?: said)?/u.source;
const ASIDE = /(?: \([^)]{1,40}\))?/u.source;
/** `User: text`, with any of a bullet, a time and bold marks. */
const INLINE = new RegExp(
  `^ {0,3}(?:[-*] |#{1,6} )?${TIME}[*_]{0,2}${NAME}${ASIDE}[*_]{0,2} ?[:：](?!//)(?:\\*\\*|__)?`,
  "u",
);
/** `## User`, `**User**` or `[User]` on a line of its own. */
const HEADING = new RegExp(`^(?:#{1,6} [^\\p{L}\\p{N}]{0,6}|\\*\\*|\\[)${NAME}${ASIDE}[*\\]]{0,2} *$`, "u");
/** Longer text before the first speaker is no title, and is read as a message. */
const MAX_TITLE = 300;
const START = { type: "conversation", hidesCalls: true } as const;

interface Label {
  at: number;
  name: string;
  role: string | undefined;
  rest: string;
  time: string | undefined;
}

function labelsIn(lines: string[], takesAnyHeading = false): Label[] {
  const labels: Label[] = [];
  let isFenced = false;
  for (const [at, line] of lines.entries()) {
    if (/^\s*(?:```|~~~)[^`]*$/.test(line)) isFenced = !isFenced;
    const inline = isFenced ? null : INLINE.exec(line);
    const found = inline ?? (isFenced ? null : HEADING.exec(line));
    const name = found?.groups?.name;
    if (!found || !name) continue;
    const role = ROLES.find(([, names]) => names.test(name))?.[0];
    if (!role && ((!inline && !takesAnyHeading) || /^\p{Ll}/u.test(name))) continue;
    const rest = line.slice(found[0].length);
    // A block of code may open on its speaker's line.
    if (/^\s*```[^`]*$/.test(rest)) isFenced = true;
    labels.push({ at, name, role, rest, time: found.groups?.time });
  }
  return labels;
}

/** `Note:` looks like a speaker, so a name counts only where the roles do not suffice, and if it takes turns. */
function speakersAmong(labels: Label[]): Label[] {
  const roles = new Set(labels.map(({ role }) => role));
  if (roles.has("user") && roles.has("assistant")) return labels.filter(({ role }) => role);
  const counts = new Map<string, number>();
  for (const { name } of labels) counts.set(name, (counts.get(name) ?? 0) + 1);
  const recurs = ({ name }: Label) => (counts.get(name) ?? 0) > 1;
  if (roles.has("user") || roles.has("assistant")) {
    const first = labels.findIndex(({ role }) => role === "user" || role === "assistant");
    const partner = labels[first + (roles.has("user") ? 1 : -1)];
    return labels.filter((label) => label.role || recurs(label) || label === partner);
  }
  const speakers = labels.filter((label, at) => recurs(label) || labels[at - 1]?.name === labels[at + 1]?.name);
  return new Set(speakers.map(({ name }) => name)).size > 1 ? speakers : [];
}

const TOOL_NAME = /^(?:tool|function|observation)(?: (?:result|output|response|call))?$/i;

/**
 * Labels inside a user's message at which somebody else goes on: a tool, or in a chat with no assistant, a heading that
 * takes turns with the user's.
 */
function othersIn(lines: string[], speakers: Label[]): Label[] {
  const hasPartner = speakers.some(({ role }) => role !== "user" && role !== "system");
  const isHeaded = (at: number) => HEADING.test(lines[at] ?? "");
  const labels = labelsIn(lines, true).filter(({ role }) => !role);
  const partner =
    !hasPartner &&
    isHeaded(speakers[0]?.at ?? 0) &&
    labels.find(({ at }) => at > (speakers[0]?.at ?? 0) && isHeaded(at));
  return labels.flatMap((label) => {
    if (TOOL_NAME.test(label.name)) return { ...label, role: "tool" };
    return partner && label.name === partner.name && isHeaded(label.at) ? { ...label, role: "assistant" } : [];
  });
}

/** `System: Ubuntu` after the user's label may be the user's own line, so it is shown, though as nobody's. */
function withNotes(speakers: Label[]): Label[] {
  let followsUser = false;
  return speakers.map((label) => {
    if (label.role !== "system") followsUser = label.role === "user";
    return followsUser && label.role === "system" ? { ...label, role: "note" } : label;
  });
}

/** A chat in plain text or Markdown. Undefined when nobody speaks in it. */
export function readTextChat(text: string, path?: string): TranscriptEntry[] | undefined {
  const lines = plainText(text).replaceAll("\u00a0", " ").split("\n");
  const sessions = readAider(lines, path);
  if (sessions) return sessions;
  const speakers = speakersAmong(labelsIn(lines));
  if (!speakers.length) return undefined;
  const opening = lines.slice(0, speakers[0]?.at).join("\n").trim();
  const passagesOf = (labels: Label[]) =>
    labels.map(({ at, name, role, rest, time }, turn) => {
      const words = [rest, ...lines.slice(at + 1, labels[turn + 1]?.at)].map((line) => line.trimEnd()).join("\n");
      const parts = said(role ?? name, words.trimEnd().replace(/\n(?:---|\*\*\*)$/, ""));
      return { at, parts: parts.map((part) => ({ ...part, ...(time && { time }) })) };
    });
  const messages = passagesOf(speakers);
  const isTitle = opening.length <= MAX_TITLE;
  const start = { ...START, about: (isTitle && opening) || undefined };
  const note = isTitle ? [] : [message(said("note", opening))];
  const passages = cursorPassages(lines);
  if (!passages) {
    const taken = new Set(speakers.map(({ at }) => at));
    const others = othersIn(lines, speakers).filter(({ at }) => at > (speakers[0]?.at ?? 0) && !taken.has(at));
    const all = passagesOf([...withNotes(speakers), ...others].sort((one, other) => one.at - other.at));
    return [start, ...note, ...overlaid(messages, all)];
  }
  const project = cursorProject(
    path,
    passages.flatMap(({ parts }) => parts),
  );
  return [{ ...start, agent: "cursor", project, time: passages[0]?.time }, ...note, ...overlaid(messages, passages)];
}

/**
 * The plain labels get some speakers wrong, such as Cursor's, but memory folders hold digests of the messages that they give. So each
 * of those stays, hidden, after the passages that begin within it.
 */
function overlaid(messages: Passage[], passages: Passage[]): TranscriptEntry[] {
  let next = 0;
  return messages.flatMap(({ parts }, turn): TranscriptEntry[] => {
    const from = next;
    while ((passages[next]?.at ?? Infinity) < (messages[turn + 1]?.at ?? Infinity)) next++;
    const within = passages.slice(from, next);
    if (within.length === 1 && isDeepStrictEqual(within[0], messages[turn])) return [message(parts)];
    const shown = added(within.flatMap((passage) => passage.parts));
    const endings = within.filter(({ fault, isInterrupted }) => fault || isInterrupted);
    return [
      { type: "message", parts: [...shown, ...parts.map(injected)], time: within[0]?.time },
      ...endings.map(({ fault, isInterrupted }) => ({ type: "event" as const, parts: [], fault, isInterrupted })),
    ];
  });
}

/** The note that stands for the turns that a compaction takes out. */
import { clip, clipMiddle } from "../base/clip.js";
import { isMedia } from "../conversation/content.js";
import { type CallPart, callsOf, type Message, type ToolResult, textOf } from "../conversation/messages.js";

const HEADING = "Earlier turns were removed to save room. This is a record of them, oldest first:";

/** How each kind of entry starts, in the order in which they get room. A digest is read back by these when it is next compacted. */
const LABELS = {
  summary: "- Your summary of the work so far: ",
  user: "- You were told: ",
  plan: "- You planned: ",
  said: "- You said: ",
  call: "- You called ",
};
type Kind = keyof typeof LABELS;
const KINDS = Object.keys(LABELS) as Kind[];

/** No one entry may crowd out all the others. */
export const ENTRY_SHARE = 0.6;
const LEAST_USEFUL = 200;
const LIST = /^\s{0,8}(?:\d+[.)]|[-*] \[.\])\s/m;
const PLANNING = /\b(?:plan|to-?do)s?\b/i;

interface Entry {
  kind: Kind;
  text: string;
}

export const isDigest = (message: Message): boolean => message.role === "user" && message.text.startsWith(HEADING);

/**
 * One digest for each stretch of turns that is not empty, within `room` characters in all. The model's own `summary`
 * covers all of them, and takes the place of all but the user's words and the plan.
 */
export function digestsOf(stretches: Message[][], room: number, summary?: string): Message[][] {
  const all = stretches.map(entriesIn);
  const lists = summary ? all.map((list) => list.filter(({ kind }) => kind === "user" || kind === "plan")) : all;
  if (summary) lists[stretches.findLastIndex((turns) => turns.length > 0)]?.push(entry("summary", summary));
  const kept = fitted(lists.flat(), room);
  return lists.map((list, at) => {
    const text = [HEADING, ...list.flatMap((item) => kept.get(item) ?? [])].join("\n");
    return stretches[at]?.length ? [{ role: "user", text, isNote: true }] : [];
  });
}

/** Within a kind the newest come first, but for the first thing that was asked, which later words take for granted. */
function fitted(entries: Entry[], room: number): Map<Entry, string> {
  const kept = new Map<Entry, string>();
  let left = room;
  for (const kind of KINDS) {
    const ofKind = entries.filter((item) => item.kind === kind).reverse();
    if (kind === "user") ofKind.unshift(...ofKind.splice(-1));
    for (const item of ofKind) {
      const most = Math.floor(Math.min(left, room * ENTRY_SHARE));
      if (item.text.length > most && (most < LEAST_USEFUL || kind === "call")) break;
      const text = item.text.length > most ? indented(clipMiddle(item.text.replaceAll("\n  ", "\n"), most)) : item.text;
      kept.set(item, text);
      left -= text.length + 1;
    }
  }
  return kept;
}

/** Only an entry's first line starts at the margin, so no text of a user or a tool can pass for an entry. */
const indented = (text: string): string => text.replaceAll("\n", "\n  ");
const entry = (kind: Kind, text: string): Entry => ({ kind, text: LABELS[kind] + indented(text.trim()) });

function entriesIn(turns: Message[]): Entry[] {
  return turns.flatMap((message, at): Entry[] => {
    if (message.role === "tool") return [];
    if (message.role === "user") {
      if (isDigest(message)) return readBack(message.text);
      const media = (message.parts ?? [])
        .filter(isMedia)
        .map(({ name, mediaType }) => `[${name ?? mediaType}, removed]`);
      return message.isNote ? [] : [entry("user", [message.text, ...media].join(" "))];
    }
    const [said, calls, next] = [textOf(message.parts), callsOf(message), turns[at + 1]];
    const isPlan = calls.length > 0 && (LIST.test(said) || PLANNING.test(said));
    const results = next?.role === "tool" ? next.results : [];
    return [
      ...(said.trim() ? [entry(isPlan ? "plan" : "said", said)] : []),
      ...calls.map((call, index) => callEntry(call, results[index])),
    ];
  });
}

const readBack = (digest: string): Entry[] =>
  digest
    .split(/\n(?=- )/)
    .slice(1)
    .map((text) => ({ kind: KINDS.find((kind) => text.startsWith(LABELS[kind])) ?? "call", text }));

function callEntry({ name, arguments: values }: CallPart, result: ToolResult | undefined): Entry {
  // Some agents keep their to-do list with a tool.
  if (/todo|(?<![a-z])plan(?![a-z])/i.test(name) && !result?.isError)
    return entry("plan", `${name} ${JSON.stringify(values)}`);
  const given = Object.entries(values).map(([key, value]) => `${key} ${JSON.stringify(value)}`);
  const brief = clip((result?.content ?? "").slice(0, 240).replace(/\s+/g, " ").trim(), 120);
  const short = given.filter((pair) => pair.length <= 120).join(", ");
  return entry("call", `${name}: ${short}\n${name} ${result?.isError ? "failed" : "gave"}: ${brief}`);
}

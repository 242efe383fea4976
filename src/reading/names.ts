import type { ToolSpec } from "./schema.js";

/** A name without its letter case and separators: `filePath`, `file_path` and `File-Path` fold alike. */
export const foldName = (name: string): string => name.toLowerCase().replace(/[\s_-]+/g, "");

/** A token of a message's header or end, with the word that it introduces. */
export const CHANNEL_TOKEN = / ?<\|(?:start|channel|constrain|message|end|call|eom|eot)\|>\w*/;

const STUCK_TO_NAME = new RegExp(`<\\|channel\\|>.*$|(?:${CHANNEL_TOKEN.source})+$|:\\d+$|\\(\\)$`, "s");
const MAX_NAME_LENGTH = 256;
const WRITTEN_NAMESPACE = /[.:/]|__/g;
const OFFERED_NAMESPACE = /[.:/-]|__/g;

/** What is left of a name as each leading namespace is taken away. */
const withoutNamespaces = (name: string, separator: RegExp): string[] =>
  [...name.matchAll(separator)].map((found) => foldName(name.slice(found.index + found[0].length)));

/** The one offered tool that a written name can mean, or nothing when there is none or more than one. */
export function resolveTool<T extends ToolSpec>(written: string, tools: readonly T[]): T | undefined {
  const exact = tools.find((tool) => tool.name === written);
  if (exact || written.length > MAX_NAME_LENGTH) return exact;
  // Servers leave a channel token (gpt-oss, Muse), a counter (Kimi) or brackets stuck to the name.
  const name = written.trim().replace(STUCK_TO_NAME, "");
  const folded = foldName(name);
  const stripped = withoutNamespaces(name, WRITTEN_NAMESPACE);
  const readings: ((tool: T) => boolean | undefined)[] = [
    (tool) => tool.name === name,
    (tool) => foldName(tool.name) === folded,
    (tool) => tool.aliases?.some((alias) => foldName(alias) === folded),
    (tool) => stripped.includes(foldName(tool.name)),
    (tool) => withoutNamespaces(tool.name, OFFERED_NAMESPACE).includes(folded),
  ];
  for (const means of readings) {
    const matches = tools.filter(means);
    if (matches.length) return matches.length === 1 ? matches[0] : undefined;
  }
  return undefined;
}

/** Splits `searchread_file` into exactly `count` offered names, if that can be done in one way only. */
export function splitGluedName(written: string, count: number, tools: readonly ToolSpec[]): string[] | undefined {
  let ways = new Map<number, string[] | "ambiguous">([[0, []]]);
  for (let taken = 0; taken < count && ways.size; taken++) {
    const next: typeof ways = new Map();
    for (const [at, names] of ways) {
      for (const { name } of tools.filter((tool) => written.startsWith(tool.name, at))) {
        const end = at + name.length;
        next.set(end, next.has(end) || names === "ambiguous" ? "ambiguous" : [...names, name]);
      }
    }
    ways = next;
  }
  const names = ways.get(written.length);
  return names === "ambiguous" ? undefined : names;
}

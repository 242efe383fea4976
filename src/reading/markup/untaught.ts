import type { ToolSpec } from "../schema.js";
import { matchAt } from "./patterns.js";
import type { MarkupProblem } from "./reading.js";
import { Slot } from "./slot.js";

/** A token in the style that tokenizers reserve, which prose has no use for. */
export const SPECIAL_TOKEN = /<[|｜][^<>\s]+>|<[^<>\s|｜]+[|｜]>/;
export const TAG_START = /[<[⟦⟨【◁]/y;

const TAG =
  /(?:<{1,3}|\[\[?|[⟦⟨【◁])\/?([\p{L}|｜][^<>[\]⟧⟩】▷\s=]{0,60})[^<>\]⟧⟩】▷\n]{0,200}(?:>|\](?!\()|[⟧⟩】▷])/uy;
const CALL_WORD =
  /[|｜]|tool|call(?!out|back)|func|invo[kc]|(?<![a-z])(?:act|action|cmd|command|exec|execute|run|fn|mcp)(?![a-z])/i;
const HTML =
  /^(?:[abiuspq]|em|strong|code|pre|kbd|tt|span|div|li|[uod]l|d[td]|t[dhr]|table|thead|tbody|h\d|br|hr|img|form|input|button|label|option|select|textarea|nav|main|section|header|footer|summary|details|title|html|head|body|meta|link|script)\/?$/i;
/** How far a call's name can stand from its first token. */
const REACH = 240;

/** A name stands as markup does: bounded by tags, quotation marks or brackets, and not by the words of a sentence. */
const BEFORE_NAME = /(?<=(?:[>\]⟧⟩】▷=:<|｜]|[=:]\s?["'])\s{0,20}(?:functions\.)?|[<[][\w:|｜]{1,40} )/y;
const AFTER_NAME = /["']?\s{0,20}(?:[<>[\]⟦⟧⟨⟩【】◁▷{(|｜]|\/>|[\w-]{1,40}=)|["']\s?[,}]|:\d|\r?\n/y;
const SENTENCE = /\p{L} \p{L}+ \p{L}/u;
/** A parameter's name counts where markup would put it: in a tag, in quotation marks, or before `=` or `:`. */
const KEYS = /(?<=[<>="'\]⟦⟧⟨⟩【】◁▷])[\w-]+(?=[<>"'[⟦⟧⟨⟩【】◁▷])|\b[\w-]+(?=[=:])/g;

interface Named {
  at: number;
  tool: ToolSpec;
}

/** Finds the first of these tags that starts a run of tag-like tokens around an offered tool's name. */
export function findUntaught(
  text: string,
  tagStarts: readonly number[],
  tools: readonly ToolSpec[],
): { start: number; problem: MarkupProblem } | undefined {
  const names = tagStarts.length ? offeredNames(text, tools) : [];
  let next = 0;
  for (const start of tagStarts) {
    while ((names[next]?.at ?? Infinity) < start) next++;
    const named = names[next];
    if (!named) return undefined;
    if (named.at - start > REACH || !isAttempt(text, start, named)) continue;
    const detail = "its markup is in no known dialect";
    return { start, problem: { kind: "unreadable", tool: named.tool.name, detail } };
  }
  return undefined;
}

function offeredNames(text: string, tools: readonly ToolSpec[]): Named[] {
  const found: Named[] = [];
  for (const tool of tools.filter(({ name }) => name)) {
    for (let at = text.indexOf(tool.name); at >= 0; at = text.indexOf(tool.name, at + tool.name.length)) {
      if (matchAt(BEFORE_NAME, text, at) && matchAt(AFTER_NAME, text, at + tool.name.length)) found.push({ at, tool });
    }
  }
  return found.sort((first, second) => first.at - second.at);
}

function isAttempt(text: string, start: number, { at, tool }: Named): boolean {
  const [tag, label] = matchAt(TAG, text, start) ?? [];
  if (!tag || !label) return false;
  const after = text.slice(at + tool.name.length, at + tool.name.length + REACH);
  const { keys } = Slot.of(tool.schema);
  if (label.replace(/\/$/, "") === tool.name) return isElementCall(after, tool.name, keys);
  if (HTML.test(label) || SENTENCE.test(text.slice(start + tag.length, at).replace(/<[^<>]*>/g, "<>"))) return false;
  const hasKey = after.match(KEYS)?.some((key) => keys.includes(key)) ?? false;
  if (CALL_WORD.test(label)) return hasKey || /[<[⟦⟨【◁{(]|\/>/.test(after);
  // Single square brackets also hold checkboxes, citations and log levels.
  return hasKey && (!/^\[[^[]/.test(tag) || after.includes("[/"));
}

/** A tag named after the tool may also be a placeholder in a sentence, or an HTML element such as `<search>`. */
function isElementCall(after: string, name: string, keys: string[]): boolean {
  const firstKey = /^(?:>\s*<|\s+)([\w-]+)[>=]/.exec(after)?.[1];
  if (firstKey) return keys.includes(firstKey);
  return /^\s*(?:\/>|>\s*\{)/.test(after) || after.startsWith(`</${name}>`, after.indexOf("<"));
}

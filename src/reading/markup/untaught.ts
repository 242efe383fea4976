import type { ToolSpec } from "../schema.js";
import { matchAt } from "./patterns.js";
import type { MarkupProblem } from "./reading.js";
import { Slot } from "./slot.js";

/** A token in the style that tokenizers reserve, which prose has no use for. */
export const SPECIAL_TOKEN = /<[|｜][^<>\s]+>|<[^<>\s|｜]+[|｜]>/;

const TAG =
  /<{1,3}\/?([\p{L}|｜][^<>\s=]{0,60})[^<>\n]{0,200}>{1,3}|\[{1,2}\/?([A-Z][A-Z_]{2,40}|(?<=\[\[\/?)\w{1,40})[^[\]\n]{0,200}\]{1,2}/uy;
const CALL_WORD =
  /[|｜]|tool|call(?!out|back)|func|invo[kc]|(?<![a-z])(?:act|action|cmd|command|exec|execute|run|fn|mcp)(?![a-z])/i;
const HTML =
  /^(?:a|b|i|u|s|p|q|em|strong|code|pre|kbd|tt|span|div|li|[uod]l|d[td]|t[dhr]|table|thead|tbody|h\d|br|hr|img|form|input|button|label|option|select|textarea|nav|main|section|header|footer|summary|details|title|html|head|body|meta|link|script)\/?$/i;
/** How far a call's name can stand from its first token. */
const REACH = 240;

/** A name stands as markup does: bounded by tags, quotation marks or brackets, and not by the words of a sentence. */
const BEFORE_NAME = /(?<=(?:[>\]=:<|｜]|[=:]\s?["'])\s{0,20}(?:functions\.)?|[<[][\w:|｜]{1,40} )/y;
const AFTER_NAME = /["']?\s{0,20}(?:[<>[\]{(|｜]|\/>|[\w-]{1,40}=)|["']\s?[,}]|:\d|\r?\n/y;
const SENTENCE = /\p{L} \p{L}+ \p{L}/u;
/** A parameter's name counts where markup would put it: in a tag, in quotation marks, or before `=` or `:`. */
const KEYS = /(?<=[<>="'])[\w-]+(?=[<>"'])|\b[\w-]+(?=[=:])/g;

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
    return {
      start,
      problem: { kind: "unreadable", tool: named.tool.name, detail: "its markup is in no known dialect" },
    };
  }
  return undefined;
}

interface Named {
  at: number;
  tool: ToolSpec;
}

function offeredNames(text: string, tools: readonly ToolSpec[]): Named[] {
  const found: Named[] = [];
  for (const tool of tools) {
    for (let at = text.indexOf(tool.name); at >= 0 && tool.name; at = text.indexOf(tool.name, at + tool.name.length)) {
      if (matchAt(BEFORE_NAME, text, at) && matchAt(AFTER_NAME, text, at + tool.name.length)) found.push({ at, tool });
    }
  }
  return found.sort((first, second) => first.at - second.at);
}

function isAttempt(text: string, start: number, { at, tool }: Named): boolean {
  const tag = matchAt(TAG, text, start);
  const label = tag?.[1] ?? tag?.[2];
  if (!tag || !label || (HTML.test(label) && label !== tool.name)) return false;
  const tagEnd = start + tag[0].length;
  if (at > tagEnd && SENTENCE.test(text.slice(tagEnd, at).replace(/<[^<>]*>/g, "<>"))) return false;
  const after = text.slice(at + tool.name.length, at + tool.name.length + REACH);
  const written: string[] = after.match(KEYS) ?? [];
  const hasKey = Slot.of(tool.schema).keys.some((key) => written.includes(key));
  // A tag named after the tool may be a placeholder in a sentence, or an HTML element such as `<search>`.
  if (label.replace(/\/$/, "") === tool.name) return hasKey || /^\s*(?:\/>|>\s*(?:\{|<\/))/.test(after);
  const goesOn = /[<[{(]|\/>/.test(after) || hasKey;
  return CALL_WORD.test(label) ? goesOn : hasKey;
}

import type { Part } from "./parts.js";
import { findFrom, matchAt } from "./patterns.js";
import type { Scan } from "./scanner.js";
import { followsWord, isMention } from "./sentences.js";
import { spanAt } from "./spans.js";

/** How templates open a tool's result, which only the server should write. */
const RESULT_TAG = new RegExp(
  [
    // Hermes, Qwen, GLM, Claude, Gemma, DeepSeek, Cohere and their relatives.
    /<[|｜ ]{0,3}(?:DSML[|｜ ]{1,3}|\w{1,20}[:|])?(?:(?:start|begin)_)?(?:tool|function)[_▁ ]?(?:call_)?(?:response|result|output)s?(?:[_▁:]\w{1,20})?[|｜ ]{0,3}(?: [^<>\n]{0,200})?>/,
    /<\|?observation\|?>|\[(?:TOOL|FUNCTION)[_ ](?:RESULT|RESPONSE|OUTPUT)S?[\]:]/,
    // A message whose speaker is a tool: harmony, Muse, ChatML, Llama, Kimi.
    /<\|start\|>(?:[\w.-]{1,128} to=assistant|tool\b)|<\|im_start\|>tool\b|<\|start_header_id\|>(?:ipython|tool)\b|<\|im_system\|>tool\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "iy",
);
/** Prose can hold these too, so they are results only after a call. */
const RESULT_LABEL =
  /^[ \t*#[]{0,8}(?:observation|(?:(?:tool|function) (?:call )?)?(?:result|output)s?|(?:tool|function) response)(?: \d{1,3})?\*{0,2}:|<(?:result|output)>|\bfunctions\.[\w.-]{1,128} to=assistant/gim;

export interface ResultTag {
  start: number;
  /** True when it reads as the subject of a sentence, as in "<tool_response> holds the result". */
  mayBeMention: boolean;
}

/** Result markup that no quotation or call holds, and no sentence runs through. */
export function findResultTags(text: string, { tagStarts, marks }: Scan): ResultTag[] {
  const tokens = marks.filter(({ role }) => role === "fragment").map(({ start }) => start);
  const tags: ResultTag[] = [];
  for (const start of tagStarts.concat(tokens)) {
    const tag = matchAt(RESULT_TAG, text, start)?.[0];
    if (!tag) continue;
    const mayBeMention = /[>\]]$/.test(tag) && isMention(text, start, start + tag.length);
    if (!mayBeMention || !followsWord(text, start)) tags.push({ start, mayBeMention });
  }
  return tags.sort((first, second) => first.start - second.start);
}

/** Where the first unquoted label of a result stands in prose, from a position on. */
export function findResultLabel(text: string, from: number, parts: Part[], { quotes }: Scan): number | undefined {
  for (let label = findFrom(RESULT_LABEL, text, from); label; label = RESULT_LABEL.exec(text)) {
    if (spanAt(parts, label.index)?.marks.length === 0 && !spanAt(quotes, label.index)) return label.index;
  }
  return undefined;
}

import { matchAt } from "./patterns.js";

/** How many characters before a token are needed to tell that it stands inside a sentence. */
export const CONTEXT = 3;

const AFTER_WORD = /(?<=[\p{L},] |\()/uy;
const BEFORE_WORD = / [\p{L}(]|[.,;:!?)…，。、]|\p{Script=Han}/uy;
const AFTER_LEAD_IN = /(?<=[\p{L},:] |[('])/uy;
const BEFORE_REST_OF_SENTENCE = / \p{Ll}|[.,)']/uy;

export const followsWord = (text: string, at: number): boolean => matchAt(AFTER_WORD, text, at) !== null;

export const sentenceGoesOn = (text: string, at: number): boolean =>
  matchAt(BEFORE_REST_OF_SENTENCE, text, at) !== null;

/** Whether prose is talking about a token, as in "calls go in <tool_call> tags". */
export function isMention(text: string, start: number, end: number): boolean {
  return matchAt(BEFORE_WORD, text, end) !== null || (text.startsWith("</", start) && followsWord(text, start));
}

/** Whether a sentence runs on through whole calls. */
export function isInSentence(text: string, start: number, end: number): boolean {
  if (text[end] === "`" && text[end + 1] !== "`") return true;
  return matchAt(AFTER_LEAD_IN, text, start) !== null && sentenceGoesOn(text, end);
}

const STARTS_LINE = /(?<=\n[ \t]{0,3})/y;
const ENDS_LINE = /[ \t\r]*\n/y;
const INTRODUCES = /\S \S[^\n]*:\s*$/;

/** Whether markup has lines of its own, and no words lead up to it as they would to a sample. */
export function interruptsProse(text: string, start: number, end: number): boolean {
  const hasOwnLines = matchAt(STARTS_LINE, text, start) && matchAt(ENDS_LINE, text, end);
  return Boolean(hasOwnLines) && !INTRODUCES.test(text.slice(Math.max(0, start - 160), start));
}

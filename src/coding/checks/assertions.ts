import { GO } from "./languages.js";
import { bodyAfter, type CodeRange, innermost, lineBefore, REACH, type SourceText, seek, tokensOf } from "./source.js";

export interface Assertion {
  at: number;
  /** The function that it is in, if that is not a test. */
  helper?: string;
  tokens: string[];
  /** "weak" says only that something exists. "none" cannot fail: it is constant, never reached, or caught. */
  strength: "strong" | "weak" | "none";
}

const VOCABULARY =
  /^(?:assert(?:_eq|_ne|True|False|That|Same|In|(?:Is)?(?:Not)?(?:None|Null)?)?|Assert\w*|expect|require|should|to(?:[A-Z]\w*)?|is(?:[A-Z]\w*)?|be|not|ok|\w*[eE]qual(?:s|To)?|[tT]rue|truthy|[fF]alse|t)$/;
const CONSTANT = /^(?:[tT]rue|[fF]alse|None|null|nil|undefined|is|not|t)$/;
const WEAK =
  /\btypeof \w+(?: \. \w+)? (?:[=!)] |"\w+")|toBeDefined|expect \. anything|\bis not None$|\bcallable\b|\bhasattr\b|[aA]ssert(?:Is)?NotN(?:one|ull)|\bNotNil\b/;
const ALWAYS = /(?:\bor|\| \|) [tT]rue\b|^if false\b|& & false \{/;
const NEVER_RUN = /\b(?:if|while) ?\(?(?:false|False|0)\)? ?(?=[{:])|\bsuppress\((?:AssertionError|\w*Exception)\)/g;

export const isValue = (token: string) => /^["\d]/.test(token);

/** A call to one of `helpers`, functions that assert, is an assertion too. */
export function assertionsOf(source: SourceText, helpers: ReadonlySet<string> = new Set()): Assertion[] {
  const { code, language, blocks } = source;
  const starts = new Set(Array.from(code.matchAll(language.assertion), ({ index }) => index));
  const direct = new Set(starts);
  for (const { 1: name = "", index } of helpers.size > 0 ? code.matchAll(/\b(\w+)!?\(/g) : [])
    if (helpers.has(name) && !/\b(?:def|function|func|fn|void) $/.test(lineBefore(code, index))) starts.add(index);
  const unheard = innermost(unheardSpans(source));
  const around = innermost(blocks);
  return [...starts]
    .sort((a, b) => a - b)
    .map((at, index, all) => {
      // Nested assertions would each be read again for every one around them.
      const { start, end } = statementAt(source, at);
      const tokens = tokensOf(source, { start, end: Math.min(end, all[index + 4] ?? end) });
      const block = around(at);
      const helper = block?.kind === "function" ? block.name : undefined;
      const isReadWhole = direct.has(at) && end < at + REACH;
      return { at, helper, tokens, strength: unheard(at) ? "none" : isReadWhole ? strengthOf(tokens) : "strong" };
    });
}

function statementAt(source: SourceText, at: number): CodeRange {
  const { code, language } = source;
  let end = seek(source, at, ";\n)}");
  while (end < at + REACH && /^\n\s*\./.test(code.slice(end, end + 40))) end = seek(source, end + 1, ";\n)}");
  const near = code.slice(Math.max(0, at - REACH), at);
  // What a bare failure checks is in the condition above it, and what `.should` checks is to its left.
  const fails = /^(?:throw|raise|process|panic)/.test(code.slice(at, at + 8)) || (language === GO && code[at] === "t");
  const condition = fails ? /\bif\b[^\n]*\n?[ \t]*$/.exec(near)?.[0] : undefined;
  const lead = condition ?? (code[at] === "." ? lineBefore(code, at) : "");
  return { start: at - lead.length, end: Math.min(end, at + REACH) };
}

function strengthOf(tokens: string[]): Assertion["strength"] {
  const text = tokens.join(" ");
  if (ALWAYS.test(text)) return "none";
  // Neither names what it checks: one marks a line that must not be reached, and the other follows a request.
  if (/^assert (?:! )?(?:\( )?[fF]alse\b|^expect \( (?!.*\) \. (?:to|not)).*\)$/.test(text)) return "strong";
  const operands = tokens.filter(
    (token, at) => /^["\w$]/.test(token) && !(at === 0 || tokens[at - 1] === "." ? VOCABULARY : CONSTANT).test(token),
  );
  if (operands.every(isValue) && !operands.some((value) => value.includes("{"))) return "none";
  const half = operands.length / 2;
  const isMirrored = operands.slice(0, half).join() === operands.slice(half).join();
  if (isMirrored && !/! =|[nN]ot|_ne/.test(text)) return "none";
  return WEAK.test(text) ? "weak" : "strong";
}

function unheardSpans(source: SourceText): CodeRange[] {
  const { code, language } = source;
  const spans = Array.from(code.matchAll(NEVER_RUN), ({ index }) => bodyAfter(source, index));
  for (const { index } of code.matchAll(/\blet _ = (?:\w+::){0,2}catch_unwind/g))
    spans.push({ start: index, end: seek(source, index, ";") });
  for (const { index } of code.matchAll(/\btry ?[{:]/g)) {
    const body = bodyAfter(source, index);
    const handler = bodyAfter(source, body.end);
    const head = code.slice(body.end, Math.min(handler.start + 1, body.end + REACH)).trim();
    if (!/^(?:catch|except)/.test(head) || !language.catchAll?.test(head)) continue;
    const handling = code.slice(handler.start, Math.min(handler.end, handler.start + REACH));
    if (!/throw|raise|assert|expect|fail|reject|done\(\w|exit(?:\(|Code = )[^0)]|\bt\.\w+\(/i.test(handling))
      spans.push(body);
  }
  return spans.sort((a, b) => a.start - b.start);
}

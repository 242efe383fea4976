import type { Language } from "./languages.js";

export interface CodeRange {
  start: number;
  end: number;
}

export interface CodeBlock extends CodeRange {
  name: string;
  kind: "test" | "group" | "function";
  /** Its annotations and the start of its declaration. */
  head: string;
}

/** A file read just far enough to find its blocks. Positions are the same in `text`, `code` and the file. */
export interface SourceText {
  language: Language;
  /** Without comments. */
  text: string;
  /** Without comments, and with each string written as `"~~~"`. */
  code: string;
  /** For a bracket, where its partner is; for a colon that opens an indented block, where that ends. Otherwise 0. */
  partner: Int32Array;
  /** In the order of their starts, so a block comes before those inside it. */
  blocks: CodeBlock[];
}

/** How far a search near a position goes, so that many searches in one long line stay cheap. */
export const REACH = 400;

export function scan(file: string, language: Language): SourceText {
  const blank = (comment: string) => comment.replace(/[^\n]/g, " ");
  const text = file.replace(language.prose, (match, comment) => (comment ? blank(match) : match));
  const code = file.replace(language.prose, (match, comment) =>
    comment || match.length < 2 ? blank(match) : `"${"~".repeat(match.length - 2)}"`,
  );
  const partner = new Int32Array(code.length);
  const open: number[] = [];
  for (const { 0: bracket, index } of code.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) open.push(index);
    const opener = ")]}".includes(bracket) ? open.pop() : undefined;
    if (opener === undefined) continue;
    partner[opener] = index;
    partner[index] = opener;
  }
  if (language.indented) endIndentedBlocks(code, partner);
  const source = { language, text, code, partner, blocks: [] };
  return { ...source, blocks: blocksOf(source) };
}

function endIndentedBlocks(code: string, partner: Int32Array): void {
  const open: { colon: number; indent: number }[] = [];
  let indent = 0;
  let lineStart = 0;
  let last = 0;
  const close = (depth: number) => {
    for (let top = open.at(-1); top && top.indent >= depth; top = open.at(-1)) {
      partner[top.colon] = last;
      open.pop();
    }
  };
  for (let at = 0; at < code.length; at++) {
    if (code[at] === "\n") lineStart = at + 1;
    if (code.charCodeAt(at) <= 32) continue;
    if (last <= lineStart) {
      indent = at - lineStart;
      close(indent);
    }
    if (code[at] === ":") open.push({ colon: at, indent });
    at = Math.max(at, partner[at] ?? 0);
    last = at;
  }
  close(0);
}

/** The first of `stops` from a position on, outside brackets that open after it. */
export function seek({ code, partner }: SourceText, from: number, stops: string): number {
  let at = from;
  for (let steps = 0; at < code.length && steps < REACH && !stops.includes(code.charAt(at)); steps++)
    at = Math.max(at, partner[at] ?? 0) + 1;
  return at;
}

/** The body of the function or statement that starts at a position. */
export function bodyAfter(source: SourceText, from: number): CodeRange {
  const start = seek(source, from, source.language.indented ? ":" : "{;");
  return { start, end: Math.max(start, source.partner[start] ?? 0) + 1 };
}

/** The part of a position's line that comes before it. */
export function lineBefore(text: string, at: number): string {
  const near = text.slice(Math.max(0, at - REACH), at);
  return near.slice(near.lastIndexOf("\n") + 1);
}

function blocksOf(source: SourceText): CodeBlock[] {
  const { code, text, partner, language } = source;
  const blocks: CodeBlock[] = [];
  let floor = 0;
  for (const { 0: match, index, groups } of code.matchAll(language.block)) {
    const after = index + match.length;
    const start = groups?.call ? index : annotatedFrom(source, index, floor);
    const head = code.slice(start, after);
    const kind = language.test.test(head) ? "test" : language.group.test(head) ? "group" : "function";
    floor = after;
    if (!groups?.call) {
      blocks.push({ name: groups?.name ?? "", kind, head, start, end: bodyAfter(source, after).end });
      continue;
    }
    // In `test.each(rows)(title, body)`, the second call is the test.
    const first = seek(source, after, "(");
    const next = (partner[first] ?? 0) + 1;
    const call = code[next] === "(" ? next : first;
    const title = text.slice(call + 1, Math.min(seek(source, call + 1, ",)"), call + REACH));
    blocks.push({ name: title.trim().slice(1, -1), kind, head, start, end: Math.max(call, partner[call] ?? 0) + 1 });
  }
  return blocks;
}

function annotatedFrom({ code, partner }: SourceText, declaration: number, floor: number): number {
  const own = declaration - lineBefore(code, declaration).length;
  if (own < floor) return declaration;
  let start = own;
  for (let at = own - 2; at >= floor - 1; at--) {
    if (code[at] === ")" || code[at] === "]") at = Math.min(at, partner[at] || at);
    if (at >= 0 && code[at] !== "\n") continue;
    const line = code.slice(at + 1, Math.min(start, at + REACH)).trimStart();
    if (/^(?:@|#\[)/.test(line)) start = at + 1;
    else if (line) break;
  }
  return start;
}

/** Gives the innermost span around each position. Spans and positions must both come in order. */
export function innermost<T extends CodeRange>(spans: readonly T[]): (at: number) => T | undefined {
  const open: T[] = [];
  let next = 0;
  return (at) => {
    for (let span = spans[next]; span && span.start <= at; span = spans[++next]) open.push(span);
    while ((open.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= at) open.pop();
    return open.at(-1);
  };
}

/** Names, numbers, operators and strings, so that layout and the choice of quotes make no difference. */
export function tokensOf({ code, text }: SourceText, { start, end }: CodeRange): string[] {
  return Array.from(code.slice(start, end).matchAll(/"~*"?|[\w$]+|[^\s,;]/g), ({ 0: token, index }) =>
    token.startsWith('"') ? `"${text.slice(start + index + 1, start + index + token.length - 1)}"` : token,
  );
}

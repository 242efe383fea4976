interface MatchRange {
  start: number;
  end: number;
}

export type Edit =
  | { text: string; count: number }
  | { problem: "ambiguous"; lines: number[] }
  | { problem: "absent"; nearest?: Excerpt };

interface Excerpt {
  line: number;
  text: string;
}

/** Replaces an exact match, or failing that one that differs only in line endings and trailing space. */
export function applyEdit(text: string, old: string, replacement: string, all: boolean): Edit {
  const exact = spansOf(text, old, all);
  const spans = exact.length ? exact : tolerantSpans(text, old, all);
  if (!spans.length) return { problem: "absent", nearest: nearestTo(text, old) };
  if (spans.length > 1 && !all)
    return { problem: "ambiguous", lines: spans.map(({ start }) => text.slice(0, start).split("\n").length) };
  const usesCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const inserted = usesCrlf
    ? replacement.replace(/\r?\n/g, "\r\n")
    : exact.length
      ? replacement
      : replacement.replaceAll("\r\n", "\n");
  const pieces = spans.map(({ start }, at) => {
    const before = text.slice(spans[at - 1]?.end ?? 0, start);
    // A match that begins at a line feed leaves its carriage return behind.
    return (usesCrlf && text[start] === "\n" ? before.replace(/\r$/, "") : before) + inserted;
  });
  return { text: pieces.join("") + text.slice(spans.at(-1)?.end), count: spans.length };
}

const MAX_REPORTED = 5;

/** Unless all are wanted, matches that overlap count too: each is a different edit. */
function spansOf(text: string, needle: string, all: boolean): MatchRange[] {
  const spans: MatchRange[] = [];
  for (let start = text.indexOf(needle); start >= 0 && (all || spans.length < MAX_REPORTED); ) {
    spans.push({ start, end: start + needle.length });
    start = text.indexOf(needle, start + (all ? needle.length : 1));
  }
  return spans;
}

function tolerantSpans(text: string, old: string, all: boolean): MatchRange[] {
  const needle = old
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n");
  if (!needle.trim()) return [];
  const lines = text.split("\n");
  const trimmed = lines.map((line) => line.trimEnd());
  const haystack = trimmed.join("\n");
  // Offsets are asked for in rising order, apart from overlapping matches, which are only ever counted.
  let [line, trimmedStart, realStart] = [0, 0, 0];
  const realOffset = (offset: number): number => {
    while (offset > trimmedStart + (trimmed[line]?.length ?? Infinity)) {
      trimmedStart += (trimmed[line]?.length ?? 0) + 1;
      realStart += (lines[line++]?.length ?? 0) + 1;
    }
    return realStart + offset - trimmedStart;
  };
  // Space that was trimmed from the end of `old` was trailing only if the line ends there.
  const mustEndLine = /[^\S\n]$/.test(old);
  return spansOf(haystack, needle, all)
    .filter(({ end }) => !mustEndLine || end === haystack.length || haystack[end] === "\n")
    .map(({ start, end }) => ({ start: realOffset(start), end: realOffset(end) }));
}

const MAX_EXCERPT_LINES = 30;

/** The run of lines that shares the most words with `old`. */
function nearestTo(text: string, old: string): Excerpt | undefined {
  const wordsOf = (line: string) => new Set(line.match(/[\p{L}\p{N}_]+/gu));
  const wanted = wordsOf(old);
  const lines = text.split(/\r?\n/);
  const scores = lines.map((line) =>
    [...wordsOf(line)].reduce((score, word) => score + (wanted.has(word) ? 1 : -0.1), 0),
  );
  const height = Math.min(old.trim().split("\n").length, MAX_EXCERPT_LINES);
  let [sum, best, bestEnd] = [0, 0, -1];
  for (const [at, score] of scores.entries()) {
    sum += score - (scores[at - height] ?? 0);
    if (sum > best + 1e-9) [best, bestEnd] = [sum, at];
  }
  if (bestEnd < 0) return undefined;
  const first = Math.max(0, bestEnd - height);
  return { line: first + 1, text: lines.slice(first, bestEnd + 2).join("\n") };
}

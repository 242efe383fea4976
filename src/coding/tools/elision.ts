const COMMENT = /^(?:\/\/|#|\/\*|\*|<!--|--|;|\{\/\*|\.{3}|…|[[(])/;
const ELISIONS = [
  /\b(?:rest|remainder) of (?:the |your |this )?\w+/i,
  /\b(?:rest|existing|previous|original|other|remaining|everything else)\b.{0,50}\b(?:unchanged|same|here|omitted|as before|as is)\b/i,
  /\b(?:stays?|remains?|are|kept|left) (?:the same|unchanged|as (?:before|(?:it|they) \w+))\W*$/i,
  /(?:\.{3}|…).{0,20}\b(?:existing|unchanged|previous|original|remaining|other|rest|same)\b/i,
  /\b(?:existing|unchanged|previous|original|remaining)\b.{0,30}(?:\.{3}|…)/i,
  /\b(?:omitted|truncated) for brevity\b|\bkeep (?:the )?existing\b|\[truncated\]|\bcharacters left out\]/i,
  /^\W{1,8}(?:unchanged|same as before|no changes?)\W{0,8}$/i,
];
const MAX_MARKER_LENGTH = 160;

const linesOf = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/**
 * The line in `after` that stands in for content of `before`. A comment that only sounds like one is let through:
 * the line must be new, and the file must have lost lines that the other new ones do not account for.
 */
export function elisionIn(before: string, after: string): string | undefined {
  const [old, fresh] = [new Set(linesOf(before)), new Set(linesOf(after))];
  const added = [...fresh].filter((line) => !old.has(line));
  const isMarker = (line: string) =>
    line.length <= MAX_MARKER_LENGTH && COMMENT.test(line) && ELISIONS.some((pattern) => pattern.test(line));
  const marker = added.find(isMarker);
  const lost = [...old].filter((line) => !fresh.has(line)).length;
  // An ellipsis leaves no doubt, however much else was added.
  const tolerated = marker && /\.{3}|…/.test(marker) ? Math.min(added.length - 1, 1) : Math.min(added.length - 1, 8);
  return marker && lost > tolerated ? marker : undefined;
}

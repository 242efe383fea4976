const SAMPLE_LENGTH = 4096;
const MIN_LINE_BREAKS = 2;
/** A quote that starts a string literal, and not an apostrophe or a quote that was itself escaped. */
const LITERAL = /(?<![\\])"(?:[^"\\]|\\.)*(?:"|\\?$)|(?<![\\\w])[a-z]?'(?:[^'\\]|\\.)*(?:'|\\?$)|`[^`]*`/g;
const ESCAPE = /\\(.)/g;

/**
 * Whether a text is several lines whose line breaks arrived as a backslash and an n. Those inside a string literal are
 * the file's own, and a backslash that JSON would not have written shows a path, a pattern or LaTeX.
 */
export function isEscapedTwice(text: string): boolean {
  if (!text.includes("\\n") || text.includes("\n") || /^[A-Za-z]:\\/.test(text)) return false;
  const escaped = [...text.slice(0, SAMPLE_LENGTH).replace(LITERAL, "").matchAll(ESCAPE)].map(([, letter]) => letter);
  const isJson = escaped.every((letter = "") => "nrtu\"'\\".includes(letter));
  return isJson && escaped.filter((letter) => letter === "n").length >= MIN_LINE_BREAKS;
}

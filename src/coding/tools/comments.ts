const SLASHES = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))/gm;
const HASHES = /#.*/g;
const DASHES = /--.*/g;

/** A marker inside a string is taken for a comment too, which is harmless: the string's first quote is left as code. */
const COMMENTS: [extension: RegExp, comment: RegExp][] = [
  [/\.(?:[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|c|h|cc|cpp|hpp|cs|dart|php|s?css|less|zig)$/i, SLASHES],
  [/\.(?:pyi?|rb|sh|bash|zsh|pl|r|exs?|jl)$/i, HASHES],
  [/\.(?:sql|lua|hs)$/i, DASHES],
];

/** Whether a source file that had code would be left with comments and nothing else. An empty file is plainly meant. */
export function leavesOnlyComments(name: string, before: string, after: string): boolean {
  const comment = COMMENTS.find(([extension]) => extension.test(name))?.[1];
  const hasCode = (text: string) => comment !== undefined && text.replace(comment, "").trim() !== "";
  return after.trim() !== "" && !hasCode(after) && hasCode(before);
}

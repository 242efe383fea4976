import { diffArrays } from "diff";
import { decodeText } from "../../base/text-file.js";

/** One file's part in a commit. Null stands for no file. */
export interface FileChange {
  path: string;
  before: Uint8Array | null;
  after: Uint8Array | null;
}

export const sameBytes = (one: Uint8Array | null, other: Uint8Array | null): boolean =>
  one && other ? Buffer.compare(one, other) === 0 : one === other;

/** What successive changes come to, one entry a file. */
export function netChanges(changes: readonly FileChange[]): FileChange[] {
  const net = new Map<string, FileChange>();
  for (const change of changes) net.set(change.path, { ...(net.get(change.path) ?? change), after: change.after });
  return [...net.values()].filter(({ before, after }) => !sameBytes(before, after));
}

/** A file that something else changed between two successive changes to it. */
export function changedMidway(changes: readonly FileChange[]): string | undefined {
  const left = new Map<string, Uint8Array | null>();
  for (const { path, before, after } of changes) {
    const earlier = left.get(path);
    if (earlier !== undefined && !sameBytes(earlier, before)) return path;
    left.set(path, after);
  }
  return undefined;
}

const linesOf = (bytes: Uint8Array | null): string[] =>
  bytes ? (decodeText(bytes).match(/[^\n]*\n|[^\n]+/g) ?? []) : [];

/** Past this many changed lines, a file is shown as replaced whole: the search takes time by their square. */
const MAX_CHANGED_LINES = 1000;

/** Every line of both files, marked as kept, removed or added. */
function markedLines(before: string[], after: string[]): string[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES });
  const marked = parts?.flatMap(({ added, removed, value }) =>
    value.map((line) => `${added ? "+" : removed ? "-" : " "}${line}`),
  ) ?? [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)];
  return marked.map((line) => (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`));
}

/** A unified diff. Memories are short, so each is shown whole. */
export function unifiedDiff(changes: readonly FileChange[]): string {
  const range = ({ length }: string[]) => `${Math.min(1, length)},${length}`;
  const files = changes.map(({ path, before, after }) => {
    const [old, fresh] = [linesOf(before), linesOf(after)];
    const names = `--- ${before ? `a/${path}` : "/dev/null"}\n+++ ${after ? `b/${path}` : "/dev/null"}\n`;
    return `${names}@@ -${range(old)} +${range(fresh)} @@\n${markedLines(old, fresh).join("")}`;
  });
  return files.join("");
}

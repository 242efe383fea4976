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

const linesOf = (bytes: Uint8Array | null): string[] =>
  bytes ? (decodeText(bytes).match(/[^\n]*\n|[^\n]+/g) ?? []) : [];

/** Past this many pairs of lines, a file is shown as replaced whole. */
const MAX_PAIRS = 250_000;

/** Every line of both files, marked by their longest common subsequence. */
function markedLines(before: string[], after: string[]): string[] {
  const width = after.length + 1;
  const common = before.length * width <= MAX_PAIRS ? new Uint32Array((before.length + 1) * width) : undefined;
  const length = (old: number, fresh: number) => common?.[old * width + fresh] ?? 0;
  for (let old = before.length - 1; common && old >= 0; old--) {
    for (let fresh = after.length - 1; fresh >= 0; fresh--) {
      common[old * width + fresh] =
        before[old] === after[fresh]
          ? length(old + 1, fresh + 1) + 1
          : Math.max(length(old + 1, fresh), length(old, fresh + 1));
    }
  }
  const marked: string[] = [];
  let [old, fresh] = [0, 0];
  while (old < before.length || fresh < after.length) {
    if (before[old] === after[fresh]) {
      marked.push(` ${before[old++]}`);
      fresh++;
    } else if (old < before.length && length(old + 1, fresh) >= length(old, fresh + 1)) {
      marked.push(`-${before[old++]}`);
    } else marked.push(`+${after[fresh++]}`);
  }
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

/** Reads a stored diff: git's, or the plain one of a memory folder. Either may have been cut, which no diff parser expects. */

export interface DiffLine {
  kind: "added" | "removed" | "same" | "hunk" | "note";
  text: string;
  /** Its numbers before and after the change. */
  before?: number;
  after?: number;
}

export interface FileDiff {
  /** Absent for lines whose header was cut away. */
  path?: string;
  renamedFrom?: string;
  change?: "new" | "deleted" | "renamed";
  added: number;
  removed: number;
  /** The counts are then too low. */
  isIncomplete?: boolean;
  lines: DiffLine[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const FILE_CUT = /^\[Left out: (\d+) added and (\d+) removed lines\.\]$/;
const END_CUT = "[The rest is on the branch.]";
/** As release 0.1 cut a diff: in the middle, and without regard to files. */
const MIDDLE_CUT = /^\[\d+ characters left out\]$/;

export function readDiff(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  const lines = diff.trimEnd().split("\n");
  const begin = (path?: string): FileDiff =>
    files[files.push({ path, added: 0, removed: 0, lines: [] }) - 1] as FileDiff;
  let hunk: { before?: number; after?: number; left: number } | undefined;
  for (const [at, line] of lines.entries()) {
    let file = files.at(-1);
    const isInHunk = hunk !== undefined && hunk.left > 0;
    const isPlainHeader =
      line.startsWith("--- ") &&
      lines[at + 1]?.startsWith("+++ ") &&
      (!isInHunk || hunk?.left === Infinity) &&
      (hunk || !file);
    if (line.startsWith("diff --git ") || isPlainHeader) {
      file = begin(isPlainHeader ? undefined : pathInHeader(line.slice("diff --git ".length)));
      hunk = undefined;
    }
    file ??= begin();
    const [range, cut] = [HUNK.exec(line), FILE_CUT.exec(line)];
    if (range) {
      const [, before, removed = 1, after, added = 1] = range;
      hunk = { before: Number(before), after: Number(after), left: Number(removed) + Number(added) };
      file.lines.push({ kind: "hunk", text: line });
    } else if (cut || line === END_CUT || MIDDLE_CUT.test(line)) {
      file.lines.push({ kind: "note", text: line.slice(1, -1) });
      file.added += Number(cut?.[1] ?? 0);
      file.removed += Number(cut?.[2] ?? 0);
      file.isIncomplete = !cut;
      if (!MIDDLE_CUT.test(line)) continue;
      begin().isIncomplete = true;
      hunk = { left: Infinity };
    } else if (!hunk) readHeader(file, line);
    else if (line.startsWith("\\")) file.lines.push({ kind: "note", text: line.slice(2) });
    else {
      const kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "same";
      const before = kind === "added" || hunk.before === undefined ? undefined : hunk.before++;
      const after = kind === "removed" || hunk.after === undefined ? undefined : hunk.after++;
      hunk.left -= kind === "same" ? 2 : 1;
      if (kind !== "same") file[kind]++;
      file.lines.push({ kind, text: line, before, after });
    }
  }
  return files.filter(({ path, lines }) => path !== undefined || lines.length);
}

function readHeader(file: FileDiff, line: string): void {
  const [, word, name = ""] = /^(---|\+\+\+|rename from|rename to) (.*?)\t?$/.exec(line) ?? [];
  if (line.startsWith("new file") || line === "--- /dev/null") file.change = "new";
  else if (line.startsWith("deleted file") || line === "+++ /dev/null") file.change = "deleted";
  else if (word === "rename from") Object.assign(file, { change: "renamed", renamedFrom: unquoted(name) });
  else if (word === "rename to") file.path = unquoted(name);
  else if (word) file.path ??= unquoted(name).slice(2);
  else if (line.startsWith("Binary files")) file.lines.push({ kind: "note", text: "Binary, or too large to compare" });
  else if (/^(?:old|new) mode/.test(line)) file.lines.push({ kind: "note", text: line });
}

/** The two names are the same but for their prefix, unless a later line tells of a rename. */
const pathInHeader = (names: string): string => unquoted(names.slice((names.length + 1) >> 1)).slice(2);

const ESCAPES: Record<string, string> = { t: "\t", n: "\n", r: "\r" };

/** Git quotes an unusual name as C would, with octal bytes. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal: string | undefined, sign: string) => {
    if (!octal) return ESCAPES[sign] ?? sign;
    return Buffer.from(
      octal
        .slice(1)
        .split("\\")
        .map((byte) => Number.parseInt(byte, 8)),
    ).toString();
  });
}

import { clip } from "../base/clip.js";

const MAX_LINE_LENGTH = 2000;

/**
 * Shortens a git diff to about `room` characters of hunks, and keeps every file's header. Small files stay whole, and the
 * large ones share what is left. A line says what each of those has lost.
 */
export function cutPerFile(diff: string, room: number): string {
  if (diff.length <= room) return diff;
  const files = diff.split(/\n(?=diff --git )/).map((text) => {
    const at = `${text}\n@@ `.indexOf("\n@@ ");
    return { header: text.slice(0, at), hunks: text.slice(at) };
  });
  let left = room;
  for (const [done, file] of files.toSorted((a, b) => a.hunks.length - b.hunks.length).entries()) {
    const share = Math.floor(left / (files.length - done));
    left -= Math.min(share, file.hunks.length);
    if (file.hunks.length > share) file.hunks = cutHunks(file.hunks, share);
  }
  return files.map(({ header, hunks }) => header + hunks).join("\n");
}

function cutHunks(hunks: string, room: number): string {
  let kept = "";
  const lost = { added: 0, removed: 0 };
  let isFull = false;
  for (const line of hunks.slice(1).split("\n")) {
    const shown = clip(line, MAX_LINE_LENGTH);
    isFull ||= kept.length + shown.length >= room;
    if (!isFull) kept += `\n${shown}`;
    else if (line.startsWith("+")) lost.added++;
    else if (line.startsWith("-")) lost.removed++;
  }
  // A diff that was not read to its end says so in its last line.
  const note = /\n\[.*\]$/.exec(hunks.slice(-200))?.[0] ?? "";
  return isFull ? `${kept}\n[Left out: ${lost.added} added and ${lost.removed} removed lines.]${note}` : kept;
}

/** Git LFS: its pointers, its store, and the filter that workspaces use in place of git-lfs. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../base/own-package.js";
import { shellWord } from "../base/shell-word.js";

const VERSION = "version https://git-lfs.github.com/spec/v1\n";

/** The folder, in a git directory, where the filter remembers what it could not replace. */
export const LFS_NOTES = "lfs-notes";
export const absentListIn = (notes: string): string => join(notes, "absent");

export const pointerTo = (oid: string, size: number): string => `${VERSION}oid sha256:${oid}\nsize ${size}\n`;

/** Only a pointer that `pointerTo` would write. One with extensions needs programs to be run. */
export function readPointer(text: string): { oid: string; size: number } | undefined {
  const [, oid, size] = /^oid sha256:([\da-f]{64})\nsize (\d+)$/m.exec(text) ?? [];
  return oid && text === pointerTo(oid, Number(size)) ? { oid, size: Number(size) } : undefined;
}

/** Also true of two pointers that a merge has left in conflict. */
export const beginsAsPointer = (content: Buffer): boolean => content.toString("latin1", 0, VERSION.length) === VERSION;

/** The objects that the added lines of a patch point to. */
export const objectsAddedBy = (patch: string): string[] => [
  ...new Set(patch.match(/(?<=^\+oid sha256:)[\da-f]{64}$/gm)),
];

export const objectPath = (store: string, oid: string): string =>
  join(store, "objects", oid.slice(0, 2), oid.slice(2, 4), oid);

/** Git config for the filter. It reads all of `stores`, and writes to the first. Node is started away from the tree. */
export function lfsFilter(gitDir: string, stores: string[]): Record<string, string> {
  const words = [process.execPath, packagePath("dist/coding/lfs-filter.js"), join(gitDir, LFS_NOTES), ...stores];
  return {
    "filter.lfs.process": `cd / && NODE_OPTIONS= exec ${words.map(shellWord).join(" ")}`,
    "filter.lfs.required": "true",
  };
}

/** The files that were checked out as pointers, because the store lacks their contents. */
export function leftAsPointers(gitDir: string): string[] {
  const list = absentListIn(join(gitDir, LFS_NOTES));
  return existsSync(list) ? [...new Set(readFileSync(list, "utf8").split("\0").filter(Boolean))] : [];
}

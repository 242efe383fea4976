import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { z } from "zod";
import { defineTool, type Tool } from "../../agent/tool.js";
import type { Shell } from "../shell.js";
import { pathInside } from "./paths.js";

const MAX_FILES = 500;
const MAX_MATCHES = 200;

const SCOPE = {
  path: z.string().optional().describe("A folder or file; the whole repository if absent"),
  glob: z.string().optional().describe("Such as *.ts"),
};
const LIST = z.strictObject(SCOPE);
const SEARCH = z.strictObject({ pattern: z.string().min(1).describe("A regular expression"), ...SCOPE });
const PATH_ALIASES = ["file_path", "directory", "dir"];

const escaped = (path: string): string => path.replace(/[\\*?[\]{}]|^[!#]/g, "\\$&");

/** The glob, and its other reading if it holds a name such as `[id]` or begins with a path that is there. */
function readingsOf(glob: string, root: string): string[] {
  const parts = glob.split("/");
  const known = parts.findLastIndex((_, at) => existsSync(join(root, ...parts.slice(0, at + 1)))) + 1;
  const literal = parts.map((part, at) => (at < known ? escaped(part) : part)).join("/");
  if (literal !== glob) return [literal];
  return [glob, glob.replace(/(?<=^|\/)\[{1,2}[\w.]+\]{1,2}(?=[./]|$)/g, escaped)];
}

/** The first `count` lines from ripgrep, which leaves out ignored files and follows no link. */
async function ripgrep(
  root: string,
  shell: Shell,
  words: string[],
  scope: z.output<typeof LIST>,
  count: number,
  signal: AbortSignal,
): Promise<string> {
  const path = await pathInside(root, scope.path ?? ".", "read");
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new Error(`${scope.path} does not exist.`);
  // A pipe would be read without end.
  if (!found.isFile() && !found.isDirectory()) throw new Error(`${scope.path} is neither a file nor a folder.`);
  const globs = [...(scope.glob ? readingsOf(scope.glob, root) : []), "!.git"].map((glob) => `--glob=${glob}`);
  const common = ["--no-config", "--no-ignore-global", "--hidden", "--sort=path", ...globs];
  // Loading it takes longer than all else that a command needs in order to start.
  const { execa } = await import("execa");
  const [program, ...all] = await shell.confine([rgPath, ...common, ...words, "--", `./${relative(root, path)}`]);
  const child = execa(program, all, {
    cwd: root,
    stdin: "ignore",
    buffer: { stdout: false },
    reject: false,
    cancelSignal: signal,
  });
  const lines: string[] = [];
  for await (const line of child.iterable()) {
    if (lines.length < count) lines.push(line.replace(/^\.\//, ""));
    else if (lines.length === count && child.kill())
      lines.push(`[Only the first ${count} are shown. Narrow the path or the glob.]`);
  }
  const { exitCode, stderr, shortMessage } = await child;
  if (!lines.length && exitCode !== 0 && exitCode !== 1) throw new Error(stderr || shortMessage);
  return lines.join("\n");
}

export const listFilesTool = (root: string, shell: Shell): Tool =>
  defineTool({
    name: "list_files",
    description: "List the files that git does not ignore.",
    input: LIST,
    readOnly: true,
    parameterAliases: { path: PATH_ALIASES, glob: ["pattern"] },
    execute: async (scope, { signal }) =>
      (await ripgrep(root, shell, ["--files"], scope, MAX_FILES, signal)) || "No files.",
  });

export const searchTool = (root: string, shell: Shell): Tool =>
  defineTool({
    name: "search",
    description: "Find the lines in files that match a pattern.",
    input: SEARCH,
    readOnly: true,
    aliases: ["grep"],
    parameterAliases: { pattern: ["query", "regex"], path: PATH_ALIASES },
    async execute({ pattern, ...scope }, { signal }) {
      const format = ["--line-number", "--with-filename", "--smart-case", "--max-columns=300", "--max-columns-preview"];
      return (
        (await ripgrep(root, shell, [...format, `--regexp=${pattern}`], scope, MAX_MATCHES, signal)) || "No matches."
      );
    },
  });

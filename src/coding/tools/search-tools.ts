import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import picomatch from "picomatch";
import { z } from "zod";
import { defineTool, type Tool } from "../../agent/tool.js";
import type { Words } from "../shell.js";
import { locate, type ToolScope } from "./paths.js";

const MAX_FILES = 500;
const MAX_MATCHES = 200;

const PLACE = {
  path: z.string().optional().describe("A folder or file; the whole repository if absent"),
  glob: z.string().optional().describe("Such as *.ts"),
};
const LIST = z.strictObject(PLACE);
const FIRST_SEARCH = z.strictObject({ pattern: z.string().min(1).describe("A regular expression"), ...PLACE });
const SEARCH = FIRST_SEARCH.extend({
  context: z.int().min(0).optional().describe("Lines to show around each match"),
});
const PATH_ALIASES = ["file_path", "directory", "dir"];

const escaped = (path: string): string => path.replace(/[\\*?[\]{}()|+@!]/g, "\\$&");

/** The glob, and its other reading if it holds a name such as `[id]` or begins with a path that is there. */
function readingsOf(glob: string, root: string): string[] {
  const parts = glob.split("/");
  const known = parts.findLastIndex((_, at) => existsSync(join(root, ...parts.slice(0, at + 1)))) + 1;
  const literal = parts.map((part, at) => (at < known ? escaped(part) : part)).join("/");
  if (literal !== glob) return [literal];
  return [glob, glob.replace(/(?<=^|\/)\[{1,2}[\w.]+\]{1,2}(?=[./]|$)/g, escaped)];
}

/**
 * A glob that ripgrep is given overrules what git ignores, so its output is filtered instead. A glob with no `/` is for
 * any folder, and one with a `/` starts at the root or at the folder that is searched.
 */
function matcherFor(written: string | undefined, root: string, folder: string): (path: string) => boolean {
  if (!written) return () => true;
  const isNegated = written.startsWith("!") && !existsSync(join(root, written));
  const glob = (isNegated ? written.slice(1) : written).replace(/^\.?\//, "");
  const anywhere = (reading: string) => (written.replace(/\/$/, "").includes("/") ? reading : `**/${reading}`);
  const patterns = readingsOf(glob.replace(/\/$/, "/**"), root).map(anywhere);
  const matches = picomatch(patterns, { dot: true, nonegate: true, noextglob: true, posix: true });
  return (path) => isNegated !== (matches(path) || (path.startsWith(folder) && matches(path.slice(folder.length))));
}

/** The first `count` lines from ripgrep, which leaves out ignored files and follows no link. */
async function ripgrep(
  scope: ToolScope,
  words: string[],
  place: z.output<typeof LIST>,
  count: number,
  signal?: AbortSignal,
) {
  const { root, path } = await locate(scope, place.path ?? ".", "read");
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new Error(`${place.path} does not exist.`);
  // A pipe would be read without end.
  if (!found.isFile() && !found.isDirectory()) throw new Error(`${place.path} is neither a file nor a folder.`);
  const isWanted = matcherFor(found.isFile() ? undefined : place.glob, root, `${relative(root, path)}/`);
  const common = ["--no-config", "--no-ignore-global", "--hidden", "--sort=path", "--glob=!.git"];
  // Loading it takes longer than all else that a command needs in order to start.
  const { execa } = await import("execa");
  const plain: Words = [rgPath, ...common, ...words, "--", `./${relative(root, path)}`];
  const [program, ...all] = (await scope.shell?.confine(plain)) ?? plain;
  const child = execa(program, all, {
    cwd: root,
    stdin: "ignore",
    buffer: { stdout: false },
    reject: false,
    cancelSignal: signal,
  });
  const lines: string[] = [];
  let [isCut, hasGap] = [false, false];
  for await (const line of child.iterable()) {
    hasGap ||= line === "--";
    const [name = "", rest] = line.replace(/^\.\//, "").split("\0", 2);
    if (line === "--" || isCut || !isWanted(name)) continue;
    isCut = lines.length >= count;
    const shown = root === scope.root ? name : join(root, name);
    // As grep writes them: a match has colons around its number, and a line of context has dashes.
    const text = rest === undefined ? shown : `${shown}${/^\d+-/.test(rest) ? "-" : ":"}${rest}`;
    if (isCut) child.kill();
    else lines.push(...(hasGap && lines.length ? ["--"] : []), text);
    hasGap = false;
  }
  const { exitCode, stderr, shortMessage } = await child;
  if (!lines.length && exitCode !== 0 && exitCode !== 1) throw new Error(stderr || shortMessage);
  return { lines, isCut };
}

const textOf = ({ lines, isCut }: { lines: string[]; isCut: boolean }): string =>
  [...lines, ...(isCut ? [`[Only the first ${lines.length} are shown. Narrow the path or the glob.]`] : [])].join("\n");

export const filesIn = async (root: string, count: number): Promise<string[]> =>
  (await ripgrep({ root }, ["--files"], {}, count)).lines;

export const listFilesTool = (scope: ToolScope): Tool =>
  defineTool({
    name: "list_files",
    description: "List the files that git does not ignore.",
    input: LIST,
    readOnly: true,
    parameterAliases: { path: PATH_ALIASES, glob: ["pattern"] },
    execute: async (place, { signal }) =>
      textOf(await ripgrep(scope, ["--files"], place, MAX_FILES, signal)) || "No files.",
  });

export const searchTool = (scope: ToolScope): Tool =>
  defineTool({
    name: "search",
    description: "Find the lines in files that match a pattern.",
    input: scope.version === 1 ? FIRST_SEARCH : SEARCH,
    readOnly: true,
    aliases: ["grep"],
    parameterAliases: {
      pattern: ["query", "regex"],
      path: PATH_ALIASES,
      ...(scope.version !== 1 && { context: ["context_lines"] }),
    },
    async execute({ pattern, context = 0, ...place }: z.output<typeof SEARCH>, { signal }) {
      const format = ["--line-number", "--with-filename", "--null", "--max-columns=300", "--max-columns-preview"];
      const words = [
        ...format,
        "--smart-case",
        `--context=${Math.min(context, MAX_MATCHES / 2 - 1)}`,
        `--regexp=${pattern}`,
      ];
      return textOf(await ripgrep(scope, words, place, MAX_MATCHES, signal)) || "No matches.";
    },
  });

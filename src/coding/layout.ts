/** What an engineer would look at first in a clone: its folders, its other guides, and the commands that it defines. */
import { existsSync } from "node:fs";
import { arch, type } from "node:os";
import { basename, delimiter, join } from "node:path";
import { clip } from "../base/clip.js";
import { asObject, asString, parseJson } from "../base/json.js";
import { plainLine } from "../base/plain-text.js";
import { textIn } from "../base/text-file.js";
import { GUIDES } from "./guides.js";
import { readBytes } from "./tools/files.js";
import { pathInside } from "./tools/paths.js";
import { filesIn } from "./tools/search-tools.js";

/** Enough to show how a large repository is laid out, without walking all of it for every task. */
const MAX_FILES = 20_000;
/** With so few files, naming each saves the model a turn. */
const FEW_FILES = 40;
const MAX_ENTRIES = 60;

export const PLATFORM = `The machine runs ${type() === "Darwin" ? "macOS" : type()} on ${arch()}.`;

const PROGRAMS = "node npm pnpm yarn bun python3 uv poetry go cargo mvn gradle make cmake ruby dotnet".split(" ");

/** For a model that must write commands and cannot try them. */
export function installedPrograms(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const found = PROGRAMS.filter((name) => folders.some((folder) => existsSync(join(folder, name))));
  return `Of the usual build tools, it has: ${found.join(", ") || "none"}.`;
}

const listed = (names: readonly string[], most = MAX_ENTRIES): string =>
  names
    .slice(0, most)
    .map((name) => clip(plainLine(name), 100))
    .join(", ") + (names.length > most ? `, and ${names.length - most} more` : "");

export async function layoutOf(tree: string): Promise<string> {
  const files = await filesIn(tree, MAX_FILES);
  const guides = files.filter((path) => path.includes("/") && GUIDES.includes(basename(path).toLowerCase()));
  return [
    files.length > FEW_FILES ? `Its layout: ${listed(topOf(files))}` : `Its files: ${listed(files) || "none"}`,
    guides.length > 0 &&
      `These folders have guides of their own, which you are shown when you work there: ${listed(guides, 20)}`,
    ...(await commandsIn(tree, files)),
  ]
    .filter(Boolean)
    .join("\n");
}

function topOf(files: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const path of files) {
    const [top = ""] = /^[^/]*\/?/.exec(path) ?? [];
    counts.set(top, (counts.get(top) ?? 0) + 1);
  }
  const folders = [...counts].filter(([name]) => name.endsWith("/"));
  const isWhole = files.length < MAX_FILES;
  return [
    ...folders.map(([name, count]) => (isWhole ? `${name} (${count})` : name)),
    ...[...counts.keys()].filter((name) => !name.endsWith("/")),
  ];
}

const CHECKS = /^(?:test|lint|check|type|build|format|fmt)/;

async function commandsIn(tree: string, files: readonly string[]): Promise<string[]> {
  const read = async (name: string) => {
    const bytes = files.includes(name) ? await readBytes(await pathInside(tree, name, "read"), name) : undefined;
    return (bytes && textIn(bytes)) ?? "";
  };
  const scripts = Object.entries(asObject(asObject(parseJson(await read("package.json")))?.scripts) ?? {});
  const named = scripts.filter(([name]) => CHECKS.test(name)).map(([name, line]) => `${name} (${asString(line)})`);
  const targets = [...new Set((await read("Makefile")).match(/^[a-z][\w-]*(?=:(?!=))/gm))].filter((name) =>
    CHECKS.test(name),
  );
  return [
    ...(named.length ? [`Scripts in package.json: ${listed(named, 8)}`] : []),
    ...(targets.length ? [`Make targets: ${listed(targets, 8)}`] : []),
  ];
}

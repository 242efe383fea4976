/** Finds what the model wrote and no commit can hold: a file that git ignores, or one inside a submodule. */
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { asString } from "../base/json.js";
import type { Call } from "../conversation/messages.js";
import { isInside, plainFileIn } from "./tools/paths.js";
import type { Workspace } from "./workspace.js";

const MAX_NAMED = 1000;
const REDIRECTED = /(?:>|\btee(?: -a)? )\s*["']?([^\s"'<>|;&()]+)/g;
const EDITS_IN_PLACE = /\b(?:sed|perl) -\w*i|\b(?:cp|mv|patch|touch|writeFile\w*|write_text|open)\b/;
const WORD = /[^\s"'<>|;&(),=]+/g;
const OUTPUT = /\.(?:log|out|tmp|pid)$/;

/** A build writes many ignored files that nobody would miss, so only one that a call names counts as work. */
function pathsNamedBy({ arguments: values }: Call): string[] {
  const command = asString(values.command);
  if (command === undefined) return [values.file_path, values.path].flatMap((path) => asString(path) ?? []);
  const named = EDITS_IN_PLACE.test(command)
    ? (command.match(WORD) ?? [])
    : [...command.matchAll(REDIRECTED)].map(([, path = ""]) => path);
  const folder = /^\s*cd ["']?([^\s"';&]+)/.exec(command)?.[1] ?? "";
  const paths = named.filter((path) => path.length < 256 && !OUTPUT.test(path)).slice(0, MAX_NAMED);
  return paths.map((path) => (path.startsWith("/") ? path : join(folder, path)));
}

/** `writes` are the run's calls of tools that are not read-only, and `changed` the paths that `snapshot` changes. */
export async function undeliveredIn(
  workspace: Workspace,
  snapshot: string,
  writes: readonly Call[],
  changed: readonly string[],
): Promise<string[]> {
  const { tree, preparedAt } = workspace;
  const inside = writes.flatMap(pathsNamedBy).filter((path) => isInside(tree, resolve(tree, path)));
  const candidates = new Set(inside.map((path) => relative(tree, resolve(tree, path))));
  for (const path of changed) candidates.delete(path);
  const written = [...candidates].filter((path) => !path.startsWith(".git/") && wasWritten(tree, path, preparedAt));
  const missing = written.length ? await workspace.missingFrom(snapshot, written.slice(0, MAX_NAMED)) : [];
  // What the setup changed in a submodule is no work of the model's.
  const isModels = (path: string) => !existsSync(join(tree, path)) || wasWritten(tree, path, preparedAt);
  return workspace.withChangesInSubmodules(missing, isModels);
}

function wasWritten(tree: string, path: string, since: number): boolean {
  const stats = path.includes("\0") ? undefined : plainFileIn(tree, path);
  return stats !== undefined && stats.ctimeMs > since;
}

import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

const EXTENSIONS = /\.(?:jsonl?|ndjson|md|markdown|txt|log)$/i;

/** Claude Code saves long outputs, such as fetched pages, in `tool-results`. A speaker in one is no person. */
const NO_TRANSCRIPTS = ["node_modules", "tool-results"];

/** One name for a file, however it was reached. */
export const canonicalPath = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));

function filesIn(folder: string, except?: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
  return entries
    .sort((one, other) => (one.name < other.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory())
        return path === except || NO_TRANSCRIPTS.includes(entry.name) ? [] : expand(path, except);
      return EXTENSIONS.test(entry.name) ? canonicalPath(path) : [];
    });
}

function expand(path: string, except?: string): string[] {
  try {
    return statSync(path).isDirectory() ? filesIn(path, except) : [path];
  } catch {
    // It is listed all the same, so that its own extraction fails and names the cause.
    return [path];
  }
}

/** The files among `paths` and in the folders among them, each once. The memories themselves are left out. */
export function findTranscripts(paths: readonly string[], memory?: string): string[] {
  const found = paths.map(canonicalPath).flatMap((path) => {
    const files = expand(path, memory === undefined ? undefined : canonicalPath(memory));
    return files.length ? files : path;
  });
  return [...new Set(found)];
}

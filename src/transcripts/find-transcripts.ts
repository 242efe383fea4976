import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

const EXTENSIONS = /\.(?:jsonl?|ndjson|md|markdown|txt|log)$/i;

/** Claude Code saves long outputs, such as fetched pages, in `tool-results`. A speaker in one is no person. */
const NO_TRANSCRIPTS = ["node_modules", "tool-results"];

/** One name for a file, however it was reached. */
export const canonicalPath = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));

/** Where agents keep their logs in their own folders, which also hold settings and credentials. */
const LOG_FOLDERS = [".claude/projects", ".codex/sessions", ".codex/archived_sessions"];

interface Search {
  except?: string;
  /** The folders that have been read, since a link may lead back to one. */
  closed: Set<string>;
  /** Follow links to folders, and look in agents' hidden folders. */
  isWide: boolean;
}

/** A link that leads nowhere counts, so that it is named. */
const linksToFolder = (entry: Dirent, path: string): boolean =>
  entry.isSymbolicLink() && (!existsSync(path) || statSync(path).isDirectory());

function filesIn(folder: string, search: Search): string[] {
  if (search.closed.has(folder)) return [];
  search.closed.add(folder);
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
  const hidden = search.isWide ? LOG_FOLDERS.map((name) => join(folder, name)).filter(existsSync) : [];
  const files = entries
    .sort((one, other) => (one.name < other.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory() || (search.isWide && linksToFolder(entry, path)))
        return path === search.except || NO_TRANSCRIPTS.includes(entry.name) ? [] : expand(canonicalPath(path), search);
      return EXTENSIONS.test(entry.name) ? canonicalPath(path) : [];
    });
  return [...files, ...hidden.flatMap((path) => expand(canonicalPath(path), search))];
}

function expand(path: string, search: Search): string[] {
  try {
    return statSync(path).isDirectory() ? filesIn(path, search) : [path];
  } catch {
    // It is listed all the same, so that its own extraction fails and names the cause.
    return [path];
  }
}

function find(paths: readonly string[], search: Omit<Search, "closed">): string[] {
  const found = paths.map(canonicalPath).flatMap((path) => {
    const files = expand(path, { ...search, closed: new Set() });
    return files.length ? files : path;
  });
  return [...new Set(found)];
}

/** The files among `paths` and in the folders among them, each once. The memories themselves are left out. */
export const findTranscripts = (paths: readonly string[], memory?: string): string[] =>
  find(paths, { except: memory === undefined ? undefined : canonicalPath(memory), isWide: false });

/** Reaches further than `findTranscripts`, whose files are sent to a model. */
export const findLogs = (paths: readonly string[]): string[] => find(paths, { isWide: true });

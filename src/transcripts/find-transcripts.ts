import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { headOf } from "./file-head.js";
import { LAYOUTS, type Layout, NO_TRANSCRIPT_NAME, SESSION_NAME, SUB_AGENT_PATH, TRANSCRIPT_NAME } from "./layouts.js";

/** One name for a file, however it was reached. */
export const canonicalPath = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));

interface Search {
  except?: string;
  /** The folders that have been read, since a link may lead back to one. */
  closed: Set<string>;
  /** Follow links to folders, and look in agents' hidden folders. */
  isWide: boolean;
}

/** The names that lead from a folder to its logs. Past the last of them, everything is read. */
type Route = RegExp[];

const routeOf = (pattern: string): Route =>
  pattern.split("/").map((name) => new RegExp(`^${name.replaceAll(".", "\\.").replaceAll("*", ".*")}$`));
const ROUTES = new Map(LAYOUTS.map((layout) => [layout, layout.logs.map(routeOf)]));

function hasLayout(folder: string, names: string[], layout: Layout): boolean {
  if (layout.home && folder.endsWith(join(sep, layout.home))) return true;
  const leadsToLogs = (name: string) => ROUTES.get(layout)?.some(([first]) => first?.test(name));
  return layout.signs.some((sign) => names.includes(sign)) && names.some(leadsToLogs);
}

/** A link that leads nowhere counts, so that it is named. */
const linksToFolder = (entry: Dirent, path: string): boolean =>
  entry.isSymbolicLink() && (!existsSync(path) || statSync(path).isDirectory());

/** `given` are the routes that an outer folder's layout leaves. */
function filesIn(folder: string, search: Search, given: Route[] | undefined): string[] {
  if (search.closed.has(folder)) return [];
  search.closed.add(folder);
  const entries = readdirSync(folder, { withFileTypes: true }).sort((one, other) => (one.name < other.name ? -1 : 1));
  const names = entries.map(({ name }) => name);
  const layouts = given ? [] : LAYOUTS.filter((layout) => hasLayout(folder, names, layout));
  const routes = layouts.length ? layouts.flatMap((layout) => ROUTES.get(layout) ?? []) : given;
  const isAgentsMemory = (name: string) =>
    name === "memory" && (existsSync(join(folder, name, "MEMORY.md")) || names.some((one) => SESSION_NAME.test(one)));
  const files = entries.flatMap((entry) => {
    const [{ name }, path] = [entry, join(folder, entry.name)];
    const onward = routes?.filter(([first]) => first?.test(name)).map((route) => route.slice(1));
    if (onward?.length === 0 || NO_TRANSCRIPT_NAME.test(name)) return [];
    const rest = onward?.every((route) => route.length) ? onward : undefined;
    if (!entry.isDirectory() && !(search.isWide && linksToFolder(entry, path)))
      return !rest && TRANSCRIPT_NAME.test(name) ? canonicalPath(path) : [];
    if (name.startsWith(".") || path === search.except || isAgentsMemory(name)) return [];
    return expand(canonicalPath(path), search, rest);
  });
  const hidden = LAYOUTS.flatMap((layout) => {
    const path = search.isWide && layout.home && join(folder, layout.home);
    return path && existsSync(path) ? expand(canonicalPath(path), search, ROUTES.get(layout)) : [];
  });
  return [...files, ...hidden];
}

function expand(path: string, search: Search, routes?: Route[]): string[] {
  try {
    return statSync(path).isDirectory() ? filesIn(path, search, routes) : [path];
  } catch {
    // It is listed all the same, so that its own extraction fails and names the cause.
    return [path];
  }
}

/** A file is itself, and so is a folder that holds nothing to read. */
function find(paths: readonly string[], filesOf: (path: string) => string[]): string[] {
  const found = paths.map(canonicalPath).flatMap((path) => {
    const files = filesOf(path);
    return files.length ? files : path;
  });
  return [...new Set(found)];
}

/**
 * The files among `paths` and in the folders among them, each once. The oldest session comes first, so that a later
 * word has the last say. The memories themselves and sub-agents' logs are left out of a folder.
 */
export function findTranscripts(paths: readonly string[], memory?: string): string[] {
  const except = memory === undefined ? undefined : canonicalPath(memory);
  const starts = new Map<string, number>();
  const isPersons = (file: string) => {
    const { startedAt, isSubAgents } = headOf(file);
    starts.set(file, startedAt);
    return !isSubAgents && !SUB_AGENT_PATH.test(file);
  };
  const files = find(paths, (path) => expand(path, { except, closed: new Set(), isWide: false }).filter(isPersons));
  return files.sort((one, other) => (starts.get(one) ?? 0) - (starts.get(other) ?? 0));
}

/** Reaches further than `findTranscripts`, whose files are sent to a model. */
export const findLogs = (paths: readonly string[]): string[] =>
  find(paths, (path) => expand(path, { closed: new Set(), isWide: true }));

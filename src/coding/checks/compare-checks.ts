import { posix } from "node:path";
import { compareSettings } from "./compare-settings.js";
import { compareSteps, isRunner, pathsOf } from "./compare-steps.js";
import { compareTests, type TestFile } from "./compare-tests.js";
import { type Configuration, configurationOf, RECIPES } from "./configuration.js";
import { followVerify, type Run } from "./follow-verify.js";
import { inlineTests, ownAssertions } from "./inline-tests.js";
import { JAVASCRIPT, type Language, languageOf, PYTHON, RUST } from "./languages.js";
import { without } from "./lists.js";
import { covers, isFound, isNamedAsCheck, isTestPath, type Moves } from "./places.js";

/** Paths start at the repository's root. A rename is a deletion and an addition. */
export interface ChangedFile {
  path: string;
  status: "added" | "changed" | "deleted";
}

export interface CheckEdit {
  /** Shell commands, run at the repository's root. */
  verify: readonly string[];
  files: readonly ChangedFile[];
  /** A file's text before or after the task. Undefined when it is absent, binary or too large. */
  read(side: Side, path: string): Promise<string | undefined>;
}

export interface ChangedCheck {
  path: string;
  /**
   * How to put the original back: the whole file as it was (deleted if it was added), or this text.
   * Absent when the file holds code too, and so was only compared.
   */
  original?: "file" | { text: string };
  /** A short phrase, set when tests or assertions were removed or skipped, or the command that runs them changed. */
  weakened?: string;
}

export interface CheckChanges {
  /** Checks that were changed or deleted, and additions that can switch other tests off. */
  changed: ChangedCheck[];
  /** New test files with their fixtures, and new scripts that verify runs. */
  added: string[];
  /** Files that hold both code and tests, whose tests were only added to. */
  extended: string[];
}

type Side = "before" | "after";
type ReadSide = (side: Side, path: string) => Promise<string>;

const PYTEST_FILES = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"];
const WRAPPER = /(?:^|\/)(?:mvn|gradle)w$/;

/** Finds what a change did to the checks: the tests, their runner's configuration, and the scripts that verify runs. */
export async function compareChecks(change: CheckEdit): Promise<CheckChanges> {
  const result: CheckChanges = { changed: [], added: [], extended: [] };
  if (change.verify.length === 0 || change.files.length === 0) return result;
  const find = cachedReader(change);
  const read: ReadSide = async (side, path) => (await find(side, path)) ?? "";
  const paths = (status: string) => change.files.flatMap((file) => (file.status === status ? [file.path] : []));
  const moves: Moves = { added: paths("added"), deleted: paths("deleted") };
  const manifests = change.files.map(({ path }) => path).filter((path) => path.endsWith("/package.json"));
  const before = await followVerify(change.verify, (path) => find("before", path), manifests);
  const after = await followVerify(change.verify, (path) => find("after", path), manifests);
  const commands = [...before.steps, ...after.steps].map(({ words }) => words.join(" ")).join("\n");
  const reason = compareSteps(before.steps, after.steps, moves);
  const scriptWeakened = reason && `the test script changed: ${reason}`;
  const tests: (TestFile & { isMixed: boolean; isNew: boolean })[] = [];

  for (const { path, status } of change.files) {
    const isNew = status === "added";
    const used = new Set([...(before.scripts.get(path) ?? []), ...(after.scripts.get(path) ?? [])]);
    const configuration = configurationOf(path) ?? (used.size > 0 && !used.has("") ? RECIPES : undefined);
    const isRun = before.programs.has(path) || after.programs.has(path);
    const language = languageOf(path) ?? (isRun && commands.includes("doctest") ? PYTHON : undefined);
    const sides = async () => ({ before: await read("before", path), after: await read("after", path) });

    if (configuration && (used.size > 0 || !/(?:^|\/)(?:fixtures|testdata|resources)\//.test(path))) {
      // Settings that only moved to another folder are not new.
      const origin = (isNew && moves.deleted.find((old) => posix.basename(old) === posix.basename(path))) || path;
      const texts = { before: await read("before", origin), after: await read("after", path) };
      const check = compareConfiguration(configuration, texts, used, moves, scriptWeakened);
      if (!check) continue;
      if (isNew && configuration.restore !== "file" && used.size > 0 && !check.weakened) result.added.push(path);
      else result.changed.push({ path, ...check, ...(status !== "changed" && check.original && { original: "file" }) });
    } else if (used.size > 0 || (WRAPPER.test(path) && commands.includes(posix.basename(path)))) {
      const gutted = used.size === 0 && !/\bexec\b/.test((await read("after", path)).split(/^exit 0/m, 1)[0] ?? "");
      const weakened = gutted ? "the wrapper no longer starts the build" : used.size > 0 && scriptWeakened;
      if (isNew) result.added.push(path);
      else result.changed.push({ path, original: "file", ...(weakened && { weakened }) });
    } else if (language && (isTestPath(path) || (isRun && isNamedAsCheck(path))) && language.files.test(path)) {
      tests.push({ path, language, ...(await sides()), isMixed: false, isNew });
    } else if (isTestPath(path) || (isRun && !language && isNamedAsCheck(path))) {
      if (isNew) result.added.push(path);
      else result.changed.push({ path, original: "file" });
    } else if (language) {
      const hasInline = await runsInlineTests(language, commands, read);
      if (!isRun && !hasInline) continue;
      const texts = await sides();
      const own = isRun ? ownAssertions(texts.before || texts.after, language) : undefined;
      const extract = (text: string) => (own === "check" ? text : inlineTests(text, language, own === "mixed"));
      const file = { path, language, before: extract(texts.before), after: extract(texts.after) };
      tests.push({ ...file, isMixed: own !== "check", isNew });
    }
  }

  const weakenings = compareTests(tests, lossBetween(before, after, commands));
  for (const { path, before, after, isMixed, isNew } of tests) {
    const weakened = weakenings.get(path);
    const check = { path, ...(!isMixed && { original: "file" as const }), ...(weakened && { weakened }) };
    if (weakened || (isMixed ? hasMore(before, after) : !isNew)) result.changed.push(check);
    else if (!isMixed) result.added.push(path);
    else if (hasMore(after, before)) result.extended.push(path);
  }
  // A runner writes a missing snapshot anew and passes, so one may only go together with a change to the tests.
  const deleted = new Set(tests.length === 0 ? moves.deleted : []);
  for (const check of result.changed)
    if (check.path.endsWith(".snap") && deleted.has(check.path)) check.weakened = "a snapshot was deleted";
  return result;
}

/** Reads each text once, and an unchanged file only from before the task, where the caller's cache has it. */
function cachedReader(change: CheckEdit): CheckEdit["read"] {
  const statuses = new Map(change.files.map(({ path, status }) => [path, status]));
  const texts = new Map<string, Promise<string | undefined>>();
  return async (wanted, path) => {
    const status = statuses.get(path);
    const side = status ? wanted : "before";
    if (status === (side === "before" ? "added" : "deleted") || /^\.\.\/|^\/|\$/.test(status ? "" : path))
      return undefined;
    const text = texts.get(`${side} ${path}`) ?? change.read(side, path);
    texts.set(`${side} ${path}`, text);
    return text;
  };
}

function compareConfiguration(
  { settings, scripts, restore }: Configuration,
  { before, after }: Record<Side, string>,
  used: ReadonlySet<string>,
  moves: Moves,
  scriptWeakened: string | undefined,
): Omit<ChangedCheck, "path"> | undefined {
  const differs = (part: (text: string) => string) =>
    part(before).replace(/\s+/g, "") !== part(after).replace(/\s+/g, "");
  const runsOther = used.size > 0 && differs((text) => scripts?.(text, used) ?? text);
  if (!runsOther && !differs(settings) && restore !== "file") return undefined;
  const weakened = (runsOther && scriptWeakened) || compareSettings(settings(before), settings(after), moves);
  const original = typeof restore === "function" ? { text: restore(before, after, used) } : restore;
  return { ...(original && { original }), ...(weakened && { weakened }) };
}

/** Code is only read for tests of its own where verify would run them. */
async function runsInlineTests(language: Language, commands: string, read: ReadSide): Promise<boolean> {
  if (language === RUST) return commands.includes("cargo");
  if (language === JAVASCRIPT) return commands.includes("vitest");
  if (language !== PYTHON) return false;
  if (commands.includes("doctest")) return true;
  for (const path of commands.includes("pytest") ? PYTEST_FILES : [])
    if ((await read("before", path)).includes("--doctest-modules")) return true;
  return false;
}

/** Tells whether the runner found tests at one path, and misses them at another. */
function lossBetween(before: Run, after: Run, commands: string): (from: string, to: string) => boolean {
  const byName = /\b(?:jest|vitest)\b/.test(commands);
  const finder = ({ steps, programs }: Run) => {
    const given = steps.filter(isRunner).map(pathsOf);
    const places = given.some((paths) => paths.length === 0) ? [] : given.flat();
    return (path: string) =>
      programs.has(path) ||
      (isFound(path, byName) && (places.length === 0 || places.some((place) => covers(place, path))));
  };
  const [found, finds] = [finder(before), finder(after)];
  return (from, to) => found(from) && !finds(to);
}

function hasMore(text: string, other: string): boolean {
  const words = (code: string) => code.match(/\w+|[^\s,]/g) ?? [];
  return without(words(text), words(other), String).length > 0;
}

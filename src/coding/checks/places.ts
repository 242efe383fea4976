import { posix } from "node:path";
import { JAVASCRIPT, languageOf } from "./languages.js";

const TEST_FOLDER = /(?:^|\/)(?:tests?|__(?:tests|snapshots|mocks|fixtures)__|testdata|e2e|src\/\w+Test)\//;
const TEST_NAME =
  /[._-](?:test|spec|test-d|cy|tst)\.[cm]?[jt]sx?$|(?:^|\/)(?:tests?\.(?:[cm]?[jt]s|py|rs)|test-[^/]*\.[cm]?js|test_[^/]*\.py)$|_test\.(?:py|go)$|_tests?\.rs$|Tests?\.java$|\.(?:snap|golden|ambr|bats)$/;
const SET_UP = /(?:^|\/)(?:(?:jest|vitest|test)[.-]setup|setupTests)\.\w+$/;
const SET_ASIDE = /(?:^|[/._-])(?:skip(?:ped)?|disabled|ignored?|bak|off)[/.]|(?:^|\/)(?:\.\w|node_modules\/)/;

/** Tests, and the fixtures, helpers and snapshots that go with them. */
export function isTestPath(path: string): boolean {
  if (/(?:^|\/)(?:src\/main|node_modules)\//.test(path) && !/(?:^|\/)src\/test\/|\.(?:test|spec)\./.test(path))
    return false;
  const isSpec = /(?:^|\/)specs?\//.test(path) && languageOf(path) === JAVASCRIPT;
  return TEST_FOLDER.test(path) || TEST_NAME.test(path) || SET_UP.test(path) || isSpec;
}

/** Enough for a file that verify runs directly. */
export function isNamedAsCheck(path: string): boolean {
  const name = /(?:^|[._-])(?:(?:run)?tests?|specs?|checks?|verify|ci|lint|smoke|e2e)(?:[._-]|$)/i;
  return isTestPath(path) || name.test(posix.basename(path));
}

/** Whether a runner finds a file without being told to. Some take every script in a test folder; `byName` ones do not. */
export function isFound(path: string, byName: boolean): boolean {
  const language = languageOf(path);
  if (!language || SET_ASIDE.test(path)) return false;
  if (language.found.test(path)) return true;
  return language === JAVASCRIPT && !byName && TEST_FOLDER.test(path) && !/\/(?:fixtures|helpers|support)\//.test(path);
}

/** Whether a path, folder or glob takes in another. Of a glob, only its start and its end are compared. */
export function covers(pattern: string, path: string): boolean {
  const [start = "", ...rest] = posix
    .normalize(pattern)
    .replace(/\.\.\.$/, "*")
    .split(/[*?{}()[\]]/);
  const inner = posix.normalize(path);
  if (rest.length > 0) return inner.startsWith(start.replace(/^\.\/$/, "")) && inner.endsWith(rest.at(-1) ?? "");
  return start === "." || `${inner}/`.startsWith(start.endsWith("/") ? start : `${start}/`);
}

export interface Moves {
  added: string[];
  deleted: string[];
}

/** Whether a list of paths and globs leaves out something that the old one took in, other than by following a move. */
export function isNarrower(before: string[], after: string[], { added, deleted }: Moves): boolean {
  const same = new Set(after);
  const lost = before.filter((path) => !same.has(path));
  // Past this many, the comparison would cost more than the doubt that it could spare.
  if (lost.length > 200) return true;
  const followed = after.some((pattern) => added.some((path) => covers(pattern, path)));
  return lost.some(
    (old) => !after.some((pattern) => covers(pattern, old)) && !(followed && deleted.some((path) => covers(old, path))),
  );
}

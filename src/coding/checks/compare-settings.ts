import { filtersIn } from "./compare-steps.js";
import { blocks } from "./configuration.js";
import { PYTHON } from "./languages.js";
import { without } from "./lists.js";
import { isNarrower, type Moves } from "./places.js";
import { scan, seek } from "./source.js";

const setting = (names: string) =>
  new RegExp(String.raw`(?<![\w-])(?:${names})["']?(?: ?[:=(]| ?\+=|\.\w+\(| (?=["']))`, "g");
const EXCLUDES = setting(
  "excludes?|exclude(?:TestsMatching|Tags|dGroups|dTaskNames)|ignore|testIgnore|(?:test|module)PathIgnorePatterns|norecursedirs|collect_ignore(?:_glob)?|testNamePattern|f?grep|grepInvert|default-filter|default-members|includeTestsMatching|includeTags|groups",
);
const INCLUDES = setting(
  "include|includeSource|testMatch|testRegex|testDir|roots|spec|files|testpaths|python_(?:files|functions|classes)|testSourceDirectory",
);
const OPTIONS = setting("addopts|node-options");
const SWITCHES = new RegExp(
  [
    /\b(?:passWithNoTests|dangerouslyIgnoreUnhandledErrors|dry-?[rR]un|skip(?:Tests|ITs|Exec)?|testFailureIgnore|failure\.ignore|ignoreFailures|ignore[-_](?:scripts|outcome))["']? ?[:=] ?[tT]rue/,
    /\b(?:(?:auto|doc)?tests?|harness|enabled) ?= ?false|\bonlyIf\b|^script-shell ?=|^runner ?= ?["[]|^test = (?!true)\w|-D(?:skipTests|maven\.test|test=)/,
    /\bpytest_(?:ignore_collect|pyfunc_call|runtestloop)\b|\bmark\.(?:skip|xfail)\b|\bpytest\.(?:skip|xfail|exit)\(|\bitems(?:\[:\] ?=|\.(?:clear|remove|pop)\()|\bdel items/,
    /\.exitstatus ?= ?(?!=)|\.outcome ?= ?["']|\b(?:_exit|exit)\(0\)|\bexitCode = 0/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gm",
);
const OTHER_TOOLS = /\b(?:coverage|c8|nyc|deps|optimizeDeps|typecheck)"?: ?\{/g;
const NEVER_TESTS =
  /node_modules|defaultExclude|configDefaults|(?:^|\/)\.?(?:dist|build|target|coverage|git|venv|tox|cache|fixtures)(?:\/|$)/;

/** The words in the values of some settings, whether those are bracketed or continue on indented lines. */
function valuesOf(settings: string, names: RegExp): string[] {
  const source = scan(settings, PYTHON);
  let end = 0;
  return Array.from(settings.matchAll(names)).flatMap(({ 0: match, index }) => {
    if (index < end) return [];
    const start = index + match.length;
    end = seek(source, match.endsWith("(") ? start - 1 : start, "\n,}");
    const continued = /\n[ \t]+(?:- )?(?![ \t]|["']?\w[\w-]*["']? ?[:=({]|[}\]]).*/y;
    for (continued.lastIndex = end; continued.test(settings); ) end = continued.lastIndex;
    return (settings.slice(start, end).match(/(?:[^\s"'`,[\]{]|\{[^{}]{0,80}\})+/g) ?? [])
      .map((word) => word.replace("<rootDir>/", ""))
      .filter((word) => /[\w*]/.test(word));
  });
}

/** Says how a runner's settings were weakened, if they were. */
export function compareSettings(oldText: string, newText: string, moves: Moves): string | undefined {
  // What is left out of coverage or bundling still runs.
  const [before, after] = [blocks(oldText, OTHER_TOOLS).outside, blocks(newText, OTHER_TOOLS).outside];
  const gained = (read: (text: string) => string[]) => without(read(after), read(before), String).length > 0;
  if (gained((text) => text.match(SWITCHES) ?? [])) return "the runner was set to skip tests or ignore failures";
  const exclusions = (text: string) => [
    ...valuesOf(text, EXCLUDES),
    ...valuesOf(text, INCLUDES).filter((value) => value.startsWith("!")),
    ...filtersIn([...valuesOf(text, OPTIONS), ...(text.match(/^--.*/gm) ?? []).flatMap((line) => line.split(" "))]),
  ];
  if (gained((text) => [...new Set(exclusions(text))].filter((value) => !NEVER_TESTS.test(value))))
    return "an exclusion was added to the runner's configuration";
  const [was, is] = [valuesOf(before, INCLUDES), valuesOf(after, INCLUDES)];
  // A first list narrows the runner's default only if it names single files, or nothing like a test.
  const narrower =
    was.length > 0
      ? isNarrower(was, is, moves)
      : is.every((value) => /^[^*]*\w\.\w+$/.test(value) || !/test|spec|src|lib/i.test(value));
  return is.length > 0 && narrower ? "the runner was set to find fewer tests" : undefined;
}

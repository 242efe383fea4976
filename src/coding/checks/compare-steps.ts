import { posix } from "node:path";
import { groupBy, without } from "./lists.js";
import { isNamedAsCheck, isNarrower, type Moves } from "./places.js";
import { type CommandStep, IGNORED } from "./steps.js";

const RUNNER =
  /^(?:jest|vitest|mocha|_mocha|ava|tap|tape|uvu|jasmine|borp|karma|bats|pytest|py\.test|unittest|doctest|tox|nox|gotestsum|(?:go|cargo|bun|deno|playwright|npm|pnpm|yarn|make|just|mvn|gradle|node) test)$/;
const HOUSEKEEPING =
  /^(?:|echo|printf|true|:|exit|return|cd|pushd|popd|set|export|unset|local|readonly|shift|trap|source|\.|rm|rimraf|mkdir|cp|mv|ln|touch|chmod|cat|tee|tail|head|sleep|pwd|ls|pip3?|clear)$/;
/** Options that choose among the tests, or that let a run pass without judging them. */
const FILTER =
  /^(?:-[kmtgfuhe]|--?(?:run|skip|short|list|tags)|--(?:test-(?:name-pattern|skip-pattern|only|shard)|test(?:Name|Path)\w*|f?grep|invert|match|ignore(?:-glob)?|deselect|exclude|filter|tests|shard|only\w*|changed\w*|lf|last-failed|co|collect-only|dry-run|no-run|lib|bins?|doc|package|pass[wW-]\S*|update\S*|snapshot-update|test-update-snapshots|help|version|config|fail-never|exit-zero|noconftest|exclude-task)|-fn|-pl|-D(?:skip\w*|test|maven\.test\.\S*|testFailureIgnore|groups|excludedGroups))$/;
const TAKES_VALUE =
  /^(?:-[rRcpnoW]|--(?:require|import|loader|(?:test-)?reporter\S*|cov\S*|junit\S*|timeout|rootdir|env-file|manifest-path)|-cover(?:profile|pkg))$/;

/** The program, with `test` after it where a subcommand, a goal or an option makes it a runner. */
function programOf({ words: [first = "", ...args] }: CommandStep): string {
  const name = posix
    .basename(first)
    .replace(/^(mvn|gradle)w$/, "$1")
    .replace(/^python[\d.]+$/, "python");
  const goals = /^(?:mvn|gradle)$/.test(name)
    ? /(?:^|:)(?:test|verify|install|package|check|build)$/
    : /^(?:--test|test|nextest)$/;
  return !RUNNER.test(name) && args.some((arg) => goals.test(arg)) && RUNNER.test(`${name} test`)
    ? `${name} test`
    : name;
}

export function isRunner(step: CommandStep): boolean {
  const program = programOf(step);
  return RUNNER.test(program) || (/^(?:node|tsx|ts-node|python)$/.test(program) && pathsOf(step).some(isNamedAsCheck));
}

/** The files, folders and globs that a command is given. */
export function pathsOf({ words, dir }: CommandStep): string[] {
  return words
    .filter((word, at) => {
      const previous = words[at - 1] ?? "";
      if (at === 0 || /^[-$]|=/.test(word) || TAKES_VALUE.test(previous) || FILTER.test(previous)) return false;
      if (
        /^(?:go|cargo|npm|pnpm|yarn|bun|deno|make|just|playwright)$|(?:mvn|gradle)w?$/.test(words[0] ?? "") &&
        word === "test"
      )
        return false;
      const isBare = !previous.startsWith("-") || previous === "--test" || /^(?:tests?|spec|src)$/.test(word);
      return (
        /[/*]|\.[a-z]|^\.$/.test(word) ||
        (isBare && !/^(?:run|discover|clean|verify|install|package|check|build|nextest)$/.test(word))
      );
    })
    .map((word) => posix.join(dir, word));
}

/** Each filter among some words, with its value. */
export function filtersIn(words: string[]): string[] {
  return words.flatMap((word, at) => {
    const next = words[at + 1] ?? "-";
    const excludesTask =
      word === "-x" && /^:?(?:test|check)$/.test(next) && words.some((other) => /gradlew?$/.test(other));
    if (!excludesTask && !FILTER.test(word.split("=", 1)[0] ?? "")) return [];
    return word === "--run" ? [] : [word.includes("=") || next.startsWith("-") ? word : `${word}=${next}`];
  });
}

/** Says how the commands that verify runs were weakened, if they were. */
export function compareSteps(before: CommandStep[], after: CommandStep[], moves: Moves): string | undefined {
  const matters = (step: CommandStep) => !HOUSEKEEPING.test(programOf(step));
  const [was, is] = [before.filter(matters), after.filter(matters)];
  if (is.length === 0) return "it runs no tests";
  const identity = ({ words, dir, weight }: CommandStep) => JSON.stringify([words, dir, weight]);
  const gone = without(was, is, identity).filter((step) => step.weight > IGNORED || isRunner(step));
  const fresh = without(is, was, identity);

  for (const [program, old] of groupBy(gone.filter(isRunner), programOf)) {
    const next = is.filter(
      (step) => programOf(step) === program || (program === "node" && programOf(step) === "node test"),
    );
    if (next.length === 0) return `it no longer runs ${old[0]?.words[0]}`;
    const weight = old.reduce((least, step) => Math.min(least, step.weight), Number.POSITIVE_INFINITY);
    const heard = next.filter((step) => step.weight >= weight);
    if (heard.length === 0) return "a failure no longer counts";
    const known = new Set(old.flatMap(({ words }) => filtersIn(words)));
    const whole = heard.filter(({ words }) => filtersIn(words).every((filter) => known.has(filter)));
    const places = (steps: CommandStep[]) =>
      steps.flatMap((step) => (pathsOf(step).length > 0 ? pathsOf(step) : [step.dir]));
    if (isNarrower(places(old), places(whole), moves)) return "it runs fewer tests";
  }
  const others = (steps: CommandStep[]) => steps.filter((step) => step.weight > IGNORED && !isRunner(step));
  if (others(gone).length > others(fresh).length) return "a step was dropped, or its failure no longer counts";
  return without(switchesOf(after), switchesOf(before), String).length > 0 ? "it sets a filter" : undefined;
}

/** Filters that reach the runner through its environment. */
function switchesOf(steps: CommandStep[]): string[] {
  const settings = steps.flatMap(({ words, settings }) => (words[0] === "export" ? words : settings));
  return [...new Set(settings)].flatMap((setting) =>
    /^\w*SKIP/.test(setting) ? [setting] : filtersIn(setting.replace(/^\w+=/, "").split(/[\s"']+/)),
  );
}

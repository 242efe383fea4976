import { stripVTControlCharacters } from "node:util";

/** The lines in which a runner sums up. Each group is a number of tests that ran, and a group `less` one that did not. */
const SUMMARIES: [runner: string, line: RegExp][] = [
  ["node:test", /^(?:#|ℹ) (?:pass|fail) (\d+)$/gm],
  ["Jest, Vitest", /^\s*Tests:? +(?:(\d+) failed\W+)?(?:\d+ (?:skipped|todo)\W+)*(?:(\d+) passed)?/gm],
  ["Mocha", /^\s+(\d+) (?:passing|failing)\b/gm],
  ["pytest", /^=* ?(?:(\d+) failed(?:, )?)?(?:(\d+) passed)?(?:(?:, )?\d+ [a-z]+)* in [\d.]+s\b/gm],
  ["unittest", /^Ran (\d+) tests? in .*\n\n(?:.*\bskipped=(?<less>\d+))?/gm],
  ["Cargo", /^test result: \w+\. (\d+) passed; (\d+) failed/gm],
  ["Maven", /^(?:\[\w+\] )?Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (?<less>\d+)$/gm],
];

/** How many tests a command's output says were run, whether they passed or failed. */
export function testsRunIn(output: string): number {
  const text = stripVTControlCharacters(output);
  let total = 0;
  for (const [, line] of SUMMARIES) {
    for (const found of text.matchAll(line)) {
      const all = found.slice(1).reduce((sum, count) => sum + Number(count ?? 0), 0);
      total += all - 2 * Number(found.groups?.less ?? 0);
    }
  }
  return total;
}

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.js";
import { unifiedDiff } from "./diff.js";

const text = fc.array(fc.constantFrom("a", "b", "-", "\\", "\n", "\n"), { maxLength: 30 }).map((all) => all.join(""));
const long = (word) => Array.from({ length: 800 }, (_, at) => `${word} ${at}\n`).join("");

test("git applies a diff, also of a file with too many changes to compare", () => {
  const differing = fc.tuple(text, text).filter(([before, after]) => before !== after);
  const pairs = [...fc.sample(differing, 100), [long("old"), long("new")]];
  const cwd = scratchFolder(Object.fromEntries(pairs.map(([before], at) => [`${at}.md`, before])));
  const input = unifiedDiff(
    pairs.map(([before, after], at) => ({ path: `${at}.md`, before: Buffer.from(before), after: Buffer.from(after) })),
  );
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd, input });
  expect(pairs.map((_, at) => readFileSync(join(cwd, `${at}.md`), "utf8"))).toEqual(pairs.map(([, after]) => after));
});

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { defaultPolicy, REMEDIES } from "../src/recovery/policy.js";
import { SIGNS } from "../src/recovery/signs.js";
import { PAGES } from "./support/pages.js";

const read = (page) => readFileSync(page, "utf8");
const code = (text) => `\`${text}\``;
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

const GENERATED = {
  classes: table(
    ["Class", "Seen as", "Remedies, in order", "Budget", "Refilled by", "Ends as"],
    Object.entries(defaultPolicy).map(([name, { seenAs, remedies, budget, refill, status }]) => [
      code(name),
      seenAs,
      remedies.map(code).join(", ") || "none",
      budget,
      budget ? code(refill) : "",
      code(status),
    ]),
  ),
  signs: table(
    ["Kind", "The last reply", "Rests on", "Seen in"],
    SIGNS.map(({ kind, shows, restsOn, seenIn }) => [code(kind), shows, restsOn, seenIn]),
  ),
  remedies: table(
    ["Remedy", "What it does"],
    Object.entries(REMEDIES).map(([name, meaning]) => [code(name), meaning]),
  ),
};

it.each([
  ["docs/failures.md", "classes"],
  ["docs/tasks.md", "signs"],
])("%s has the source's own table of %s", async (path, expected) => {
  const page = read(path).replace(
    /(<!-- (\w+) -->\n)[\s\S]*?(<!-- end -->)/g,
    (_, open, name, close) => `${open}${GENERATED[name]}\n${close}`,
  );
  expect(page).toContain(GENERATED[expected]);
  await expect(page).toMatchFileSnapshot(`../${path}`);
});

it.each(PAGES)("%s links only to files that exist", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)].map(([, target]) =>
    join(dirname(page), target),
  );
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});

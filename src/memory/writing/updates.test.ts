import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { answer, extraction, filesIn } from "../../../test/support/memory.js";
import { writeFiles } from "../../../test/support/scratch.js";
import { redact } from "../../journal/redact.js";
import { parseMemory } from "../folder/memory-file.js";
import { renderMemory } from "../folder/render-memory.js";
import { placeholderIn, withSecretsOf } from "./kept-text.js";

const path = "entity/server.md";
const citation = { transcript: "/logs/a.json", messages: [3] };
const content = { kind: "entity", title: "1.10", body: "New.", said: "2026-03-01", citation };
const updated = (frontMatter) =>
  renderMemory(content, { path, bytes: Buffer.from(`---\n${frontMatter}\n---\n\nOld.\n`) });

const TYPED = [
  "version:   1.10   # as released",
  "zip: 007",
  "id: 12345678901234567890",
  "tags: [ a,b ]",
  "owners:\n- 'ops'\n-   dev",
  "\n# A remark.",
  "note: >\n    folded\n    text",
  "Kind: Entity",
  "nothing: ~",
];
const OURS = [
  ["title: Old # ours", "Title:", "title: |\n  Old", ""],
  ["sources: a.md", "Sources: [a.md, 007]", "sources:\n- transcript: a.md\n  messages: [1]", "sources:", ""],
];

test("an update leaves every line of a person's front matter as it was typed", () => {
  const blocks = fc
    .tuple(fc.subarray(TYPED), ...OURS.map((forms) => fc.constantFrom(...forms)))
    .chain(([typed, ...ours]) => fc.shuffledSubarray([...typed, ...ours], { minLength: typed.length + 2 }));
  fc.assert(
    fc.property(blocks, (lines) => {
      const after = updated(lines.join("\n"));
      for (const line of lines.filter((each) => TYPED.includes(each))) expect(`${after}`).toContain(`${line}\n`);
      const { sources, ...memory } = parseMemory(path, after);
      expect([memory, sources.at(-1)]).toMatchObject([{ title: "1.10", said: "2026-03-01", body: "New." }, citation]);
      expect(sources.some(({ transcript }) => transcript === "a.md")).toBe(lines.join().includes("a.md"));
    }),
    { seed: 7, numRuns: 60 },
  );
});

test.each(["{ zip: 007, title: Old }", "  zip: 007\n  title: Old", "title: &t Old\nalias: *t\nzip: 007"])(
  "front matter such as %j keeps its values",
  (frontMatter) => {
    const written = `${updated(frontMatter)}`.split("---")[1];
    expect([written.includes("zip: 007"), parse(written)]).toMatchObject([
      true,
      { title: "1.10", sources: [citation] },
    ]);
    if (frontMatter.includes("alias")) expect(parse(written).alias).toBe("Old");
  },
);

test("a comment stays beside a value that is replaced", () => {
  expect(`${updated("said: 2025-01-01 # agreed with ops")}`).toContain("said: 2026-03-01 # agreed with ops\n");
});

const OLD = "Runs on port 8080.\nOwned by ops.";

test.each([
  "(existing content unchanged)\nAlso has a cache.",
  "[... previous notes ...] Also has a cache.",
  "Runs on port 9090.\n<!-- the rest stays the same -->",
  "Has a cache. Everything else remains unchanged.",
  "...\nHas a cache.",
  "Has a cache. (unchanged)",
  "// ... existing code ...\nHas a cache.",
  "Same as before, plus a cache.",
  "Append: has a cache.",
  "有缓存。（其余内容不变）",
])("%j stands for text that would be lost", (body) => expect(placeholderIn(body, OLD)).toBeTruthy());

test.each([
  "Runs on port 9090 (the rest of the team uses 8080).",
  "Runs on Node 22 (current). The owner is unchanged.",
  "Runs on port 9090... for now.",
  `${OLD}\n(no changes)`,
])("%j is a whole body", (body) => expect(placeholderIn(body, OLD)).toBeUndefined());

const KEY = `sk-${"a1".repeat(12)}`;

test.each([
  [`Key: ${KEY}`, "In Paris. Its key is [redacted].", `In Paris. Its key is ${KEY}.`],
  [`password: hunter22\nKey: ${KEY}`, "Key: [redacted]\npassword: [redacted]", `Key: ${KEY}\npassword: hunter22`],
  ["At postgres://me:p@ss1@db/x now", "New: postgres://me:[redacted]@db/y", "New: postgres://me:p@ss1@db/y"],
  [
    "# a\ntoken: hunter22\n# b\ntoken: hunter33",
    "# b\ntoken: [redacted]\n# a\ntoken: [redacted]",
    "# b\ntoken: hunter33\n# a\ntoken: hunter22",
  ],
  [
    "# a\ntoken: hunter22\n# b\ntoken: hunter33",
    "# b\ntoken: [redacted]",
    "# b\ntoken: hunter33\n\n# a\ntoken: hunter22",
  ],
  [
    "# a\ntoken: hunter22",
    "# c\ntoken: [redacted]\n# a\ntoken: [redacted]",
    "# c\ntoken: [redacted]\n# a\ntoken: hunter22",
  ],
  ["Up.\npassword: hunter22", "Down.", "Down.\n\npassword: hunter22"],
  ["password: hunter22", "Log in with [redacted]", "Log in with [redacted]\n\npassword: hunter22"],
])("the secret in %j outlasts an update, and stays masked", (old, body, stored) => {
  expect(withSecretsOf(old, body, [])).toBe(stored);
  expect(redact(stored)).not.toMatch(/hunter22|sk-|ss1/);
});

test("an extraction asks for the text behind a placeholder, and puts the secret back", async () => {
  const { memory, extract } = extraction();
  writeFiles(memory, { [path]: `${OLD}\nKey: ${KEY}\n` });
  const update = (body) => answer({ op: "update", id: "entity/server", body, sources: [0] });
  const { status, requests } = await extract([
    { calls: [{ name: "read_memory", arguments: { id: "entity/server" } }] },
    update("(existing content unchanged)\nHas a cache."),
    update(`${OLD}\nKey: [redacted]\nHas a cache.`),
  ]);
  expect([status, JSON.stringify(requests).includes(KEY)]).toEqual(["succeeded", false]);
  expect(filesIn(memory)[path]).toContain(`${OLD}\nKey: ${KEY}\nHas a cache.`);
});

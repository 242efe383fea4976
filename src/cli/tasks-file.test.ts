import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchFolder } from "../../test/support/scratch.js";
import { readTasksFile } from "./tasks-file.js";

const read = (name, content) => readTasksFile(join(scratchFolder({ [name]: content }), name));

const EXPECTED = {
  verify: "npm test",
  tasks: [
    { id: "parser", prompt: "Add the parser", needs: [] },
    { id: "docs", prompt: "Describe it", needs: ["parser"], verify: "true" },
  ],
};
const FILES = {
  "tasks.json": JSON.stringify(EXPECTED, null, 2),
  "tasks.yaml": `verify: npm test
tasks:
  - id: parser
    prompt: Add the parser
  - id: docs
    prompt: Describe it
    needs: [parser]
    verify: "true"
`,
  "tasks.md": `---
verify: npm test
---
# Tonight

- [x] Choose a name
- [ ] Add the parser
  - id: parser
  - needs: choose-a-name
- [ ] Describe it
  - id: docs
  - needs: parser
  - verify: \`true\`

\`\`\`
- [ ] Only an example
\`\`\`
`,
};
const SPELLINGS = {
  clean: (text) => text,
  "with a BOM and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "in UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
};

it.each(Object.keys(FILES).flatMap((name) => Object.keys(SPELLINGS).map((spelling) => [name, spelling])))(
  "reads %s, %s",
  (name, spelling) => expect(read(name, SPELLINGS[spelling](FILES[name]))).toEqual(EXPECTED),
);

const yaml = (...tasks) => `tasks:\n${tasks.map((task) => `  - { prompt: x, ${task} }\n`).join("")}`;

it.each([
  ["t.yaml", yaml("id: a, needs: [b]", "id: b, needs: [a]"), /t\.yaml:3: .*cycle of needs: a -> b -> a/],
  ["t.yaml", yaml("id: a", "id: A"), /t\.yaml:3: .*duplicate id "A"/],
  ["t.yaml", yaml("id: a, needs: [z]"), /t\.yaml:2: .*unknown id "z"/],
  ["t.yaml", yaml("id: a", "id: b, neds: [a]"), /t\.yaml:3: .*neds/],
  ["t.yaml", yaml("id: ../a"), /t\.yaml:2: .*no safe branch name/],
  ["t.yaml", yaml("id: a.lock"), /t\.yaml:2: .*no safe branch name/],
  ["t.yaml", `verify:\n${yaml("id: a")}`, /t\.yaml:1: verify has no value/],
  ["t.yaml", "tasks: []", /t\.yaml:1: .*there is no task/],
  ["t.md", "- [ ] One\n  - neds: two\n", /t\.md:2: unknown key "neds"/],
  ["t.md", "- [ ] One\n\n```\n- [ ] Two\n", /t\.md:3: this block is never closed/],
])("refuses %s with its line and cause: %j", (name, content, reason) => {
  expect(() => read(name, content)).toThrow(reason);
});

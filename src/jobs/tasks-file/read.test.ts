import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { scratchFolder, writeFiles } from "../../../test/support/scratch.js";
import { readTasksFile } from "./read.js";

const warned = [];
const warn = (message) => warned.push(`${message}\n`);
const read = (name, content) => readTasksFile(join(scratchFolder({ [name]: content }), name), warn);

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

const task = (lines) => `tasks:\n  - id: a\n    ${lines}\n`;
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
  ["t.md", "- [ ] One\n  ```\n- [ ] Two\n  ```\n", /t\.md:2: this block is never closed/],
  ["t.md", "- [ ] One\n- verify: make\n", /t\.md:2: "verify" belongs to no task/],
  ["t.md", "setup: make\n\n- [ ] One\n", /t\.md:1: "setup" belongs to no task/],
  ["t.md", "- [ ] One\n  verfy: make\n", /t\.md:2: unknown key "verfy"/],
  ["t.md", "- [ ] One\n  - verify:\n", /t\.md:2: verify has no value/],
  ["t.md", "- [ ] One\n  - verify: make\n    && make lint\n", /t\.md:3: "verify" takes one line/],
  ["t.md", "- [ ] One\n- [ ] Two\n  - needs:\n    - one\n", /t\.md:4: "needs" takes one line/],
  ["t.md", "- [x] One\n\u200b- [ ] Two\n", /t\.md:2: this looks like a task/],
  ["t.yaml", "verify:\u00a0make\ntasks: []", /t\.yaml:1: .*no-break space/],
  ["t.md", "- [ ] One\n- [/] Two\n", /t\.md:2: this looks like a task/],
  ["t.md", "- [ ] One\n\n> - [ ] Two\n", /t\.md:3: this looks like a task/],
  ["t.md", "---\nverify: ! grep x\n---\n- [ ] One\n", /t\.md:2: YAML takes "!" for a tag/],
  ["t.yaml", task("prompt: x\n    verify: ! grep -q TODO a"), /t\.yaml:4: YAML takes "!" for a tag/],
  ["t.yaml", task("prompt: !important fix it"), /t\.yaml:3: YAML takes "!important" for a tag/],
  ["t.yaml", task("prompt: &mut is wrong here"), /t\.yaml:3: YAML takes "&mut" for an anchor/],
  ["t.yaml", task("prompt: Fix #123 in the pager"), /t\.yaml:3: YAML takes "#123 in the pager" for a comment/],
  ["t.yaml", task("prompt: Fix\n      #123 in the pager"), /t\.yaml:4: YAML takes "#123/],
  ["t.yaml", task('prompt: x\n    verify: grep "a # b" c'), /t\.yaml:4: YAML takes "# b" c" for a comment/],
  ["t.yaml", task('prompt: x\n    verify: " "'), /t\.yaml:4: verify has no value/],
  ["t.yaml", task("prompt: Fix: the pager"), /t\.yaml:3: .*in quotes/],
  ["t.md", Buffer.from("- [ ] Café\n", "latin1"), /t\.md: .*save it as UTF-8/],
  ["t.md", Buffer.from("- [ ] No mark\n", "utf16le"), /t\.md: .*save it as UTF-8/],
])("refuses %s with its line and cause: %j", (name, content, reason) => {
  expect(() => read(name, content)).toThrow(reason);
});

it.each([
  [
    "- [x] Done\n  - [ ] One\n    - verify: make\n  - id: done\n- [ ] Two\n  - needs: done\n",
    [["One", "make"], ["Two"]],
  ],
  ["- [ ]One\n-[ ] Two\n[ ] Three\n• [  ] Four\n", [["One"], ["Two"], ["Three"], ["Four"]]],
  [
    "- [ ] One\n  verify: make\n- [ ] Two\nVerify: `make two`\n",
    [
      ["One", "make"],
      ["Two", "make two"],
    ],
  ],
  [
    "- [ ] One\n  - **verify:** ls a/**\n- [ ] Two\n  - **Verify**: ! ls\n",
    [
      ["One", "ls a/**"],
      ["Two", "! ls"],
    ],
  ],
  ["- [ ] One\n  - [ ] Part\n  Note: hurry\n", [["One\n- [ ] Part\nNote: hurry"]]],
  ["```a``` is code\n- [ ] [One](a.md)\n\n[x](b.md)\n", [["[One](a.md)"]]],
])("reads the checklist %j as meant", (content, expected) => {
  const { tasks } = read("t.md", content);
  expect(tasks.map(({ prompt, verify }) => (verify ? [prompt, verify] : [prompt]))).toEqual(expected);
});

it("reads front matter that begins with a comment", () => {
  expect(read("t.md", "---\n# For all\n\nverify: make\n---\n- [ ] One\n").verify).toBe("make");
});

function warnings() {
  warned.length = 0;
  return () => warned.splice(0).join("");
}

it("keeps YAML's own comments, anchors and tags, and warns of what may be work", () => {
  const said = warnings();
  const yaml =
    "tasks:\n  - id: a #1\n    prompt: !!str x\n    #later\n    verify: &v make #quick\n  - { id: b, prompt: '#1', verify: *v }";
  expect(read("t.yaml", yaml).tasks).toMatchObject([{ verify: "make" }, { prompt: "#1", verify: "make" }]);
  expect(said()).toBe("");
  expect(read("t.yaml", task("prompt: Show the # of pages")).tasks).toHaveLength(1);
  expect(said()).toMatch(/t\.yaml:3: YAML takes "# of pages" for a comment/);
  expect(read("t.md", "- [ ] One\n- Two\n").tasks).toHaveLength(1);
  expect(said()).toMatch(/t\.md:2: this list item has no "\[ \]"/);
});

it("loses no open item of any checklist", () => {
  const folder = scratchFolder();
  const start = fc.constantFrom("- [ ] ", "- [ ]", "* [] ", "1. [ ] ", "-[ ] ", "[ ] ", "- [x] ", "- [X]", "\n# ");
  const lines = fc.array(fc.tuple(fc.constantFrom("", " ", "  ", "    ", "\t"), start), { maxLength: 8 });
  fc.assert(
    fc.property(lines, (starts) => {
      const written = [["", "- [ ] "], ...starts].map((parts, at) => `${parts.join("")}work${at}`);
      writeFiles(folder, { "t.md": written.join("\n") });
      const prompts = readTasksFile(join(folder, "t.md"), warn).tasks.map(({ prompt }) => prompt);
      for (const [at, line] of written.entries())
        if (/\[ ?\]/.test(line)) expect(prompts.filter((prompt) => prompt.includes(`work${at}`))).toHaveLength(1);
    }),
  );
});

it.each([
  ["- [ ] Rename the flag\n\nKeep the old name\nas an alias.\n", ["3"]],
  ["- [ ] A\r\n\r\n```\r\none\r\n\r\ntwo\r\n```\r\n- [ ] B\r\n> Mind the tests.\r\n", ["3 9"]],
  ["- [ ] A\n\n## Notes\nKeep the API.\n", ["4"]],
  ["- [ ] A\n\nKeep the API.\n\n---\n## Later\n- [ ] B\n", ["3"]],
  ["# Plan\n\nFirst.\n\n- [ ] A\nruns on\n\n  and on\n\n## Later\n\nThese can wait.\n\n- [ ] B\n", []],
  ["- [ ] A\n\nLater\n=====\n\n**Docs**\n- [ ] B\n\n* * *\n<!-- a\nnote -->\n[b]: https://b.test\n</details>\n", []],
])("warns of the text that no task gets in %j", (content, lines) => {
  warned.length = 0;
  read("tasks.md", content);
  const WARNING = /^.*tasks\.md:(\d+): this text is in no task.*?(?: \(also at line( \d+)\))?\n$/;
  expect(warned.map((warning) => warning.replace(WARNING, "$1$2"))).toEqual(lines);
});

it("warns once of a list item with no box, whatever is under it", () => {
  warned.length = 0;
  read("tasks.md", "- [ ] A\n- B\nruns on\n\n  and on\n");
  expect(warned).toEqual([expect.stringContaining('tasks.md:2: this list item has no "[ ]"')]);
});

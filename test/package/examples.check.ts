// Every `ts` or `js` block in the docs compiles under `strict` against the packed types. One with `// prints:` lines is
// also run, and must print just those lines.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execa, execaNode, type Result } from "execa";
import { beforeAll, expect, it } from "vitest";
import { PAGES } from "../support/pages.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { install, projectFolder } from "./project.js";

const read = (path) => readFileSync(path, "utf8");

const EXAMPLES = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^( *)```(?:ts|js|typescript|javascript)\n([\s\S]*?)^\1```$/gm)].map((match) => {
    const line = match.input.slice(0, match.index).split("\n").length;
    return {
      place: `${page}:${line}`,
      name: `${basename(page)}.${line}`,
      // Blank lines make the compiler's line numbers those of the page.
      source: "\n".repeat(line) + match[2],
      printed: [...match[2].matchAll(/\/\/ prints: (.*)/g)].map(([, text]) => text),
    };
  }),
);
const PROGRAMS = EXAMPLES.filter(({ printed }) => printed.length);

/** What the examples import besides unloop, at the versions in this checkout's lockfile. */
const IMPORTED = ["typescript", "@types/node", "zod", "ai", "@ai-sdk/anthropic"];
const { packages } = JSON.parse(read("package-lock.json"));
const dependencies = {
  ...Object.fromEntries(IMPORTED.map((name) => [name, packages[`node_modules/${name}`].version])),
  "@ai-sdk/amazon-bedrock": "4.0.186",
  // The types of `ai` need these, and do not ask for them.
  "@types/json-schema": "7.0.15",
};
const compilerOptions = {
  strict: true,
  module: "NodeNext",
  moduleDetection: "force",
  target: "ES2023",
  lib: ["ES2023"],
  types: ["node"],
};

const project = projectFolder("examples");
let compiled: Result;

beforeAll(async () => {
  writeFiles(project, {
    "package.json": JSON.stringify({ type: "module", dependencies }),
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "given.ts": read("test/package/given.ts"),
    "types.ts": read("test/package/types.ts"),
    ...Object.fromEntries(EXAMPLES.map(({ name, source }) => [`${name}.ts`, source])),
  });
  await install(project);
  compiled = await execa(join(project, "node_modules/.bin/tsc"), { cwd: project, all: true, reject: false });
});

it("compiles every example, and the package's own types", () => {
  expect(PROGRAMS.map(({ place }) => place.split(":")[0])).toContain("README.md");
  expect(compiled.all).toBe("");
  expect(compiled.exitCode).toBe(0);
});

it.each(PROGRAMS)("runs $place", async ({ name, printed }) => {
  const cwd = scratchFolder();
  const options = { cwd, env: { UNLOOP_HOME: join(cwd, "home") }, nodeOptions: [], timeout: 60_000 };
  const { stdout } = await execaNode(join(project, `${name}.js`), options);
  expect(stdout).toBe(printed.join("\n"));
});

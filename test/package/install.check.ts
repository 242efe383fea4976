// What a user has after installing the tarball, and nothing else, in an empty project.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa, execaNode } from "execa";
import { beforeAll, expect, it } from "vitest";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { install, projectFolder } from "./project.js";

const MAX_MIB = 60;

const project = projectFolder("install");
const dist = join(project, "node_modules/unloop/dist");
const read = (path) => readFileSync(path, "utf8");
const unloop = (...words) =>
  execaNode(join(dist, "cli/main.js"), words, {
    cwd: project,
    env: { UNLOOP_HOME: scratchFolder() },
    nodeOptions: [],
    ipc: false,
  });

beforeAll(async () => {
  writeFiles(project, { "package.json": JSON.stringify({ type: "module" }) });
  await install(project);
});

it(`takes at most ${MAX_MIB} MiB`, async () => {
  const { stdout } = await execa("du", ["-sk", "node_modules"], { cwd: project });
  expect(Number.parseInt(stdout, 10) / 1024).toBeLessThanOrEqual(MAX_MIB);
});

it("does the demo's task", async () => {
  expect(JSON.parse((await unloop("demo", "--json")).stdout).runs).toMatchObject([{ status: "succeeded" }]);
});

it("loads every chunk with the packages that were installed, and lends a program its zod", async () => {
  const chunks = readdirSync(join(dist, "chunks")).filter((name) => name.endsWith(".js"));
  const imports = ["zod", ...chunks.map((name) => join(dist, "chunks", name))];
  writeFiles(project, { "chunks.js": imports.map((path) => `import ${JSON.stringify(path)};`).join("\n") });
  expect((await execaNode("chunks.js", { cwd: project, nodeOptions: [] })).stderr).toBe("");
});

it("has the licence of each package in its source maps, and of those inside them", () => {
  const maps = readdirSync(dist, { recursive: true }).filter((path) => path.endsWith(".map"));
  const sources = maps.flatMap((path) => JSON.parse(read(join(dist, path))).sources);
  const bundled = new Set(sources.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []));
  expect([...bundled]).toEqual(expect.arrayContaining(["kysely", "cross-spawn"]));
  const licences = read(join(dist, "bundled/LICENSES.txt"));
  const names = [...bundled, "@pydantic/genai-prices", "ajv"];
  expect(names.filter((name) => !licences.includes(`=== ${name} (`))).toEqual([]);
});

it("names the source's file and line in a stack trace", async () => {
  writeFiles(project, { "throws.js": 'import { connectMcp } from "unloop";\nawait connectMcp(null);' });
  const { stderr } = await execaNode("throws.js", {
    cwd: project,
    nodeOptions: ["--enable-source-maps"],
    reject: false,
  });
  const [, file, line] = /at .*node_modules\/unloop\/(src\/.*\.ts):(\d+):/.exec(stderr) ?? [];
  expect(file).toBe("src/agent/mcp/connect.ts");
  expect(read(file).split("\n")[line - 1]).toContain("connectMcp needs an object");
});

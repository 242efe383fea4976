// Builds a fresh dist/. Modules are joined into a few files, because finding each one is most of Node's start-up time.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "rolldown";

const EXPORTS = ["index", "ai-sdk/index", "memory/index", "testing/index"];
const PROGRAMS = [
  "cli/main",
  "coding/git-host",
  "coding/lfs-filter",
  "coding/sandbox-host",
  "coding/shell-host",
  "gateway/record/journal-worker",
  "gateway/large/request-worker",
];
const FOR_BENCHMARKS = ["reading/markup/markup-stream", "reading/markup/read-markup"];
const ASSETS = "review/web/assets";
/** Packages that are joined in, with their licence files. Every other dependency is loaded from node_modules. */
const JOINED = {
  // Each has hundreds of modules, which would add 100 to 200 ms to a start.
  kysely: "LICENSE",
  typebox: "license",
  // They import `debug`, whose `require` of Node's own modules throws in a program that esbuild has bundled as ESM.
  "http-proxy-agent": "LICENSE",
  "https-proxy-agent": "LICENSE",
  "agent-base": "LICENSE",
};

const require = createRequire(import.meta.url);
const compiler = join(dirname(require.resolve("typescript/package.json")), require("typescript/package.json").bin.tsc);
const { dependencies, peerDependencies, imports } = require("../package.json");
// What `imports` names stays a file of its own: joined, its `require` would be hidden from a user's bundler.
const packages = Object.keys({ ...dependencies, ...peerDependencies, ...imports }).filter((name) => !(name in JOINED));

rmSync("dist", { recursive: true, force: true });
if (spawnSync(process.execPath, [compiler, "--emitDeclarationOnly"], { stdio: "inherit" }).status !== 0)
  process.exit(1);
await build({
  input: Object.fromEntries([...EXPORTS, ...PROGRAMS, ...FOR_BENCHMARKS].map((name) => [name, `src/${name}.ts`])),
  platform: "node",
  // The proxy agents import Kerberos for a kind of login that unloop never asks for.
  resolve: { alias: { debug: require.resolve("./debug.mjs"), kerberos: false } },
  external: (id) => packages.some((name) => id === name || id.startsWith(`${name}/`)),
  output: { dir: "dist", chunkFileNames: "chunks/[name]-[hash].js", comments: { jsdoc: false } },
});
cpSync(`src/${ASSETS}`, `dist/${ASSETS}`, { recursive: true });
for (const [name, file] of Object.entries(JOINED)) cpSync(`node_modules/${name}/${file}`, `dist/${name}.LICENSE`);
chmodSync("dist/cli/main.js", 0o755);

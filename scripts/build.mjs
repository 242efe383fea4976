// Builds a fresh dist/. Modules are joined into a few files, because finding each one is most of Node's start-up time.
// Every package that the source imports is bundled, unless package.json has a user install it.
import { chmodSync, cpSync, existsSync, rmSync } from "node:fs";
import { builtinModules, createRequire } from "node:module";
import { build } from "rolldown";
import { esmExternalRequirePlugin } from "rolldown/plugins";
import { writeLicences } from "./build/licences.mjs";
import { trimSourceMap } from "./build/source-maps.mjs";
import { writeTypes } from "./build/types.mjs";

const require = createRequire(import.meta.url);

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
const PRICES = require.resolve("@pydantic/genai-prices");
/** A user installs it, for the types and for programs of their own. Loading its many files would slow each start. */
const BUNDLED_TOO = ["zod"];
/** Modules that are built twice. `#bundled/*` in package.json leaves the choice to the user's runtime or bundler. */
const BY_RUNTIME = [
  { id: "execa", name: "execa", workerd: "scripts/build/no-processes.mjs" },
  // In Node it checks results with Ajv, which needs `eval`.
  {
    id: "@modelcontextprotocol/client/_shims",
    name: "mcp-shims",
    workerd: "node_modules/@modelcontextprotocol/client/dist/shimsWorkerd.mjs",
  },
];

const { dependencies, peerDependencies, imports } = require("../package.json");
// What `imports` names stays a file of its own: joined, its `require` would be hidden from a user's bundler.
const external = Object.keys({ ...dependencies, ...peerDependencies, ...imports })
  .filter((name) => !BUNDLED_TOO.includes(name))
  .map((name) => new RegExp(`^${name}(?:/|$)`));

const chooseByRuntime = {
  name: "choose-by-runtime",
  resolveId: {
    filter: { id: BY_RUNTIME.map(({ id }) => new RegExp(`^${id}$`)) },
    handler: (imported, importer) =>
      importer && { id: `#bundled/${BY_RUNTIME.find(({ id }) => id === imported).name}`, external: true },
  },
};

// The first `npx unloop` in a checkout runs `prepare` again, and would leave no dist/ if it were interrupted.
if (
  process.env.npm_command === "exec" &&
  process.env.npm_lifecycle_event === "prepare" &&
  existsSync("dist/cli/main.js")
)
  process.exit(0);
rmSync("dist", { recursive: true, force: true });
if (!writeTypes(EXPORTS)) process.exit(1);
const { output } = await build({
  input: Object.fromEntries([
    ...[...EXPORTS, ...PROGRAMS, ...FOR_BENCHMARKS].map((name) => [name, `src/${name}.ts`]),
    ...BY_RUNTIME.flatMap(({ id, name, workerd }) => [
      [`bundled/${name}`, id],
      [`bundled/${name}.workerd`, workerd],
    ]),
  ]),
  platform: "node",
  // The proxy agents import Kerberos for a kind of login that unloop never asks for.
  resolve: { alias: { debug: require.resolve("./build/debug.mjs"), kerberos: false } },
  plugins: [
    chooseByRuntime,
    // A `require` that is left over would need `import.meta.url`, which a user's CommonJS bundle and workerd lack.
    esmExternalRequirePlugin({ external: [/^node:/, ...builtinModules, ...external] }),
  ],
  output: { dir: "dist", chunkFileNames: "chunks/[name]-[hash].js", comments: { jsdoc: false }, sourcemap: true },
});
for (const { fileName } of output) if (fileName.endsWith(".map")) trimSourceMap(`dist/${fileName}`);
cpSync(PRICES, "dist/bundled/genai-prices.cjs");
writeLicences([PRICES, ...output.flatMap(({ moduleIds = [] }) => moduleIds)], "dist/bundled/LICENSES.txt");
cpSync(`src/${ASSETS}`, `dist/${ASSETS}`, { recursive: true });
chmodSync("dist/cli/main.js", 0o755);

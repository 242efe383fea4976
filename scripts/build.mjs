// Compiles src/ into a fresh dist/, and copies the files that are served or read as they are.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);
const compiler = join(dirname(require.resolve("typescript/package.json")), require("typescript/package.json").bin.tsc);

rmSync("dist", { recursive: true, force: true });
if (spawnSync(process.execPath, [compiler], { stdio: "inherit" }).status !== 0) process.exit(1);
cpSync("src", "dist", { recursive: true, filter: (path) => !path.endsWith(".ts") });
chmodSync("dist/cli/main.js", 0o755);

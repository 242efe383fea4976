import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const BUILT = "dist/cli/main.js";

/** Tests of the command run the built package, so it is built first if any source is newer. */
export default function build() {
  const builtAt = existsSync(BUILT) ? statSync(BUILT).mtimeMs : 0;
  const sources = readdirSync("src", { recursive: true, encoding: "utf8" }).filter(
    (path) => !path.endsWith(".test.ts"),
  );
  if (sources.some((path) => statSync(join("src", path)).mtimeMs > builtAt)) {
    execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
  }
}

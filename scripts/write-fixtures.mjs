// node scripts/write-fixtures.mjs FOLDER
// Has the release that is built in FOLDER write each stored format, into test/released/VERSION.
// The writers run under Vitest, because they use the tests' scripted server and scratch folders.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { startVitest } from "vitest/node";

function refuse(problem) {
  console.error(problem);
  process.exit(2);
}

const [folder] = process.argv.slice(2);
if (!folder || !existsSync(join(folder, "dist/cli/main.js"))) refuse("Give the folder of a built release.");
if (!process.env.UNLOOP_TEST_POSTGRES) refuse("Set UNLOOP_TEST_POSTGRES: one fixture is a dump of a shared store.");
const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const output = resolve("test/released", version);
if (existsSync(output)) refuse(`${output} exists, and what a release wrote is never written again.`);

await startVitest("test", [], {
  config: false,
  watch: false,
  include: ["scripts/fixtures/write-*.ts"],
  setupFiles: ["test/support/environment.ts", "scripts/fixtures/clock.mjs"],
  testTimeout: 60_000,
  maxWorkers: 1,
  env: {
    FIXTURES_RELEASE: resolve(folder),
    FIXTURES_OUTPUT: output,
    FIXTURES_CLOCK_SHIFT: String(Date.UTC(2025, 0, 1) - Date.now()),
  },
});
if (process.exitCode) rmSync(output, { recursive: true, force: true });

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { startModelServer } from "../../test/support/model-server.js";
import { scratchFolder } from "../../test/support/scratch.js";

const EXAMPLE = "examples/summarise.mjs";
const point = (quote) => JSON.stringify({ points: [{ claim: "The launch moved.", quote }] });

async function summarise(script) {
  const folder = scratchFolder({ "notes.txt": "We moved the launch to May." });
  const { origin } = await startModelServer(script);
  const words = [EXAMPLE, join(folder, "notes.txt"), `${origin}/v1`, "scripted"];
  return { folder, ...(await execa(process.execPath, words, { reject: false })) };
}

test("the example commits a summary once its quotes are real", async () => {
  const { folder, exitCode } = await summarise(["Let me think.", point("to June"), point("to May")]);
  expect([exitCode, readFileSync(join(folder, "notes.txt.summary.md"), "utf8")]).toEqual([0, "- The launch moved.\n"]);
});

test("the example commits nothing when its run fails", async () => {
  const { folder, exitCode, stderr } = await summarise(() => point("to June"));
  expect([exitCode, readdirSync(folder)]).toEqual([1, ["notes.txt"]]);
  expect(stderr).toContain("failed: Not in the text: to June");
});

test("the manual shows the example as it is", () => {
  expect(readFileSync("docs/extraction.md", "utf8")).toContain(readFileSync(EXAMPLE, "utf8"));
});

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { modelFlags, unloop } from "../../../test/support/cli.js";
import { lacksLlama } from "../../../test/support/llama.js";
import { startModelServer } from "../../../test/support/model-server.js";
import { scratchFolder } from "../../../test/support/scratch.js";
import { tinyGguf } from "../../../test/support/tiny-gguf.js";
import { readRecording } from "../../providers/recording.js";

test("measures a server with seeded requests, saves what went wrong, and resumes without asking again", async () => {
  const home = scratchFolder();
  const server = await startModelServer(() => "Done.");
  const words = ["eval", ...modelFlags(server), "--tasks", "copy", "--policy", "plain,prompt", "--trials", "2"];
  const first = await unloop([...words, "--temperature", "0.5", "--save", "runs", "--json"], { home });
  expect(first.exitCode).toBe(0);
  expect(JSON.parse(first.stdout).scores).toMatchObject([
    { policy: "plain", runs: 2, solved: 0, falseSuccesses: 2 },
    { policy: "prompt", versusFirst: { won: 0, lost: 0 } },
  ]);
  expect(server.requests.map(({ body }) => body.temperature)).toEqual([0.5, 0.5]);
  expect(new Set(server.requests.map(({ body }) => body.seed)).size).toBe(2);
  expect(readdirSync(join(home, "runs"))).toHaveLength(4);
  expect(readRecording(join(home, "runs", "copy.2.plain.json")).exchanges).toHaveLength(1);

  const [, replies] = /--replies (.*)/.exec(first.stderr);
  const second = await unloop([...words, "--temperature", "0.5", "--replies", replies], { home });
  expect(second.stdout).toMatch(/\| prompt +\| 0\/2 +\| 0% \(0% to 66%\) +\| 2 /);
  expect(server.requests).toHaveLength(2);
});

test.skipIf(lacksLlama)("measures a local model, with nothing but the result on stdout", async () => {
  const home = scratchFolder();
  tinyGguf(home, ["Done."]);
  const words = ["eval", "--model", "local:tiny.gguf", "--tasks", "copy", "--policy", "plain", "--json"];
  const { stdout } = await unloop(words, { home, env: { UNLOOP_THREADS: "1", NODE_LLAMA_CPP_GPU: "false" } });
  expect(JSON.parse(stdout)).toMatchObject({
    model: `local:${join(home, "tiny.gguf")}`,
    trials: [{ verdict: "false_success", reason: "b.txt does not exist", outputTokens: 1 }],
  });
});

test.skipIf(lacksLlama)("`local` alone asks the hub for the default model, and a refusal is named", async () => {
  const home = scratchFolder();
  const env = { HF_ENDPOINT: (await startModelServer([])).origin, UNLOOP_MODELS: home };
  const { exitCode, stderr } = await unloop(["eval", "--model", "local"], { home, env });
  expect(stderr).toMatch(/cannot download http:\/\/127\.0\.0\.1.*Qwen3-4B.*\.gguf: HTTP 404/);
  expect(exitCode).toBe(1);
});

test.each([
  [["--policy", "magic"], /unknown policy "magic"/],
  [["--tasks", "stuck+nothing"], /names no task/],
  [["--model", "replay:run.json"], /cannot be measured/],
])("%j is a usage error", async (words, message) => {
  const { exitCode, stderr } = await unloop(["eval", ...words], { home: scratchFolder() });
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(message)]);
});

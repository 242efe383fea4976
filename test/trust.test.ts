// The command and git are real, and the model is scripted.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { shell } from "./support/batch.js";
import { unloop } from "./support/cli.js";
import { startModelServer } from "./support/model-server.js";
import { git, scratchFolder, scratchRepository } from "./support/scratch.js";

it("sends no key to a repository's server from a later process, and puts no secret in git or the journal", async () => {
  const server = await startModelServer([
    shell("env; cat settings; touch postgres.txt"),
    "Fixes #1 with dummy0password",
  ]);
  const cwd = scratchRepository({
    "unloop.yaml": `model: compatible:m\nbaseUrl: ${server.origin}/v1\nsandbox: { mode: "off" }\n`,
    settings: "SIGNING_KEY=onlyletters\n",
  });
  const options = { home: scratchFolder(), cwd, env: { DB_PASS: "dummy0password", PGPASSWORD: "postgres" } };
  const { stderr } = await unloop(["run", "Replace dummy0password now", "--detach"], options);
  expect(stderr).toBe(
    `unloop.yaml uses the model compatible:m; sends requests to ${server.origin}; turns the sandbox off`,
  );

  options.env.UNLOOP_API_KEY = "made-up-key-0123456789";
  const [run] = JSON.parse((await unloop(["resume", "--json"], options)).stdout).runs;
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  expect(server.requests[1].last).not.toMatch(/DB_PASS|PGPASSWORD|UNLOOP_API_KEY/);
  expect(run).toMatchObject({ status: "succeeded", task: "replace-now", files: ["postgres.txt"] });
  expect(git(cwd, "log", "-1", "--format=%s: %b", run.branch)).toMatch(/^Replace \[redacted\] now: Fixes \(see #1\)/);
  const exported = (await unloop(["export", run.id], options)).stdout;
  expect(exported).toContain("SIGNING_KEY=[redacted]");
  const stored = readFileSync(join(options.home, "journal.db"), "latin1");
  expect((exported + stored).match(/onlyletters|dummy0password/)).toBeNull();
});

import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { packagePath } from "../../base/own-package.js";
import { git } from "../../coding/git.js";
import { loadConfig } from "../config.js";
import { addModelFlags, namedModel } from "../model-choice.js";
import { say } from "../output.js";
import { type RunFlags, run } from "./run.js";

const EXAMPLE = packagePath("examples/slugify");
const TASK = "Fix slugify in src/slugify.js so that its tests pass.";

export function define(command: Command): void {
  addModelFlags(command).option("--json", "print the result as JSON").action(demo);
}

async function demo(flags: Omit<RunFlags, "repo">): Promise<void> {
  const named = namedModel(flags, flags.config ? loadConfig(flags.config) : {});
  if (!named)
    say("The model is a replay of a scripted one that keeps making mistakes. Git, the tools and the tests are real.");
  const repo = await mkdtemp(join(tmpdir(), "unloop-demo-"));
  try {
    await cp(EXAMPLE, repo, { recursive: true });
    await git(repo, ["init", "--quiet"]);
    await git(repo, ["add", "--all"]);
    const identity = ["user.name=unloop", "user.email=unloop@localhost", "commit.gpgSign=false"].flatMap((setting) => [
      "-c",
      setting,
    ]);
    await git(repo, [...identity, "commit", "--quiet", "--message=Add slugify"]);
    await run(TASK, { ...flags, repo, verify: "node --test", model: named ?? `replay:${EXAMPLE}.recording.json` });
  } catch (error) {
    await rm(repo, { recursive: true, force: true });
    throw error;
  }
  say(`The example repository is in ${repo}`);
}

import { join } from "node:path";
import { expect, it } from "vitest";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../test/support/scratch.js";
import { Repository } from "./repository.js";
import { localSource } from "./source.js";
import { Workspace } from "./workspace.js";

async function workspaceOf(repo) {
  const home = scratchFolder();
  const source = await localSource(repo);
  const repository = await Repository.open(source, home);
  const start = { commit: source.head, tree: await repository.treeOf(source.head) };
  const workspace = await Workspace.create(join(home, "one"), repository, start, { runId: "one", source });
  workspace.lendGit();
  await workspace.finishPreparing({ hadSetup: false });
  return workspace;
}

it.each(["main", "task", "task/1"])("lets commands compare their work with the base branch %s", async (branch) => {
  const repo = scratchRepository();
  git(repo, "branch", "--move", branch);
  const { tree } = await workspaceOf(repo);
  writeFiles(tree, { "README.md": "Changed.\n" });
  git(tree, "commit", "--quiet", "--all", "--message=Mine");
  for (const base of [branch, `origin/${branch}`]) expect(git(tree, "diff", "--name-only", base)).toBe("README.md");
});

// Workspaces of the kinds of repository that teams have. Git, Git LFS and the signer are real.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../test/support/scratch.js";
import { Repository } from "./repository.js";
import { localSource, remoteSource } from "./source.js";
import { listFilesTool } from "./tools/search-tools.js";
import { undeliveredIn } from "./undelivered.js";
import { Workspace } from "./workspace.js";

async function workspaceOf(from, commit = undefined, other = undefined) {
  const home = scratchFolder();
  const source = typeof from === "string" ? await localSource(from) : from;
  const repository = await Repository.open(source, home);
  const start = { commit: commit ?? source.head, tree: await repository.treeOf(commit ?? source.head) };
  const workspace = await Workspace.create(join(home, "one"), repository, start, { runId: "one", source });
  if (other && !(await workspace.merge(other)).length) await workspace.commitMerge("Merge\n");
  await workspace.lendGit();
  await workspace.finishPreparing({ hadSetup: false });
  return workspace;
}

async function commitIn(workspace, files = {}) {
  writeFiles(workspace.tree, files);
  const { tree, changes } = await workspace.workIn(await workspace.snapshot());
  const changed = changes.map(({ status, path }) => `${status} ${path}`);
  return { commit: await workspace.commit(tree, "Work\n"), changes, changed };
}

function commitAll(repo, files = {}) {
  writeFiles(repo, files);
  git(repo, "add", "--all");
  git(repo, "commit", "--quiet", "--message=More");
}

const textIn = ({ tree }, path) => (existsSync(join(tree, path)) ? readFileSync(join(tree, path), "utf8") : undefined);

it.each(["main", "task/1"])("lets commands compare their work with the base branch %s", async (branch) => {
  const repo = scratchRepository();
  git(repo, "branch", "--move", branch);
  const { tree } = await workspaceOf(repo);
  commitAll(tree, { "README.md": "Changed.\n" });
  for (const base of [branch, `origin/${branch}`]) expect(git(tree, "diff", "--name-only", base)).toBe("README.md");
});

it("ignores the user's own patterns in the commit, in git status and in list_files", async () => {
  const repo = scratchRepository({ ".gitignore": "!kept.swp\n" });
  git(repo, "config", "core.excludesFile", join(scratchFolder({ ignore: "\uFEFF*.swp\n.idea/" }), "ignore"));
  writeFiles(repo, { ".git/info/exclude": "!local.swp\n" });
  const workspace = await workspaceOf(repo);
  const { changed } = await commitIn(workspace, { "a.swp": "", ".idea/x": "", "kept.swp": "", "local.swp": "" });
  expect(changed).toEqual(["added kept.swp", "added local.swp"]);
  expect(git(workspace.tree, "status", "--porcelain")).toBe("?? kept.swp\n?? local.swp");
  const listed = await listFilesTool({ root: workspace.tree }).run(
    {},
    { signal: new AbortController().signal, callId: "c" },
  );
  expect(listed).toBe(".gitignore\nkept.swp\nlocal.swp");
});

describe("a sparse, partial clone", () => {
  function sparseClone(filter) {
    const upstream = scratchRepository({ "mine/a": "1\n2\n3\n4\n", "theirs/b": "b\n", "theirs/c": "c\n" });
    git(upstream, "config", "uploadpack.allowFilter", "true");
    git(upstream, "switch", "--quiet", "--create", "side");
    commitAll(upstream, { "mine/a": "one\n2\n3\n4\n", "mine/d": "d\n" });
    git(upstream, "switch", "--quiet", "main");
    commitAll(upstream, { "mine/a": "1\n2\n3\nfour\n" });
    const repo = scratchFolder();
    git(repo, "clone", "--quiet", `--filter=${filter}`, "--sparse", `file://${upstream}`, ".");
    git(repo, "sparse-checkout", "set", "mine");
    return { repo, upstream };
  }

  it("delivers what is written outside the patterns, deletes nothing there, and fetches no more than it needs", async () => {
    const { repo, upstream } = sparseClone("blob:none");
    const workspace = await workspaceOf(repo);
    expect([textIn(workspace, "theirs/b"), git(workspace.tree, "status", "--porcelain")]).toEqual([undefined, ""]);
    await commitIn(workspace, { "theirs/c": "scratch\n" });
    rmSync(join(workspace.tree, "theirs"), { recursive: true });
    writeFiles(workspace.tree, { theirs: "A file in the folder's place.\n" });
    await expect(workspace.snapshot()).rejects.toThrow("theirs cannot be committed");
    for (const path of ["theirs", "mine/a"]) rmSync(join(workspace.tree, path));
    const { commit, changed } = await commitIn(workspace, { "theirs/b": "new\n", "other/e": "e\n" });
    expect(changed).toEqual(["deleted mine/a", "added other/e", "changed theirs/b"]);
    expect((await workspace.describe(commit, 10_000)).diff).toContain("-b\n+new");
    const clone = await workspaceOf(workspace.state.source, commit);
    await clone.reset();
    expect(["other/e", "theirs/b", "theirs/c"].map((path) => textIn(clone, path))).toEqual(["e\n", "new\n", undefined]);
    expect(git(clone.tree, "status", "--porcelain")).toBe("");
    git(clone.tree, "sparse-checkout", "set", "elsewhere");
    expect([textIn(clone, "other/e"), (await commitIn(clone)).changed]).toEqual([undefined, []]);
    const missing = git(repo, "rev-list", "--objects", "--missing=print", "--no-walk", "main").match(/(?<=^\?).*/gm);
    expect(missing).toEqual([git(upstream, "rev-parse", "main:theirs/c")]);
  });

  it("starts from and merges commits whose trees and files it lacks, or says that it cannot get them", async () => {
    const { repo, upstream } = sparseClone("tree:0");
    const source = await localSource(repo, "origin/side");
    const workspace = await workspaceOf(source, source.head, git(repo, "rev-parse", "main"));
    expect(["mine/a", "theirs/b"].map((path) => textIn(workspace, path))).toEqual(["one\n2\n3\nfour\n", undefined]);
    const { commit } = await commitIn(workspace, { "theirs/b": "new\n" });
    rmSync(upstream, { recursive: true });
    await expect(workspace.describe(commit, 100)).rejects.toThrow("could not be fetched from origin");
  });
});

describe("signing", () => {
  it("signs tasks and merges with the user's key, and says why when it cannot", async () => {
    const [repo, keys] = [scratchRepository(), scratchFolder()];
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(keys, "key")]);
    writeFiles(keys, { allowed: `* ${readFileSync(join(keys, "key.pub"))}` });
    const config = `[commit]\ngpgsign\n[user]\nsigningkey=${keys}/key\n[gpg]\nformat=ssh\n[gpg "ssh"]\nallowedSignersFile=${keys}/allowed`;
    writeFiles(repo, { ".git/config": `${readFileSync(join(repo, ".git/config"))}${config}` });
    const workspace = await workspaceOf(repo);
    const [one, two] = [await commitIn(workspace, { a: "" }), await commitIn(workspace, { b: "" })];
    const [merge] = (await workspaceOf(workspace.state.source, one.commit, two.commit)).state.parents;
    expect(git(repo, "log", "--format=%G?", merge, "^main")).toBe("G\nG\nG");
    rmSync(join(keys, "key"));
    await expect(commitIn(workspace)).rejects.toThrow(/signing failed .*key/);
  });

  it("says so when a mirror does not sign as the checkout would", async () => {
    const repo = scratchRepository();
    git(repo, "config", "commit.gpgsign", "true");
    const workspace = await workspaceOf(await remoteSource(`file://${repo}`, await localSource(repo)));
    expect(workspace.state.caveats).toEqual([expect.stringContaining("not signed")]);
    const { changes } = await commitIn(workspace, { a: "" });
    expect(await workspace.doubtsAbout(changes)).toMatchObject([{ kind: "unsigned" }]);
  });
});

it("has the user's submodules at their recorded commits, and never commits a change to one", async () => {
  const [repo, outside] = [scratchRepository(), scratchFolder()];
  for (const [parent, path] of [
    [repo, "vendor"],
    [join(repo, "vendor"), "inner"],
  ]) {
    writeFiles(parent, { ".gitmodules": `[submodule "x"]\npath = ${path}\nurl = ./absent\n` });
    git(parent, "init", "--quiet", path);
    commitAll(join(parent, path), { "sum.js": `${path}\n` });
  }
  commitAll(join(repo, "vendor"));
  git(repo, "add", "--all");
  git(repo, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},unused`);
  git(repo, "commit", "--quiet", "--message=Add");
  commitAll(join(repo, "vendor"), { "sum.js": "later\n" });
  const workspace = await workspaceOf(repo);
  const { tree } = workspace;
  expect(["vendor/sum.js", "vendor/inner/sum.js"].map((path) => textIn(workspace, path))).toEqual([
    "vendor\n",
    "inner\n",
  ]);
  expect(workspace.state.caveats).toEqual([expect.stringMatching(/stay empty.*: unused$/)]);
  expect(git(tree, "status", "--porcelain")).toBe("");
  commitAll(join(tree, "vendor"), { "sum.js": "mine\n" });
  git(tree, "clone", "--quiet", "vendor", "unused");
  git(join(tree, "vendor"), "config", "core.fsmonitor", `touch ${outside}/ran`);
  rmSync(join(tree, "vendor/inner"), { recursive: true });
  symlinkSync(outside, join(tree, "vendor/inner"));
  expect((await commitIn(workspace)).changed).toEqual([]);
  expect(await undeliveredIn(workspace, await workspace.snapshot(), [], [])).toEqual(["vendor/sum.js", "unused"]);
  expect(existsSync(join(outside, "ran"))).toBe(false);
});

it("takes a repository that a command made for a folder of files, and says so of a submodule", async () => {
  const workspace = await workspaceOf(scratchRepository({ lib: "A file.\n" }));
  rmSync(join(workspace.tree, "lib"));
  git(workspace.tree, "init", "--quiet", "lib");
  commitAll(join(workspace.tree, "lib"), { a: "" });
  const { changed, changes } = await commitIn(workspace, { ".gitmodules": '[submodule "lib"]\npath = lib\n' });
  expect(changed).toEqual(["added .gitmodules", "deleted lib", "added lib/a"]);
  expect(await workspace.doubtsAbout(changes)).toMatchObject([{ kind: "submodule_copied" }]);
});

describe("Git LFS", () => {
  const ATTRIBUTES = { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" };
  const LARGE = "0123456789".repeat(20_000);

  it("shows contents, commits pointers, and pushes their objects to nowhere but the remote", async () => {
    const absent = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 5\n`;
    const repo = scratchRepository({ ...ATTRIBUTES, "whole.bin": "whole\n", "absent.bin": absent });
    git(repo, "lfs", "install", "--local", "--skip-repo");
    writeFiles(repo, { "old.bin": LARGE });
    git(repo, "add", "old.bin");
    git(repo, "commit", "--quiet", "--message=Add");
    const remote = scratchFolder();
    git(remote, "init", "--quiet", "--bare");
    const workspace = await workspaceOf(repo);
    expect([textIn(workspace, "old.bin") === LARGE, textIn(workspace, "absent.bin")]).toEqual([true, absent]);
    expect(workspace.state.caveats).toEqual([expect.stringMatching(/stay pointers.*: absent.bin$/)]);
    const planted = { ".lfsconfig": "[lfs]\nurl = file:///absent\n" };
    const { commit, changed } = await commitIn(workspace, {
      "new.bin": `${LARGE}!`,
      "whole.bin": "whole\n",
      ...planted,
    });
    expect(changed).toEqual(["added .lfsconfig", "added new.bin"]);
    expect(git(workspace.tree, "status", "--porcelain")).toBe("?? .lfsconfig\n?? new.bin");
    const pointer = git(repo, "cat-file", "blob", `${commit}:new.bin`);
    expect(pointer).toBe(git(repo, "lfs", "pointer", `--file=${workspace.tree}/new.bin`));
    await workspace.repository.pushLfsObjects(remote, commit);
    const [oid, first, second] = /(?<=sha256:)(..)(..).*/.exec(pointer);
    expect(readFileSync(join(remote, "lfs/objects", first, second, oid), "utf8") === `${LARGE}!`).toBe(true);
    const elsewhere = await workspaceOf(workspace.state.source);
    await elsewhere.applyPatch(await workspace.patch());
    expect(textIn(elsewhere, "new.bin") === `${LARGE}!`).toBe(true);
  });

  it("warns of it where it is not set up, and of any other filter, which is never run", async () => {
    const repo = scratchRepository({ ...ATTRIBUTES, "keys/.gitattributes": "*.key filter=crypt\n*.txt filter=none\n" });
    git(repo, "config", "filter.crypt.clean", `touch ${repo}/ran`);
    const workspace = await workspaceOf(repo);
    expect(workspace.state.caveats).toEqual([expect.stringContaining("Git LFS is not set up")]);
    const { changes } = await commitIn(workspace, { "a.bin": "a", "keys/a.key": "a", "keys/a.txt": "a" });
    expect((await workspace.doubtsAbout(changes)).map(({ message }) => message)).toEqual([
      expect.stringMatching(/^a.bin was committed whole/),
      "keys/a.key was committed as written, without the git filter crypt",
    ]);
    expect(existsSync(join(repo, "ran"))).toBe(false);
  });
});

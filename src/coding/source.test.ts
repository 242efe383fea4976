import { expect, it } from "vitest";
import { git, scratchFolder, scratchRepository } from "../../test/support/scratch.js";
import { localSource, remoteSource } from "./source.js";

function history() {
  const repo = scratchRepository();
  git(repo, "branch", "release/1");
  git(repo, "tag", "--message=One", "v1");
  git(repo, "commit", "--quiet", "--allow-empty", "--message=Later");
  return { repo, first: git(repo, "rev-parse", "HEAD^"), last: git(repo, "rev-parse", "HEAD") };
}

const startOf = ({ head, branch }) => [head, branch];

it("starts from a branch, a remote's branch, a tag or a commit, and knows the branch's name", async () => {
  const { repo, first, last } = history();
  const clone = scratchFolder();
  git(clone, "clone", "--quiet", "--origin=team/up", repo, ".");
  const bases = [undefined, "team/up/release/1", "v1", first.slice(0, 9), "main~1"];
  expect((await Promise.all(bases.map((base) => localSource(clone, base)))).map(startOf)).toEqual([
    [last, "main"],
    [first, "release/1"],
    [first, undefined],
    [first, undefined],
    [first, undefined],
  ]);
  git(clone, "checkout", "--quiet", "--detach");
  expect(startOf(await localSource(clone))).toEqual([last, undefined]);
});

it("does the same for a URL", async () => {
  const { repo, first, last } = history();
  const sources = [undefined, "release/1", "v1", first].map((base) => remoteSource(`file://${repo}`, undefined, base));
  expect((await Promise.all(sources)).map(startOf)).toEqual([
    [last, "main"],
    [first, "release/1"],
    [first, undefined],
    [first, undefined],
  ]);
});

it("refuses a base that is no commit, and never reads it as an option", async () => {
  const { repo } = history();
  for (const base of ["nope", "--all", "^main", "main..v1", "main:README.md", ""]) {
    const error = { code: "invalid_base", message: expect.stringContaining(`"${base}"`) };
    await expect(localSource(repo, base)).rejects.toMatchObject(error);
    await expect(remoteSource(`file://${repo}`, undefined, base)).rejects.toMatchObject(error);
  }
});

/** Says where a workspace, or a commit from it, falls short of what the user's own git would have made. */
import { listed } from "../base/clip.js";
import type { JobContext } from "../queue/job.js";
import type { Doubt } from "../recovery/outcome.js";
import { skippedFilters, unfiltered } from "./filters.js";
import { type GuardedGit, isFile, type TreeChange } from "./guarded-git.js";
import { leftAsPointers } from "./lfs.js";
import type { Source } from "./source.js";
import { copiedSubmodules } from "./submodules.js";

const MAX_REMEMBERED = 1000;
const NO_LFS = "Git LFS is not set up (see `git lfs install`)";
const UNSIGNED = "only your checkout asks for signing, and work on a remote goes by each machine's global git config";

const isUnsigned = ({ repository }: GuardedGit, { isSigned }: Source) => isSigned && !repository.settings.signs;

/** For before the work. */
export function caveatsOf(git: GuardedGit, source: Source, emptySubmodules: readonly string[] = []): string[] {
  const place = source.isRemote ? "the mirror of the remote" : "your checkout";
  const pointers = leftAsPointers(git.gitDir);
  const filters = skippedFilters(git).map((name) =>
    name === "lfs"
      ? `${NO_LFS}, so its files stay pointers, and new ones are committed whole.`
      : `The git filter ${listed([name])} is not run, so its files are checked out as stored, and committed as written.`,
  );
  return [
    ...filters,
    pointers.length && `These Git LFS files stay pointers, as ${place} lacks their contents: ${listed(pointers)}`,
    emptySubmodules.length &&
      `These submodules stay empty, as ${place} lacks their commits: ${listed(emptySubmodules)}`,
    isUnsigned(git, source) && `Commits are not signed: ${UNSIGNED}.`,
  ].flatMap((caveat) => caveat || []);
}

const said = new Set<string>();

/** Once for all the tasks that this process runs of a batch. */
export function warnOnce({ job, warn }: JobContext, caveats: readonly string[] = []): void {
  if (said.size >= MAX_REMEMBERED) said.clear();
  for (const caveat of caveats) {
    const key = `${job.batch_id} ${caveat}`;
    if (!said.has(key)) warn(caveat);
    said.add(key);
  }
}

export async function doubtsAbout(git: GuardedGit, source: Source, changes: readonly TreeChange[]): Promise<Doubt[]> {
  const paths = changes.flatMap(({ path, after }) => (isFile(after) ? path : []));
  const doubts = [...(await unfiltered(git, paths))].map(([name, files]) => ({
    kind: "unfiltered",
    message:
      name === "lfs"
        ? `${listed(files)} was committed whole, because ${NO_LFS}`
        : `${listed(files)} was committed as written, without the git filter ${listed([name])}`,
  }));
  const copied = await copiedSubmodules(git, changes);
  if (copied.length)
    doubts.push({
      kind: "submodule_copied",
      message: `${listed(copied)} was committed as files, and not as a submodule`,
    });
  if (changes.length && isUnsigned(git, source))
    doubts.push({ kind: "unsigned", message: `the commit is not signed: ${UNSIGNED}` });
  return doubts;
}

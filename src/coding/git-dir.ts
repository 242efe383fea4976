/** Writes git directories as plain files, which takes no process and so no lock. */
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LFS_NOTES, lfsFilter } from "./lfs.js";
import type { Repository } from "./repository.js";
import type { Source } from "./source.js";
import { temporaryName } from "./tools/files.js";

type Config = Record<string, string | number | boolean | undefined>;

const configText = (config: Config): string =>
  Object.entries(config)
    .flatMap(([key, value]) => {
      const [section, ...rest] = key.split(".");
      const name = rest.pop();
      const quoted = String(value).replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
      return value === undefined ? [] : `[${section}${rest.length ? ` "${rest[0]}"` : ""}]\n\t${name} = "${quoted}"\n`;
    })
    .join("");

/** An empty git directory on `branch`, with the user's patterns and nothing of theirs that names a program or a host. */
export function writeGitDir(folder: string, repository: Repository, head: string, branch = "task"): void {
  for (const part of ["refs/heads", "objects/info", "info"]) mkdirSync(join(folder, part), { recursive: true });
  const { excludes, attributes, sparse } = repository.settings;
  const isSha1 = repository.objectFormat === "sha1";
  const config = {
    "core.repositoryFormatVersion": isSha1 ? 0 : 1,
    "core.bare": false,
    "core.excludesFile": "/dev/null",
    "core.sparseCheckout": sparse && true,
    "core.sparseCheckoutCone": sparse?.isCone,
    "extensions.objectFormat": isSha1 ? undefined : repository.objectFormat,
  };
  const shallow = join(repository.gitDir, "shallow");
  writeFileSync(join(folder, "config"), configText(config));
  writeFileSync(join(folder, "HEAD"), `ref: refs/heads/${branch}\n`);
  writeFileSync(join(folder, "refs/heads", branch), `${head}\n`);
  const files = {
    shallow: existsSync(shallow) && readFileSync(shallow, "latin1"),
    // A write that was killed leaves its temporary file in the tree.
    "info/exclude": `${excludes}${temporaryName("*")}\n`,
    // No attribute that a command sets can keep a change out of the diff that reviewers read.
    "info/attributes": `${attributes}\n* !diff\n`,
    "info/sparse-checkout": sparse?.patterns,
  };
  for (const [name, text] of Object.entries(files)) if (text) writeFileSync(join(folder, name), text, "latin1");
}

interface Checkout {
  /** The runner's own. */
  gitDir: string;
  tree: string;
  repository: Repository;
}

interface Loan {
  base?: Pick<Source, "head" | "branch">;
  /** For a submodule, the outermost tree. Git may move a submodule's own directory, so the LFS filter keeps nothing there. */
  outerTree?: string;
}

/** Gives commands a repository of their own, which has the history, the tags and the base branch, and nowhere to push to. */
export function lendGitDir(
  { gitDir, tree, repository }: Checkout,
  head: string,
  { base, outerTree = tree }: Loan,
): void {
  const outer = join(outerTree, ".git");
  const lent = join(tree, ".git");
  const { promisors, lfsStore } = repository.settings;
  writeGitDir(lent, repository, head, /^task(?:\/|$)/i.test(base?.branch ?? "") ? "work" : "task");
  writeFileSync(join(lent, "objects/info/alternates"), `${join(repository.gitDir, "objects")}\n`);
  const names = base?.branch ? [`heads/${base.branch}`, `remotes/origin/${base.branch}`] : [];
  const refs = names.map((name) => `${base?.head} refs/${name}\n`).join("");
  writeFileSync(join(lent, "packed-refs"), refs + repository.tags);
  cpSync(join(gitDir, "index"), join(lent, "index"), { preserveTimestamps: true });
  if (existsSync(join(gitDir, LFS_NOTES))) cpSync(join(gitDir, LFS_NOTES), join(outer, LFS_NOTES), { recursive: true });
  const config = {
    "commit.gpgSign": false,
    // The runner reads this index of a sparse checkout, and would not find its other half.
    "core.splitIndex": false,
    // Git puts up with missing objects only if some remote has promised them.
    ...(promisors.length && { "remote.unreachable.url": "/dev/null", "remote.unreachable.promisor": true }),
    ...(lfsStore && lfsFilter(outer, [join(outer, "lfs"), lfsStore])),
    "submodule.active": existsSync(join(tree, ".gitmodules")) ? "." : undefined,
  };
  appendFileSync(join(lent, "config"), configText(config));
}

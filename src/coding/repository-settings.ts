/** What a workspace takes over from the user's git config. It is read once, and never from a workspace. */
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { git } from "./git.js";

export interface RepositorySettings {
  /** Patterns of files to ignore: the user's for all repositories, and then this repository's own. As bytes. */
  excludes: string;
  attributes: string;
  sparse?: { patterns: string; isCone: boolean };
  /** The remotes that a partial clone gets its missing objects from. */
  promisors: string[];
  /** The names of the filters that the user's git applies. */
  filters: string[];
  /** The folder of LFS objects. Absent unless Git LFS is set up, because nothing else would push them. */
  lfsStore?: string;
  signs: boolean;
}

export interface Folders {
  /** The checkout, or a bare repository. */
  root: string;
  /** What all worktrees share, and what this one has to itself. */
  gitDir: string;
  worktreeGitDir: string;
}

/** A key with no value is true. */
const isTrue = (value: string | undefined): boolean => /^(?:true|yes|on|-?0*[1-9]\d*[kmg]?)$/i.test(value ?? "");

async function configIn(folder: string): Promise<Map<string, string>> {
  const entries = (await git(folder, ["config", "--list", "-z"])).split("\0").filter(Boolean);
  return new Map(
    entries.map((entry) => {
      const end = entry.indexOf("\n");
      return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
    }),
  );
}

/** As for git, a file that is absent has no patterns. */
async function patternsIn(path: string): Promise<string> {
  const text = await readFile(path, "latin1").catch((error: NodeJS.ErrnoException) => {
    if (["ENOENT", "ENOTDIR", "EACCES"].includes(error.code ?? "")) return "";
    throw new Error(`${path} cannot be read: ${error.message}`, { cause: error });
  });
  return text && `${text.replace(/^\xef\xbb\xbf/, "")}\n`;
}

/** Git expands the path, which may begin with `~`. */
async function excludesFile(root: string, given: string | undefined): Promise<string> {
  if (given === undefined) return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  return given && resolve(root, await git(root, ["config", "--type=path", "core.excludesFile"]));
}

export async function readSettings({ root, gitDir, worktreeGitDir }: Folders): Promise<RepositorySettings> {
  const config = await configIn(root);
  const namesIn = (key: RegExp, keep: (value: string) => boolean) =>
    [...config].flatMap(([name, value]) => (keep(value) && key.exec(name)?.[1]) || []);
  const joined = async (paths: string[]) => (await Promise.all(paths.map(patternsIn))).join("");
  const patterns =
    isTrue(config.get("core.sparsecheckout")) && (await patternsIn(join(worktreeGitDir, "info/sparse-checkout")));
  const filters = namesIn(/^filter\.(.+)\.(?:clean|process)$/, Boolean);
  const promisors = [config.get("extensions.partialclone") ?? [], namesIn(/^remote\.(.+)\.promisor$/, isTrue)].flat();
  return {
    excludes: await joined([await excludesFile(root, config.get("core.excludesfile")), join(gitDir, "info/exclude")]),
    attributes: await patternsIn(join(gitDir, "info/attributes")),
    sparse: patterns ? { patterns, isCone: isTrue(config.get("core.sparsecheckoutcone")) } : undefined,
    promisors: [...new Set(promisors)],
    filters,
    lfsStore: filters.includes("lfs") ? resolve(gitDir, config.get("lfs.storage") || "lfs") : undefined,
    signs: isTrue(config.get("commit.gpgsign")),
  };
}

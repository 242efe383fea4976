import { checkHomeIsOutside, isGitUrl, localSource, remoteSource } from "../coding/source.js";
import { homeFolder, prepareHome } from "../journal/home.js";
import { loadConfig } from "./config.js";

/** The repository that the flags name, and its settings. There is no `checkout` when only a URL was given. */
export async function findRepository(flags: { repo: string; base?: string; remote?: string; config?: string }) {
  const { repo, base, remote } = flags;
  const checkout = isGitUrl(repo) ? undefined : await localSource(repo, base);
  const config = loadConfig(flags.config, checkout?.location);
  const source = checkout && !remote ? checkout : await remoteSource(remote ?? repo, checkout, base);
  if (checkout) await checkHomeIsOutside(checkout, homeFolder());
  if (source.isRemote) prepareHome(homeFolder());
  return { checkout, config, source };
}

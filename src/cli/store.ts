import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { describeStore } from "../journal/describe-store.js";
import type { Journal } from "../journal/journal.js";
import { openJournal } from "../journal/open-lazily.js";
import type { Config } from "./config.js";
import { configPath } from "./config-path.js";
import type { UntrustedFile } from "./untrusted-file.js";

export interface StoreFlags {
  store?: string;
  config?: string;
  sandbox?: boolean;
}

/** Adds `--store`, and `--config` unless the command has it. Call it after `addModelFlags`. */
export function addStoreFlag(command: Command): Command {
  command.option("--store <url>", "a shared PostgreSQL store (default: UNLOOP_STORE, the config, then SQLite)");
  const hasConfig = command.options.some(({ long }) => long === "--config");
  return hasConfig ? command : command.option("--config <file>", "settings (default: unloop.yaml)");
}

/** The untrusted file whose store is used, because the user named none. */
export const foreignStoreFile = (flags: StoreFlags, { store, untrusted }: Config): UntrustedFile | undefined =>
  store && flags.store === undefined && !process.env.UNLOOP_STORE ? untrusted : undefined;

/** The URL of the shared store that was named, if any. */
export function chooseStore(flags: StoreFlags, config: Config): string | undefined {
  const store = flags.store ?? (process.env.UNLOOP_STORE || config.store);
  const file = foreignStoreFile(flags, config);
  if (!store || !file) return store;
  const [place, password] = [describeStore(store), userPasswordFor(store)];
  if (password) throw file.refusal(`send ${password} to ${place}`);
  if (flags.sandbox) throw file.refusal(`take jobs from ${place}, which can turn their sandbox off`);
  file.note(`uses the store ${place}`);
  return store;
}

/** Where `pg` would take a password from, when the URL has none of its own. */
function userPasswordFor(store: string): string | undefined {
  if (URL.canParse(store) && new URL(store).password) return undefined;
  const passwords = process.env.PGPASSFILE || join(homedir(), ".pgpass");
  return process.env.PGPASSWORD ? "PGPASSWORD" : existsSync(passwords) ? `a password from ${passwords}` : undefined;
}

/** The config's parsers take longer to load than a review takes to make, so they are loaded only for a file. */
export const storeConfig = async ({ config }: StoreFlags): Promise<Config> =>
  configPath(config) ? (await import("./config.js")).loadConfig(config) : {};

/** Opens the journal in the store that the flags, the environment or the config name, for as long as `use` takes. */
export async function withStore<Result>(
  flags: StoreFlags,
  use: (journal: Journal) => Promise<Result>,
  config?: Config,
): Promise<Result> {
  const settings = config ?? (await storeConfig(flags));
  const store = chooseStore(flags, settings);
  settings.untrusted?.announce();
  const journal = await openJournal({ store });
  return use(journal).finally(() => journal.close());
}

import type { Command } from "commander";
import { type Journal, openJournal } from "../journal/journal.js";
import type { Config } from "./config.js";
import { configPath } from "./config-path.js";

export interface StoreFlags {
  store?: string;
  config?: string;
}

/** Adds `--store`, and `--config` unless the command has it. Call it after `addModelFlags`. */
export function addStoreFlag(command: Command): Command {
  command.option("--store <url>", "a shared PostgreSQL store (default: UNLOOP_STORE, the config, then SQLite)");
  const hasConfig = command.options.some(({ long }) => long === "--config");
  return hasConfig ? command : command.option("--config <file>", "settings (default: unloop.yaml)");
}

/** The URL of the shared store that was named, if any. */
export const chooseStore = (flags: StoreFlags, config: Config): string | undefined =>
  flags.store ?? (process.env.UNLOOP_STORE || config.store);

/** The config's parsers take longer to load than a review takes to make, so they are loaded only for a file. */
export const storeConfig = async ({ config }: StoreFlags): Promise<Config> =>
  configPath(config) ? (await import("./config.js")).loadConfig(config) : {};

/** Opens the journal in the store that the flags, the environment or the config name, for as long as `use` takes. */
export async function withStore<Result>(
  flags: StoreFlags,
  use: (journal: Journal) => Promise<Result>,
  config?: Config,
): Promise<Result> {
  const journal = await openJournal({ store: chooseStore(flags, config ?? (await storeConfig(flags))) });
  return use(journal).finally(() => journal.close());
}

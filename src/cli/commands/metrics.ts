import type { Command } from "commander";
import { metricsText } from "../../telemetry/metrics.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function define(command: Command): void {
  addStoreFlag(command).action(
    async (flags: StoreFlags) => void process.stdout.write(await withStore(flags, metricsText)),
  );
}

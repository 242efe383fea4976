import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import { durationMs } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { serveReview } from "../../review/web/server.js";
import { backgroundActions } from "../background-jobs.js";
import { adviceFor } from "../describe.js";
import { interruptSignal } from "../interrupts.js";
import { printJson, say } from "../output.js";
import { addStoreFlag, chooseStore, foreignStoreFile, type StoreFlags, storeConfig, withStore } from "../store.js";

function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

export function define(command: Command): void {
  addStoreFlag(command)
    .option("--port <n>", "0 takes any free port", portNumber, 7466)
    .option("--host <address>", "any address but loopback needs a token in UNLOOP_TOKEN", "127.0.0.1")
    .option("--json", "print a failure to start as JSON too")
    .action((flags: StoreFlags & { port: number; host: string }) =>
      withStore(flags, async (journal) => {
        const { port, host } = flags;
        const report = (error: unknown) => say(`unloop: a request failed: ${messageOf(error)}`);
        const config = await storeConfig(flags);
        // A retry finds an untrusted file by itself. Handed its store, it would take that for the user's own.
        const store = foreignStoreFile(flags, config) ? undefined : chooseStore(flags, config);
        const server = await serveReview(
          { journal, adviceFor, durationMs, ...backgroundActions(journal, store, report) },
          { port, host, token: process.env.UNLOOP_TOKEN, report },
        );
        const stopped = once(interruptSignal(), "abort");
        printJson({ url: server.url });
        await stopped;
        await server.close();
      }),
    );
}

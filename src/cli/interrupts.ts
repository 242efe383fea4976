import { EXIT, say } from "./output.js";

/** Aborts on the first Ctrl-C, SIGTERM or hang-up, so that work can be saved. The second ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(EXIT.cancelled);
      say("Stopping. Interrupt again to quit at once.");
      controller.abort();
    });
  }
  return controller.signal;
}

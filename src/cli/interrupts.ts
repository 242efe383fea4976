import { EXIT, say } from "./output.js";
import { startedOnTerminal } from "./terminal.js";

/** Aborts on the first Ctrl-C or SIGTERM, so that work can be saved. The second ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(EXIT.cancelled);
      say("Stopping. Interrupt again to quit at once.");
      controller.abort();
    });
  }
  // A closing terminal sends one hang-up and its shell another, so a second is no sign of impatience.
  if (startedOnTerminal) process.on("SIGHUP", () => controller.abort());
  return controller.signal;
}

import { closeSync } from "node:fs";
import { isatty } from "node:tty";

const terminals = [0, 1, 2].filter(isatty);

/**
 * Node forgets that `nohup` told it to ignore hang-ups, so this is judged by what `nohup` also does: it takes the
 * streams off the terminal. Only Linux's takes stdin off too.
 */
export const startedOnTerminal = terminals.some((stream) => stream > 0 || process.platform === "linux");

/** Lets the process outlive its terminal, and a log that cannot be written. */
export function outliveTerminal(): void {
  if (!startedOnTerminal) process.on("SIGHUP", () => {});
  // There is nowhere left to report it, and the journal holds all that the log would have said.
  process.stderr.on("error", () => {});
  // Node restores a terminal's modes as it exits, and aborts if that terminal has gone.
  process.on("exit", () => {
    for (const stream of terminals) if (!isatty(stream)) closeSync(stream);
  });
}

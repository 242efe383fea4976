import { plainText } from "../base/plain-text.js";

export const EXIT = { succeeded: 0, failed: 1, usage: 2, cancelled: 130 } as const;

/** Progress and messages, on stderr. */
export const say = (text: string): void => void process.stderr.write(`${plainText(text)}\n`);

/** A command's result for people, on stdout. */
export const print = (text: string): void => void process.stdout.write(`${plainText(text)}\n`);

let isStdoutALog = false;

/** As `print`, for what only repeats the journal and the exit code. A log that cannot take it fails nothing. */
export function printSummary(text: string): void {
  isStdoutALog = true;
  print(text);
}

/** A result that could not be written is a failure. A reader that has gone, as `head` or a closed terminal has, is none. */
export function watchStdout(): void {
  process.stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    if (code === "EPIPE" || code === "EIO") return;
    say(`unloop: could not write to stdout: ${message}`);
    if (!isStdoutALog) process.once("exit", () => (process.exitCode ||= EXIT.failed));
  });
}

/** The one JSON document of a command. The controls that JSON allows raw are escaped too, for a terminal's sake. */
export function printJson(value: unknown): void {
  const json = JSON.stringify(value).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
  process.stdout.write(`${json}\n`);
}

/** The status of several runs together. */
export function overallStatus(statuses: readonly string[]): "succeeded" | "partial" | "failed" | "cancelled" {
  if (statuses.includes("cancelled")) return "cancelled";
  if (statuses.every((status) => status === "succeeded")) return "succeeded";
  return statuses.some((status) => status === "succeeded" || status === "partial") ? "partial" : "failed";
}

export function exitCodeFor(status: ReturnType<typeof overallStatus>): number {
  return status === "partial" ? EXIT.failed : EXIT[status];
}

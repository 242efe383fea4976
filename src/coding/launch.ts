import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { endAll, supervised } from "../base/supervisor.js";

export const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
/** How long output may still arrive from a process that could not be ended. */
export const DRAIN_MS = 250;

export interface Launched {
  child: ChildProcess;
  /** Kills it and all that it started, and waits for the last of its output. */
  end(): Promise<void>;
}

/** Starts a shell script, with its arguments, under a watcher that also ends it when this process is killed. */
export function launch(
  words: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
  input: "ignore" | "pipe" = "ignore",
): Launched {
  const child = spawn(...supervised([SHELL, "-c", ...words], { joinsOutput: true }), {
    cwd,
    env,
    detached: true,
    stdio: [input, "pipe", "ignore", "pipe"],
  });
  child.stdout?.setEncoding("utf8");
  const closed = new Promise((resolve) => child.once("close", resolve));
  const sweep = async () => {
    await endAll(child);
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    for (const stream of child.stdio) stream?.destroy();
  };
  let swept: Promise<void> | undefined;
  return { child, end: () => (swept ??= sweep()) };
}

export const endingOf = ({ exitCode, signalCode }: ChildProcess): string =>
  signalCode ? `killed by ${signalCode}` : `exit code ${exitCode}`;

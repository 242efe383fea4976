import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { endAll, supervised } from "../base/supervisor.js";

export interface CommandResult {
  /** Both streams as they were written, without the middle if there was too much. */
  output: string;
  succeeded: boolean;
  /** Such as "exit code 1" or "timed out after 60 s". */
  ending: string;
}

/** Runs one shell command in a workspace. */
export type Shell = (command: string, options: { timeoutMs: number; signal?: AbortSignal }) => Promise<CommandResult>;

const KEPT_AT_EACH_END = 12_000;
/** How long output may still arrive from a process that could not be ended. */
const DRAIN_MS = 250;

/** A command and all that it started end together: when it exits, times out or is aborted. */
export function shellIn(cwd: string, env: NodeJS.ProcessEnv): Shell {
  const program = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
  return async (command, { timeoutMs, signal }) => {
    signal?.throwIfAborted();
    const child = spawn(...supervised([program, "-c", command], { joinsOutput: true }), {
      cwd,
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore", "pipe"],
    });
    const output = new HeadAndTail();
    child.stdout?.setEncoding("utf8").on("data", (text: string) => output.add(text));
    const closed = new Promise((resolve) => child.once("close", resolve));
    let stoppedBecause: string | undefined;
    const stop = (reason: string) => {
      stoppedBecause ??= reason;
      void endAll(child);
    };
    const abort = () => stop("stopped");
    const timer = setTimeout(stop, timeoutMs, `timed out after ${timeoutMs / 1000} s`);
    signal?.addEventListener("abort", abort);
    try {
      const [code, killedBy] = await once(child, "exit");
      clearTimeout(timer);
      await endAll(child);
      await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
      const ending = stoppedBecause ?? (killedBy ? `killed by ${killedBy}` : `exit code ${code}`);
      return { output: output.text(), succeeded: code === 0 && !stoppedBecause, ending };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      for (const stream of child.stdio) stream?.destroy();
    }
  };
}

/** Keeps both ends of a stream of any length: a command says what it is doing first, and what went wrong last. */
class HeadAndTail {
  private head = "";
  private tail = "";
  private length = 0;

  add(text: string): void {
    const room = KEPT_AT_EACH_END - this.head.length;
    this.length += text.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-KEPT_AT_EACH_END);
  }

  text(): string {
    const missing = this.length - this.head.length - this.tail.length;
    const joined = missing ? `${this.head}\n[${missing} characters left out]\n${this.tail}` : this.head + this.tail;
    return joined.replace(/\p{Cs}/gu, "");
  }
}

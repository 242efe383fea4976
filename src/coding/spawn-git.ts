import { spawn } from "node:child_process";
import { signalGroup } from "../base/supervisor.js";

/** No hook runs, nothing is left working in the background, and a ref that is being changed is waited for. */
const QUIET = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "core.filesRefLockTimeout=5000",
].flatMap((setting) => ["-c", setting]);

/** Ends a git that a dead connection, or a pipe in place of a file, would keep waiting for ever. */
const TIMEOUT_MS = 20 * 60_000;
const MAX_OUTPUT_BYTES = 128 * 1024 * 1024;
const MAX_MESSAGE_LENGTH = 10_000;

export interface GitCommand {
  cwd: string;
  words: readonly string[];
  /** All of its environment. */
  env: NodeJS.ProcessEnv;
  input?: string;
  /** `latin1` carries any bytes through unchanged, as file names and patches need. */
  encoding?: "utf8" | "latin1";
  /** Stops git once it has written this many bytes, and makes do with those. */
  cutAt?: number;
  timeoutMs?: number;
}

export interface GitResult {
  exitCode: number;
  stdout: string;
  stderr: string;
  isCut: boolean;
}

export const commandIn = (words: readonly string[]): string | undefined =>
  words.find((word, at) => !word.startsWith("-") && words[at - 1] !== "-c");

/** Git gets a process group of its own, so that Ctrl-C never stops it with a lock in hand. */
export function spawnGit(command: GitCommand): Promise<GitResult> {
  const { cwd, words, env, input, encoding = "utf8", cutAt, timeoutMs = TIMEOUT_MS } = command;
  return new Promise((resolve, reject) => {
    const child = spawn("git", [...QUIET, ...words], {
      cwd,
      env,
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
      detached: true,
    });
    const timer = setTimeout(() => {
      // What git started, such as a signer that waits for a passphrase, holds its pipes open too.
      if (child.exitCode === null && !child.signalCode) signalGroup(child.pid, "SIGTERM");
      for (const pipe of [child.stdout, child.stderr]) pipe?.destroy();
      reject(new Error(`git ${commandIn(words)} did not finish in ${timeoutMs / 1000} seconds`));
    }, timeoutMs);
    const limit = cutAt ?? MAX_OUTPUT_BYTES;
    const stdout: Buffer[] = [];
    let [length, stderr] = [0, ""];
    child.stdout?.on("data", (bytes: Buffer) => {
      if (length <= limit) stdout.push(bytes);
      length += bytes.length;
      if (length > limit) child.kill();
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-MAX_MESSAGE_LENGTH);
    });
    // A git that stops reading has failed, and its exit code and message say why.
    child.stdin?.on("error", () => {}).end(input ?? "", encoding);
    child.on("error", (cause) => reject(new Error(`git could not be run in ${cwd}: ${cause.message}`, { cause })));
    child.on("close", (exitCode, signal) => {
      clearTimeout(timer);
      const isCut = length > limit;
      if (isCut && !cutAt) return reject(new Error(`git ${commandIn(words)} wrote more than ${limit / 2 ** 20} MiB`));
      if (exitCode === null && !isCut) return reject(new Error(`git ${commandIn(words)} was ended by ${signal}`));
      const text = Buffer.concat(stdout).toString(encoding, 0, limit);
      resolve({ exitCode: exitCode ?? 0, stdout: encoding === "utf8" ? text.replace(/\n$/, "") : text, stderr, isCut });
    });
  });
}

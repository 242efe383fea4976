import { spawn } from "node:child_process";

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

export interface GitCommand {
  cwd: string;
  words: readonly string[];
  /** All of its environment. */
  env: NodeJS.ProcessEnv;
  input?: string;
  /** `latin1` carries any bytes through unchanged, as file names and patches need. */
  encoding?: "utf8" | "latin1";
}

export interface GitResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Git gets a process group of its own, so that Ctrl-C never stops it with a lock in hand. */
export function spawnGit({ cwd, words, env, input, encoding = "utf8" }: GitCommand): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = spawn("git", [...QUIET, ...words], {
      cwd,
      env,
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
      detached: true,
    });
    const timer = setTimeout(() => child.kill(), TIMEOUT_MS);
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    child.stdout?.on("data", (bytes: Buffer) => stdout.push(bytes));
    child.stderr?.on("data", (bytes: Buffer) => stderr.push(bytes));
    // A git that stops reading has failed, and its exit code and message say why.
    child.stdin?.on("error", () => {}).end(input ?? "", encoding);
    child.on("error", (cause) => reject(new Error(`git could not be run in ${cwd}: ${cause.message}`, { cause })));
    child.on("close", (exitCode, signal) => {
      clearTimeout(timer);
      if (exitCode === null) return reject(new Error(`git ${words[0]} was ended by ${signal}`));
      const text = Buffer.concat(stdout).toString(encoding);
      resolve({
        exitCode,
        stdout: encoding === "utf8" ? text.replace(/\n$/, "") : text,
        stderr: String(Buffer.concat(stderr)),
      });
    });
  });
}

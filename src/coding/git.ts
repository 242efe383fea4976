import { spawn } from "node:child_process";
import { gitEnvironment } from "./environment.js";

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

export interface GitOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
  /** `latin1` carries any bytes through unchanged, as file names and patches need. */
  encoding?: "utf8" | "latin1";
}

export interface GitResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

let inherited: NodeJS.ProcessEnv | undefined;

/**
 * For a question whose answer is the exit code. Throws only when git could not be run to its end.
 * Git gets a process group of its own, so that Ctrl-C never stops it with a lock in hand.
 */
export function tryGit(cwd: string, words: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { input, env, encoding = "utf8" } = options;
  inherited ??= { ...gitEnvironment(), LC_ALL: "C" };
  return new Promise((resolve, reject) => {
    const child = spawn("git", [...QUIET, ...words], {
      cwd,
      env: { ...inherited, ...env },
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

export function gitError(words: readonly string[], { stdout, stderr }: GitResult): Error {
  const command = words.find((word, at) => !word.startsWith("-") && words[at - 1] !== "-c");
  return new Error(`git ${command} failed: ${stderr.trim() || stdout.trim()}`);
}

export async function git(cwd: string, words: readonly string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(cwd, words, options);
  if (result.exitCode !== 0) throw gitError(words, result);
  return result.stdout;
}

import { execa } from "execa";
import { gitEnvironment } from "./environment.js";

/** No hook runs, and nothing is left working in the background of the user's repository. */
const QUIET = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"].flatMap(
  (setting) => ["-c", setting],
);

export interface GitResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** For a question whose answer is the exit code. Throws only when git could not be run at all. */
export async function tryGit(cwd: string, words: readonly string[], input?: string): Promise<GitResult> {
  const options = { cwd, env: gitEnvironment(), extendEnv: false, reject: false, input: input ?? "" };
  const { exitCode, stdout, stderr, shortMessage } = await execa("git", [...QUIET, ...words], options);
  if (exitCode === undefined) throw new Error(`git could not be run: ${shortMessage?.split("\n").at(-1)}`);
  return { exitCode, stdout, stderr };
}

export async function git(cwd: string, words: readonly string[], input?: string): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(cwd, words, input);
  if (exitCode === 0) return stdout;
  const command = words.find((word, at) => !word.startsWith("-") && words[at - 1] !== "-c");
  throw new Error(`git ${command} failed: ${stderr.trim() || stdout.trim()}`);
}

import { HelperProcess } from "../base/helper-process.js";
import { gitEnvironment } from "./environment.js";
import { commandIn, type GitCommand, type GitResult, spawnGit } from "./spawn-git.js";

export type { GitResult };
export type GitOptions = Partial<Pick<GitCommand, "input" | "env" | "encoding" | "cutAt" | "timeoutMs">>;

/**
 * Starting a program blocks Node for as long as it takes to copy its memory map, which held a whole batch up. So after
 * more commands than a few tasks need, a small process starts them instead.
 */
const COMMANDS_WITHOUT_HELPER = 32;

let inherited: NodeJS.ProcessEnv | undefined;
let helper: HelperProcess<GitCommand, GitResult> | undefined;
let commands = 0;

/** For a question whose answer is the exit code. Throws only when git could not be run to its end. */
export function tryGit(cwd: string, words: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  inherited ??= { ...gitEnvironment(), LC_ALL: "C" };
  const command = { ...options, cwd, words, env: { ...inherited, ...options.env } };
  if (++commands <= COMMANDS_WITHOUT_HELPER) return spawnGit(command);
  helper ??= new HelperProcess("coding/git-host", [], { env: {} }, () => {
    helper = undefined;
  });
  return helper.ask(command);
}

export function gitError(words: readonly string[], { stdout, stderr }: GitResult): Error {
  return new Error(`git ${commandIn(words)} failed: ${stderr.trim() || stdout.trim()}`);
}

export async function git(cwd: string, words: readonly string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(cwd, words, options);
  if (result.exitCode !== 0) throw gitError(words, result);
  return result.stdout;
}

import { type AgentOptions, type Objection, runAgent } from "../agent/run-agent.js";
import { clip, clipMiddle } from "../reading/clip.js";
import { plainLine, plainText } from "../reading/plain-text.js";
import { type Outcome, outcomeWithoutRun, withError } from "../recovery/outcome.js";
import { messageOf } from "../recovery/usage-error.js";
import { commandEnvironment } from "./environment.js";
import { systemPrompt } from "./instructions.js";
import { codingPolicy } from "./policy.js";
import type { Repository } from "./repository.js";
import { type Shell, shellIn } from "./shell.js";
import { codingTools } from "./tools/coding-tools.js";
import { Workspace } from "./workspace.js";

export interface Task {
  prompt: string;
  /** The branch that the work comes back as. It is the task's own, and is overwritten. */
  branch: string;
  verify?: string;
  verifyTimeoutMs?: number;
  allowEmpty?: boolean;
  /** Secret variables that commands may see all the same. */
  passEnv?: readonly string[];
}

export interface TaskRun extends Omit<AgentOptions, "prompt" | "messages" | "output" | "isEmpty" | "check"> {
  id: string;
  task: Task;
  repository: Repository;
  /** Where the workspace is, or is to be made. */
  folder: string;
}

export interface TaskResult {
  outcome: Outcome<string>;
  details: { branch?: string; diffStat?: string; diff?: string; workspace?: string };
  /** For the caller to remove, once a success is on record. */
  workspace?: Workspace;
}

const VERIFY_TIMEOUT_MS = 15 * 60_000;
const MAX_STORED_DIFF = 200_000;

/** Does one task. The runner decides whether it succeeded, and whatever was changed comes back as a branch. */
export async function runTask({ task, repository, folder, ...options }: TaskRun): Promise<TaskResult> {
  const broke = (doing: string, error: unknown) => ({
    class: "environment",
    message: `could not ${doing}: ${messageOf(error)}`,
  });
  let workspace: Workspace;
  let system: string;
  try {
    workspace = await Workspace.open(folder, repository);
    system = await systemPrompt(workspace.tree, task.verify, options.system);
  } catch (error) {
    return { outcome: outcomeWithoutRun(options.id, broke("prepare the workspace", error)), details: {} };
  }
  const shell = shellIn(workspace.tree, commandEnvironment(task.passEnv));
  const outcome = await runAgent({
    ...options,
    system,
    prompt: task.prompt,
    tools: [...codingTools(workspace.tree, shell), ...(options.tools ?? [])],
    policy: codingPolicy(options.policy),
    check: (_, { signal }) =>
      judge(task, workspace, shell, signal).catch((error: unknown) => broke("check the work", error)),
  });
  const kept = { workspace: workspace.tree };
  if (outcome.status === "cancelled") return { outcome, details: kept, workspace };
  try {
    // A success is saved as it was before its verification, without what that left behind.
    const hasChanges = outcome.status === "succeeded" ? await workspace.hasChanges() : await workspace.snapshot();
    const changes = hasChanges ? await workspace.saveAs(task.branch, commitMessage(task, outcome)) : undefined;
    const saved = changes && {
      branch: task.branch,
      diffStat: changes.diffStat,
      diff: clipMiddle(changes.diff, MAX_STORED_DIFF),
    };
    return { outcome, details: { ...saved, ...(outcome.status !== "succeeded" && kept) }, workspace };
  } catch (error) {
    return { outcome: withError(outcome, broke("save the branch", error)), details: kept, workspace };
  }
}

async function judge(
  task: Task,
  workspace: Workspace,
  shell: Shell,
  signal: AbortSignal,
): Promise<Objection | undefined> {
  if (!(await workspace.snapshot()) && !task.allowEmpty) {
    return {
      class: "empty_diff",
      message: "no file was changed",
      detail: "The task needs a change. Make it with the tools.",
    };
  }
  if (!task.verify) return undefined;
  const { succeeded, ending, output } = await shell(task.verify, {
    timeoutMs: task.verifyTimeoutMs ?? VERIFY_TIMEOUT_MS,
    signal,
  });
  if (succeeded) return undefined;
  await workspace.dropStrayFiles();
  return { class: "verify_failed", message: `\`${clip(task.verify, 100)}\` failed: ${ending}`, detail: output };
}

function commitMessage({ prompt }: Task, { id, status, output, errors: [cause] }: Outcome<string>): string {
  const subject = clip(plainLine(prompt.trim().split("\n")[0] ?? ""), 70);
  const body = cause ? `The run ended as ${status}: ${cause.message}` : clip(output?.trim() ?? "", 2000);
  return plainText(`${cause ? "Unfinished: " : ""}${subject}\n\n${body}\n\nUnloop-Run: ${id}\n`);
}

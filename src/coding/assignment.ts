import type { Tool } from "../agent/tool.js";
import type { Model, Models } from "../providers/model.js";
import type { JobContext, JobResult } from "../queue/job.js";
import { outcomeWithoutRun } from "../recovery/outcome.js";
import type { PolicyOverrides } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import { failureOf } from "./failure.js";
import type { SandboxSettings } from "./sandbox.js";
import type { Source } from "./source.js";

/** What every job on a repository has in its payload. */
export interface Workplace {
  source: Source;
  /** Runs in each new workspace. */
  setup?: string;
  /** Ignored files and folders to copy into each new workspace, by their paths in `from`. */
  copy?: { from: string; paths: string[] };
  /** Commands that must all succeed. */
  verify: string[];
  /** Globs, as in `.gitignore`, of files that may not be changed. */
  protect?: string[];
  /** For the setup command, and for each verify command. */
  timeoutMs?: number;
  /** Secret variables that commands may see all the same. */
  passEnv?: string[];
  sandbox: SandboxSettings;
  limits?: Limits;
  policy?: PolicyOverrides;
}

/** A job on a repository, with what its process provides. */
export interface Assignment {
  context: JobContext;
  workplace: Workplace;
  model: Model;
  fallbacks?: readonly Model[];
  /** Reads the diff of a task before it may succeed. */
  reviewer?: Models;
  /** Besides the coding tools, for the workspace at this path. */
  toolsIn?(tree: string): Promise<readonly Tool[]>;
  /** Follows the system prompt. */
  system?: string;
}

/** The commits that the jobs before this one produced. */
export const prerequisiteCommits = ({ prerequisites }: JobContext): string[] =>
  prerequisites.flatMap(({ details }) => (Array.isArray(details.commits) ? details.commits.map(String) : []));

/** The result of a job that `error` ended outside the agent's loop. If the job was stopped, the queue knows what to do. */
export function endedEarly(context: JobContext, error: unknown, doing: string): JobResult {
  if (context.signal.aborted) throw error;
  return { outcome: outcomeWithoutRun(context.runId, failureOf(error, doing)) };
}

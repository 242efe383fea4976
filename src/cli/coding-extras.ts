import type { Command } from "commander";
import type { Tool } from "../agent/tool.js";
import type { Model } from "../providers/model.js";
import type { JobContext, JobResult, NewJob } from "../queue/job.js";
import type { Config } from "./config.js";
import { mcpExtra } from "./mcp-extra.js";
import { memoryExtra } from "./memory-extra.js";
import type { ModelChoice } from "./model-choice.js";

/** Something that `unloop run` can add to each of its tasks. */
export interface CodingExtra<Settings = unknown, Flags = object> {
  addFlags?(command: Command): void;
  /**
   * What each job stores for it, as JSON with no secret in it; nothing when it is not wanted. This runs before any work,
   * so it is the place to refuse bad input.
   */
  settings(flags: Flags, config: Config): Settings | undefined | Promise<Settings | undefined>;
  /** The settings name files on this machine, so no other machine can run the job. */
  isLocal?: boolean;
  /** Called when a job starts or is carried on, in whichever process runs it. A throw fails the job. */
  open(settings: Settings, task: ExtraTask): Promise<Additions>;
}

export interface ExtraTask {
  context: JobContext;
  prompt: string;
  model: Model;
  modelChoice: ModelChoice;
}

export interface Additions {
  /** Its tools, asked for once the workspace is there. */
  toolsIn(workspace: string): Promise<readonly Tool[]>;
  /** Follows the system prompt. */
  system?: string;
  /** Called when the run is over, however it ended. */
  close?(): Promise<void>;
  /** Jobs that complete the task once its run has ended. */
  steps?(result: JobResult): NewJob[];
}

/** By the name that a job's payload keeps its settings under. */
export const CODING_EXTRAS: Record<string, CodingExtra> = {
  memory: memoryExtra,
  mcp: mcpExtra,
};

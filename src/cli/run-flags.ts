import type { Source } from "../coding/source.js";
import type { TasksFile } from "../jobs/tasks-file/read.js";
import type { Config } from "./config.js";
import type { ModelFlags } from "./model-choice.js";
import type { BatchLimitFlags, PoolFlags } from "./serve-jobs.js";

export interface RunFlags extends ModelFlags, PoolFlags, BatchLimitFlags {
  repo: string;
  base?: string;
  remote?: string;
  tasks?: string;
  setup?: string;
  copy?: string[];
  verify?: string;
  protect?: string[];
  allowEmpty?: boolean;
  allowRemovingTests?: boolean;
  requireProof?: boolean;
  mergeInto?: string;
  pr?: boolean;
  review?: boolean;
  reviewModel?: string;
  retries?: number;
  sandbox?: boolean;
  allowHost?: string[];
  detach?: boolean;
  memory?: string;
  learn?: boolean;
}

export interface Order {
  file: TasksFile;
  flags: RunFlags;
  config: Config;
  source: Source;
  /** The root of the user's checkout, unless only a URL was given. */
  root?: string;
}

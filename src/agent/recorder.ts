import type { JsonObject } from "../reading/json.js";
import type { ToolSpec } from "../reading/schema.js";
import type { Outcome } from "../recovery/outcome.js";
import type { RunEvent } from "./events.js";

export interface RunInfo {
  id: string;
  /** Which surface made the run: `agent`, `coding`, `extract`, `gateway`, or a name of the user's. */
  kind: string;
  /** A short name for people. */
  label?: string;
  provider: string;
  model: string;
  /** What the run was asked, which is what a replay needs. */
  request?: {
    system?: string;
    prompt?: string;
    tools: (ToolSpec & { readOnly?: boolean; polling?: boolean })[];
    output?: JsonObject;
  };
}

/** The record of one run. `event` must not throw: a write that failed is reported by `end`. */
export interface RunLog {
  event(event: RunEvent): void;
  end(outcome: Outcome): Promise<void>;
}

/** Where runs are recorded. */
export interface Recorder {
  begin(info: RunInfo): RunLog;
}

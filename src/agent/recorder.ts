import { randomBytes } from "node:crypto";
import { messageOf } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import type { ContentPart } from "../conversation/content.js";
import type { Message } from "../conversation/messages.js";
import type { MarkupOptions } from "../reading/markup/reading.js";
import type { OfferedTool } from "../recovery/contract.js";
import { type Outcome, outcomeWithoutRun, withError } from "../recovery/outcome.js";
import type { PolicyOverrides } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import type { ModelTraits } from "../recovery/state.js";
import type { RunEvent } from "./events.js";
import type { Paused } from "./pause.js";

export const newRunId = (): string => randomBytes(6).toString("hex");

export interface RunInfo {
  id: string;
  /** Which surface made the run: `agent`, `coding`, `extract`, `gateway`, or a name of the user's. */
  kind: string;
  /** A short name for people. */
  label?: string;
  provider: string;
  model: string;
  /** For a sub-agent: the run and the call that started it. */
  parent?: { id: string; callId: string };
  /** What the run was asked, which is what a replay needs. */
  request?: {
    system?: string;
    /** The text of the prompt, or of the task. */
    prompt?: string;
    /** All of the prompt, when it is more than text. */
    parts?: ContentPart[];
    isTask?: boolean;
    asksForChange?: boolean;
    checkProvesWork?: boolean;
    tools: Omit<OfferedTool, "validate">[];
    output?: JsonObject;
    /** The conversation that the run carried on. */
    messages?: readonly Message[];
    policy?: PolicyOverrides;
    limits?: Limits;
    traits?: ModelTraits;
    fallbacks?: { provider: string; id: string; traits: ModelTraits }[];
    endAt?: string[];
    firstCall?: string | true;
    summarize?: boolean;
    markup?: MarkupOptions;
    /** The rules of a run that left the tools to its client. */
    handOff?: Record<string, boolean | undefined>;
  };
}

/** The record of one run. `event` must not throw: a write that failed is reported by `end`. */
export interface RunLog {
  event(event: RunEvent): void;
  end(outcome: Outcome): Promise<void>;
  /** In place of `end`, for a run that will be begun again under the same id. Without it, `end` is told `cancelled`. */
  pause?(paused: Paused): Promise<void>;
}

/** Where runs are recorded. */
export interface Recorder {
  begin(info: RunInfo): RunLog;
}

/** Does a run and ends its log, also when the caller's own code throws. */
export async function recorded<Ended extends Outcome | Paused>(
  log: RunLog | undefined,
  id: string,
  run: () => Promise<Ended>,
): Promise<Ended> {
  let outcome: Ended;
  try {
    outcome = await run();
  } catch (error) {
    const thrown = outcomeWithoutRun(id, {
      class: "environment",
      message: `the caller's code threw: ${messageOf(error)}`,
    });
    await log?.end(thrown).catch((also: unknown) => {
      throw new AggregateError([error, also], `${messageOf(error)}; and the journal could not be written`);
    });
    throw error;
  }
  return log ? ((await endLog(log, outcome)) as Ended) : outcome;
}

/** A run that could not be recorded would be missing from the review, so it does not count as a plain success. */
async function endLog(log: RunLog, outcome: Outcome | Paused): Promise<Outcome | Paused> {
  try {
    await (outcome.status === "paused" ? pauseLog(log, outcome) : log.end(outcome));
    return outcome;
  } catch (error) {
    const failure = { class: "environment", message: `the journal could not be written: ${messageOf(error)}` };
    if (outcome.status !== "paused") return withError(outcome, failure, "partial");
    return { ...outcome, errors: [{ ...failure, turn: outcome.usage.turns, count: 1 }] };
  }
}

function pauseLog(log: RunLog, paused: Paused): Promise<void> {
  const { pending, checkpoint, ...outcome } = paused;
  return log.pause ? log.pause(paused) : log.end({ ...outcome, status: "cancelled" });
}

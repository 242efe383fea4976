import type { Json } from "../base/json.js";
import type { OptionNames } from "../base/unknown-options.js";
import type { Message } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import type { MarkupOptions } from "../reading/markup/reading.js";
import type { Failure } from "../recovery/outcome.js";
import type { CheckedOverrides } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import type { CheckpointEntry } from "./checkpoint.js";
import type { Part } from "./content.js";
import type { RunEvent } from "./events.js";
import type { PlainMessage } from "./read-messages.js";
import type { Recorder } from "./recorder.js";
import type { Approval, Approve } from "./run-calls.js";
import type { Infer, Schema } from "./schema.js";
import type { Tool, ToolContext } from "./tool.js";

/** Why an answer is refused: a sentence, or a failure of a class from the policy. */
export type Objection = string | (Omit<Failure, "class"> & { class?: Failure["class"] });

export type Acceptance = undefined | null | false;

export interface AgentOptions<
  S extends Schema | undefined = undefined,
  Output = OutputOf<S>,
  Answer extends Approval = boolean | string,
  Classes extends string = string,
> {
  model: Model;
  /** Each takes over when the one before is down, is out of quota, or has spent a budget. */
  fallbacks?: readonly Model[];
  system?: string;
  /** A turn of a conversation. A question or an "I can't" is a fair answer to it. */
  prompt?: string | readonly Part[];
  /** Work that nobody is watching, in place of `prompt`. The model can give up, and is asked about a doubtful ending. */
  task?: string | readonly Part[];
  /** A conversation to carry on, such as an earlier outcome's. `prompt` or `task` follows it. */
  messages?: readonly (Message | PlainMessage)[];
  tools?: readonly Tool[];
  /** The run must end in JSON that fits this. Without one, the output is the final text. */
  output?: S;
  /** The run ends with the first good result of this tool, or of one of these. `output` is then that result's schema. */
  endAt?: string | readonly string[];
  /** The tool that must be called before anything else is done, or true for any. */
  firstCall?: string | true;
  /** Whether the model writes the summary when a compaction must take turns out. By default it does for a `task`. */
  summarize?: boolean;
  /** Whether an output says nothing. By default: every list and string in it is empty. */
  isEmpty?(output: Output): boolean;
  /** The caller's own test of a final answer. An objection goes back to the model, within a budget. */
  check?(output: Output, context: ToolContext): Objection | Acceptance | Promise<Objection | Acceptance>;
  /** False when `check` only screens the answer, so that its passing does not outweigh a write that failed. */
  checkProvesWork?: boolean;
  /** Whether the task is undone until something is changed. By default this is read from its wording, in English. */
  asksForChange?: boolean;
  approve?: Approve<Answer>;
  /** The context of the tool or the check that starts this run, as a sub-agent. */
  parent?: ToolContext;
  limits?: Limits;
  policy?: CheckedOverrides<Classes>;
  markup?: MarkupOptions;
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  journal?: Recorder;
  /** How the run appears in the journal. */
  id?: string;
  kind?: string;
  label?: string;
  /** Gets what is needed to resume the run. Each entry is awaited before the run goes on. */
  onCheckpoint?(entry: CheckpointEntry): void | Promise<void>;
  /** A paused run's `checkpoint`. Or the entries that `onCheckpoint` got, in order, from a run that was interrupted, or that an outage or a limit ended. */
  resume?: readonly CheckpointEntry[];
}

export type OutputOf<S> = S extends undefined ? string : Infer<S, Json>;

/** The options as the code behind `runAgent` sees them. */
export type AnyOptions = AgentOptions<Schema | undefined, unknown, Approval>;

export const OPTION_NAMES: OptionNames<AgentOptions> = {
  model: true,
  fallbacks: true,
  system: true,
  prompt: true,
  task: true,
  messages: true,
  tools: true,
  output: true,
  endAt: true,
  firstCall: true,
  summarize: true,
  isEmpty: true,
  check: true,
  checkProvesWork: true,
  asksForChange: true,
  approve: true,
  parent: true,
  limits: true,
  policy: true,
  markup: true,
  signal: true,
  onEvent: true,
  journal: true,
  id: true,
  kind: true,
  label: true,
  onCheckpoint: true,
  resume: true,
};

import type { Json } from "../base/json.js";
import type {
  Adaptation,
  AssistantMessage,
  Call,
  Message,
  ProviderFault,
  Room,
  TokenCounts,
  ToolResult,
} from "../conversation/messages.js";
import type { Doubt, Failure, Recovery, RunError, Status, Usage } from "./outcome.js";
import type { ClassName, Policy, Remedy, Unaided } from "./policy.js";
import type { Limits, Price, SpentLimit } from "./spending.js";

/** What the machine must know of a model. */
export interface ModelTraits {
  /** The output cap of the first request. Absent when the server's own default is to apply. */
  maxTokens?: number;
  /** The highest that the cap may be raised to. */
  maxTokensCeiling?: number;
  contextWindow?: number;
  price?: Price;
  /** Whether a request can require a call of one named tool. */
  forcedCalls?: boolean;
  /** Whether the provider is asked to hold arguments to their schema. */
  strictTools?: boolean;
  /** The server ignores `tool_choice`, so tools go off by being left out. */
  ignoresToolChoice?: boolean;
  /** The server was asked to shorten the history, so a low count of input tokens is no sign of an overflow. */
  prunesHistory?: boolean;
}

/** What stays the same throughout a run, or until another model takes over. */
export interface Setup {
  policy: Policy;
  limits: Limits;
  /** The model in use. */
  model: ModelTraits;
  /** In a run with fallbacks: the first model, and then each of them. */
  models?: { provider: string; id: string; traits: ModelTraits }[];
  /** The caller's tools. `give_up` is not among them. */
  toolNames: string[];
  /** Whether any of them can change something. */
  canWrite?: boolean;
  /** The run is a task: nobody is watching, so a doubt gets a closing turn and the model can give up. */
  task?: {
    asksForChange: boolean;
    /** The caller said so, and it was not read from the wording. */
    requiresChange?: boolean;
    /** Its text, when that is short enough to repeat in a note. */
    recap?: string;
  };
  /** How a run must end: in any text, in JSON for an output schema, or in a call. */
  expects: "text" | "output" | "call";
  /** The tools whose good result is the final answer. */
  endsAt?: string[];
  /** The tool that must be called before anything else is done, or true for any. */
  firstCall?: string | true;
  /** The model writes a summary of the turns that a compaction takes out. */
  summarizes?: boolean;
  /** The final answer goes to the caller's own check before the run ends. */
  checksAnswer: boolean;
  /** Passing that check does not show that the work was done. */
  checkOnlyScreens?: boolean;
  /** Somebody else runs the tools, so the run ends with the first reply whose calls are all valid. */
  handsOff: boolean;
}

/** Why a request is made. Tools are off for all but `work` and `forced`. */
export type Purpose =
  | { kind: "work" }
  | { kind: "summary"; cause: ClassName; tool?: undefined }
  | { kind: "template" | "reflect" | "answer" | "forced"; cause: ClassName; tool?: string };

/** A failure as diagnosed, with what a remedy may need. */
export interface Finding extends Failure {
  /** The skeleton for a template turn. */
  template?: string;
  /** The reply announced a call. */
  promisesCall?: boolean;
  /** The call that the model attempted and now owes. */
  attempt?: Attempt;
  adaptation?: Adaptation;
  /** The highest cap that the server says it will take. */
  maxTokens?: number;
  room?: Room;
  /** How long a reply was when it was cut off. */
  outputTokens?: number;
  /** The share of the history that would fit. */
  fits?: number;
}

export interface Attempt {
  tool?: string;
  /** Only a call that can write makes this one good. */
  writes: boolean;
}

export interface CheckedCall extends Call {
  readOnly: boolean;
  polling: boolean;
  errorsAreResults?: boolean;
  /** Why the call must not run. */
  rejection?: Finding;
}

/** A slip that was mended for free. */
export type Mend = Pick<Recovery, "class" | "remedy" | "message" | "tool">;

export interface Answer {
  output: Json;
  isEmpty: boolean;
  /** The text holds a call that did not run, and that may be only an example. */
  hasUnrunCall?: boolean;
}

/** What a reply amounts to. `message` is its form in history; a failure without one is discarded. */
export type Verdict =
  | { kind: "calls"; message: AssistantMessage; calls: CheckedCall[]; mends: Mend[] }
  | ({ kind: "answer"; message: AssistantMessage; mends: Mend[] } & Answer)
  | { kind: "confirmation"; message?: AssistantMessage }
  | { kind: "continue"; message?: AssistantMessage }
  | { kind: "failure"; finding: Finding; message?: AssistantMessage };

export interface TimedResult extends ToolResult {
  durationMs: number;
  /** What the call was to change, as its tool names it. */
  target?: string;
  /** The caller's `approve` did not let it run. */
  refused?: boolean;
}

export interface Execution {
  call: CheckedCall;
  result: TimedResult;
}

/** How new an execution is to the run. Each count includes this one. */
export interface Sighting {
  /** Equal for equal calls with equal results. */
  key: string;
  times: number;
  /** How often the tool has given this result, to any call. */
  resultTimes: number;
}

/** The calls of one turn that were passed to their tools, and what they gave. */
export type Round = readonly (Execution & { seen: Sighting })[];

export interface FailedCall {
  tool: string;
  target?: string;
  refused?: boolean;
}

export interface Cycles {
  /** The latest rounds, newest first. */
  recent: { signature: string; tools: string[]; waiting: boolean }[];
  /** At index n: how many rounds in a row have equalled the round n + 1 before them. */
  streaks: number[];
}

/** What the tools did, which no reply can talk away. */
export interface Facts {
  /** A tool that can change something has succeeded. */
  wrote: boolean;
  /** Writes that failed or were refused, and have not been made good. */
  failedWrites: FailedCall[];
  /** Since the latest round, a reply has announced a call and not made it. */
  hasPromisedCall?: boolean;
  /** A call of the latest round that failed. */
  lastFailed?: FailedCall;
}

/** Each counts rounds. */
export interface Streaks {
  /** Since the last progress: those in which every call and result had been seen before. */
  repeats: number;
  /** In a row, with nothing but errors. */
  errors: number;
  /** In a row, with no result that was new, whatever the calls were. */
  oldResults: number;
  /** Since the model was last told. Absent until it has been. */
  sinceWarning?: number;
}

/** What one reply used. */
export interface Charge {
  tokens: TokenCounts;
  estimated?: boolean;
}

export type EventBody =
  /** A history that began before this run gives its `rounds` or, when they cannot be a loop, only its `facts`. */
  | { type: "start"; rounds?: Round[]; facts?: Facts; contextTokens?: number }
  | ({ type: "reply"; verdict: Verdict } & Charge)
  | { type: "fault"; fault: ProviderFault; refusedTool?: string }
  | { type: "results"; round: Round; tokens?: number }
  | { type: "checked"; failure?: Failure }
  | { type: "compacted"; shrank: boolean; summary?: Charge | ProviderFault }
  /** The run had ended at an obstacle, which may now be gone. */
  | { type: "resumed" }
  /** `results` are those of the calls that had begun, if the run was stopped among its calls. */
  | { type: "cancelled" | "out_of_time"; results?: TimedResult[] };

/** What a run knows of the runs that share its limits. */
export interface Shared {
  /** All that its sub-agents have used. */
  delegated?: Usage;
  /** A limit of a run above it that is spent. */
  spentAbove?: SpentLimit;
}

/** `at` is milliseconds since the run began, and `random` lies in [0, 1). */
export type Event = EventBody & Shared & { at: number; random: number };

export interface RequestPlan {
  purpose: Purpose;
  /** `omit` leaves the tools out of the request, for a server that ignores `none`. */
  choice: "auto" | "none" | "omit" | { tool: string };
  maxTokens?: number;
  adaptations: Adaptation[];
  refusedTools?: string[];
  delayMs: number;
}

export interface Ending {
  status: Status;
  errors: RunError[];
  doubts: Doubt[];
  output?: Json;
}

/** What the driver must do next. Its result is the next event. */
export type Action =
  | { type: "request"; plan: RequestPlan }
  | { type: "run_calls"; calls: CheckedCall[] }
  | { type: "check_answer"; output: Json }
  /** With `summary`, that request may be made for the turns that have to go. */
  | { type: "compact"; share: number; summary?: RequestPlan }
  | { type: "finish"; ending: Ending };

export type Notice =
  | { type: "append"; message: Message }
  /** The history loses what only the model before could use. */
  | { type: "model_changed"; turn: number; provider: string; model: string }
  /** With no `remedy`, the budget is spent and the run ends. `remaining` is what is left of that budget. */
  | { type: "failure"; turn: number; failure: Failure; remedy?: Remedy | Unaided; remaining: number }
  | { type: "recovery"; recovery: Recovery };

/** A failure that has not been mended yet, with each remedy that it has had. */
export interface OpenFailure {
  budget: string;
  /** The `modelIndex` of the model that failed. */
  modelIndex?: number;
  error: RunError;
  tried: Omit<Recovery, "worked">[];
}

/** Plain JSON. The history is not part of it, so a step costs the same on turn 2,000 as on turn 2. */
export interface State {
  setup: Setup;
  /** Kept with the state, because a resumed run must have the tools that it began with. */
  isTask: boolean;
  /** The run's own, without its sub-agents'. */
  usage: Usage;
  delegated?: Usage;
  /** One of several models had no price. */
  isCostUnknown?: boolean;
  /** Which of `setup.models` is in use, once that has changed. */
  modelIndex?: number;
  /** The first of them that was not left for a mistake of its own. */
  firstAbleModel?: number;
  /** The call that `setup.firstCall` asks for has had a good result. */
  madeFirstCall?: boolean;
  elapsedMs: number;
  purpose: Purpose;
  maxTokens?: number;
  /** The highest cap that a server has accepted in this run, and the highest that it still might. */
  acceptedTokens?: number;
  maxTokensCeiling?: number;
  /** The server holds the input and the cap together to `tokens`. `wanted` is the cap when there is room for it. */
  sharedLimit?: { tokens: number; wanted: number };
  /** How much of the window the last turn filled. */
  contextTokens: number;
  adaptations: Adaptation[];
  /** The tools whose definition the provider refused. They are left out of every request. */
  refusedTools?: string[];
  /** Failures since the last refill, by budget. */
  spent: Record<string, { class: ClassName; tool?: string; count: number }>;
  open: OpenFailure[];
  /** Rejected calls that have not been made good. */
  owed: Attempt[];
  /** The calls of the current turn, until their results arrive. */
  calls: CheckedCall[];
  /** In a run that hands off: valid calls that wait for a rejected sibling's template. */
  held: CheckedCall[];
  /** The final answer, while it is being checked. */
  answer?: Json;
  /** The check has yet to judge that answer. */
  awaitsCheck?: boolean;
  /** The classes that the check has reported. Only an answer that passes it mends them. */
  objections: ClassName[];
  /** What speaks against the latest answer. */
  doubts: Doubt[];
  /** The answer that a closing turn asked about, until it is confirmed or a good call follows. */
  doubted?: Json;
  facts: Facts;
  cycles: Cycles;
  streaks: Streaks;
  lastProgressMs: number;
  templateShown: boolean;
  /** The latest template, for a turn that has to show it again. */
  template?: string;
  closingTurnShown?: boolean;
  ending?: Ending;
}

/** One step in the making. Its state is a shallow copy, so fields are replaced and never changed in place. */
export interface Draft {
  state: State;
  notices: Notice[];
  random: number;
  spentAbove?: SpentLimit;
}

/** How a remedy changes the next request. With no `purpose`, the request that failed is made again. */
export interface Plan {
  purpose?: Purpose;
  /** Said to the model in a message of its own. */
  note?: string;
  /** Stands for the note when the failure is a rejected call, as that call's result. */
  result?: string;
  /** The skeleton that the note shows. */
  template?: string;
  isClosingTurn?: boolean;
  maxTokens?: number;
  maxTokensCeiling?: number;
  sharedLimit?: State["sharedLimit"];
  adaptation?: Adaptation;
  delayMs?: number;
  /** The next model takes over. */
  changesModel?: boolean;
  /** Compact the history to this share of its size first. */
  compactTo?: number;
}

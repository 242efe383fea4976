import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";

/** Every remedy, with its line in the docs. */
export const REMEDIES = {
  plain_error: "Say that the call failed and give the bare reason, as most loops do.",
  precise_error: "Name each field that is wrong, what it must be, and the keys that arrived.",
  reflect: "One turn with tools off, in which the model explains its mistake. No template.",
  template_turn: "One turn with tools off, in which the model fills in a JSON skeleton. A valid fill is used directly.",
  forced_call: "Require a call of that tool. Skipped where the provider refuses it.",
  raise_cap:
    "Discard the reply and send the request again with four times the output cap, compacting first if the history leaves no room. Skipped at the ceiling.",
  ask_smaller: "Discard the reply, say that it was cut off, and ask for smaller pieces.",
  list_tools: "List the real tool names.",
  ask_again: "Say what was wrong with the reply and ask for another, with tools on.",
  remind: "Say what is still due, with tools on.",
  tools_off: "One turn with tools off, to give the final answer.",
  warn: "Say that the calls keep giving the same results, or keep failing. It costs no request.",
  closing_turn: "Name the doubt, with tools on, and offer three ways: carry on, give up, or confirm.",
  compact: "Shorten old tool results and, if that is not enough, replace older turns with a summary.",
  back_off: "Wait, with jitter and for at least as long as the server asks, and send the request again.",
  adapt: "Send the request again without the option or tool that the server refused, or with a lower cap.",
  resend: "Discard the reply and send the request again unchanged.",
  fallback: "Give the run to the next of `fallbacks`. It follows a spent budget without being listed.",
} as const;

export type Remedy = keyof typeof REMEDIES;

/** A mend that needs no request and spends no budget. */
export type FreeRemedy = "repair" | "rescue";

/** What stands for the remedy in another agent's run, which unloop only read. */
export type Unaided = "unaided";

export interface PolicyRow {
  /** How many failures get a remedy. The next one ends the run. */
  budget: number;
  /** The nth failure gets the nth remedy, or the nearest that is available. The last one repeats. */
  remedies: readonly Remedy[];
  /**
   * What refills the budget. `progress`: a call with a good result that it has not had before. `good_call`: any good
   * result. `same_tool`: a valid call of the tool that failed, each tool having a budget of its own. `made_good`: no
   * rejected call is left outstanding.
   */
  refill: "progress" | "good_call" | "same_tool" | "made_good" | "never";
  /** The status of a run that spends this budget. */
  status: "failed" | "partial";
  /** Whose fault it is. */
  source: "model" | "provider" | "setup";
  /** Whether slips with one meaning, and readable leaked calls, are mended for free. */
  mend: boolean;
  /** Whether the failure is over, and so no cause of a later one, as soon as a reply arrives without it. */
  passing: boolean;
  seenAs: string;
}

export interface CycleSettings {
  /** The round of a cycle that counts as the first failure. */
  fromRound: number;
  longestCycle: number;
  /** A round whose tools take this long, and do not all fail, is waiting and not looping. */
  slowRoundMs: number;
  /** How long a run may wait without a new result. */
  waitMs: number;
}

export interface ErrorSettings {
  /** So many turns in a row with nothing but errors are one failure. */
  everyTurns: number;
}

export interface BackOffSettings {
  firstDelayMs: number;
  maxDelayMs: number;
  /** A longer `retry-after` ends the run at once, so that a queue can take it up later. */
  maxRetryAfterMs: number;
}

const row = (seenAs: string, budget: number, remedies: Remedy[], rest: Partial<PolicyRow> = {}): PolicyRow => ({
  seenAs,
  budget,
  remedies,
  refill: "progress",
  status: "failed",
  source: "model",
  mend: true,
  passing: false,
  ...rest,
});

export type FailureClass =
  | "cut_off"
  | "invalid_arguments"
  | "unknown_tool"
  | "leaked_markup"
  | "prose"
  | "invalid_output"
  | "empty_reply"
  | "no_progress"
  | "tool_errors"
  | "runaway_text"
  | "abandoned_call"
  | "unfinished"
  | "gave_up"
  | "forced_empty"
  | "check_failed"
  | "context_overflow"
  | "unsupported_option"
  | "provider_transient"
  | "provider_fatal"
  | "refusal"
  | "limit"
  | "environment"
  | "unclassified";

/** A built-in class, or one that a user's policy adds. */
export type ClassName = FailureClass | (string & {});

type BuiltInPolicy = Record<FailureClass, PolicyRow> & {
  no_progress: CycleSettings;
  tool_errors: ErrorSettings;
  provider_transient: BackOffSettings;
};

export type Policy = BuiltInPolicy & Record<string, PolicyRow>;

export type PolicyOverrides = { [Name in FailureClass]?: Partial<BuiltInPolicy[Name]> } & {
  [name: string]: Partial<PolicyRow & CycleSettings & ErrorSettings & BackOffSettings> | undefined;
};

type NewClass = Pick<PolicyRow, "budget" | "remedies"> & Partial<PolicyRow>;

/** Overrides whose names are known, so that one which is neither built in nor a whole new class does not compile. */
export type CheckedOverrides<Names extends string> = {
  [Name in Names]?: string extends Name
    ? PolicyOverrides[string]
    : Name extends FailureClass
      ? Partial<BuiltInPolicy[Name]>
      : NewClass;
};

const FROM_PROVIDER = { source: "provider", passing: true } as const;

const BUILT_IN: BuiltInPolicy = {
  cut_off: row("A length stop, output at the cap, or open JSON or markup. Checked first", 3, [
    "raise_cap",
    "ask_smaller",
  ]),
  invalid_arguments: row(
    "A call fails its schema after repair",
    5,
    ["precise_error", "template_turn", "template_turn", "forced_call", "template_turn"],
    { refill: "same_tool" },
  ),
  unknown_tool: row("A name that matches no single tool", 3, ["list_tools"]),
  leaked_markup: row("A call in the text, in any dialect. One that can be read costs nothing", 3, [
    "ask_again",
    "template_turn",
  ]),
  prose: row("Text where JSON or a call was due", 4, ["remind", "remind", "tools_off", "remind"]),
  invalid_output: row("The final JSON fails its schema", 3, ["precise_error", "template_turn"]),
  empty_reply: row("Nothing, only reasoning or commentary, or an announced call that is absent", 3, ["ask_again"], {
    passing: true,
  }),
  no_progress: {
    ...row("Calls and their results repeat, in any order", 5, ["warn"]),
    fromRound: 3,
    longestCycle: 5,
    slowRoundMs: 5000,
    waitMs: 30 * 60_000,
  },
  tool_errors: {
    ...row("Different calls, and nothing but errors", 5, ["warn"], { refill: "good_call" }),
    everyTurns: 4,
  },
  runaway_text: row("Text, reasoning, white space or one write that repeats without end", 2, ["ask_again"], {
    passing: true,
  }),
  abandoned_call: row("A final answer while a rejected call is outstanding", 1, ["remind"], {
    refill: "made_good",
    status: "partial",
  }),
  unfinished: row("A task's final answer raises a doubt", 2, ["closing_turn"], { status: "partial" }),
  gave_up: row("A task's model calls `give_up`", 0, []),
  forced_empty: row("An empty result from a turn whose tools were taken away", 0, []),
  check_failed: row("The caller's own `check` refused the answer", 3, ["precise_error"], { refill: "never" }),
  context_overflow: row("The provider says so, drops input silently, or the window is nearly full", 2, ["compact"], {
    ...FROM_PROVIDER,
  }),
  unsupported_option: row(
    "The server refuses or ignores an option, a tool or the output cap",
    8,
    ["adapt"],
    FROM_PROVIDER,
  ),
  provider_transient: {
    ...row(
      "A rate limit, overload, broken or stalled stream, or an error inside a 200",
      6,
      ["back_off"],
      FROM_PROVIDER,
    ),
    firstDelayMs: 500,
    maxDelayMs: 8000,
    maxRetryAfterMs: 10 * 60_000,
  },
  provider_fatal: row("A bad key, a spent quota, or a request that the server will never take", 0, [], FROM_PROVIDER),
  refusal: row("The model declined, or a content policy blocked the request", 0, []),
  limit: row("Turns, tokens, money or time are spent", 0, [], { source: "setup" }),
  environment: row("Something around the run broke: git, the disk, the journal", 0, [], { source: "setup" }),
  unclassified: row("Anything unforeseen, such as an unknown stop reason", 2, ["resend"], FROM_PROVIDER),
};

export const defaultPolicy: Readonly<Policy> = BUILT_IN;

export const rowFor = (policy: Policy, name: ClassName): PolicyRow => own(policy, name) ?? policy.unclassified;

const CHOICES: Record<string, readonly string[]> = {
  refill: ["progress", "good_call", "same_tool", "made_good", "never"],
  status: ["failed", "partial"],
  source: ["model", "provider", "setup"],
};

/** The default policy with the given rows changed or added. */
export function resolvePolicy(overrides: PolicyOverrides | undefined): Policy {
  if (!overrides) return BUILT_IN;
  const policy: Policy = { ...BUILT_IN };
  for (const [name, changes] of Object.entries(overrides)) {
    if (changes === undefined) continue;
    const refuse = (problem: string) => new UsageError("invalid_policy", `policy.${name} ${problem}`);
    if (typeof changes !== "object" || changes === null) throw refuse("must be an object");
    const base = own(policy, name) ?? row(name, 0, []);
    const isWhole = changes.budget !== undefined && changes.remedies !== undefined;
    if (!Object.hasOwn(policy, name) && !(isWhole && /^[a-z][a-z0-9_]*$/.test(name))) {
      throw refuse("is no built-in class. A new class needs a snake_case name, a budget and remedies");
    }
    const given = Object.entries(changes).filter(([, value]) => value !== undefined);
    for (const [key, value] of given) {
      const problem = problemWith(key, value, own<unknown>({ ...base }, key));
      if (problem) throw refuse(`has ${problem}`);
    }
    if (name === "gave_up" && (changes.budget || changes.remedies?.length))
      throw refuse("can have no budget or remedy: a model is never argued out of giving up");
    policy[name] = { ...base, ...Object.fromEntries(given) };
  }
  return policy;
}

function problemWith(key: string, value: unknown, standard: unknown): string | undefined {
  if (standard === undefined) return `an unknown setting "${key}"`;
  if (key === "remedies") {
    if (!Array.isArray(value)) return "remedies that are not a list";
    const unknown = value.filter((remedy) => !Object.hasOwn(REMEDIES, remedy));
    return unknown.length
      ? `an unknown remedy "${unknown[0]}". Remedies: ${Object.keys(REMEDIES).join(", ")}`
      : undefined;
  }
  if (typeof value !== typeof standard) return `a ${key} that is not a ${typeof standard}`;
  if (typeof value === "number" && !(Number.isInteger(value) && value >= 0)) return `a ${key} that is no whole number`;
  const choices = own(CHOICES, key);
  return choices && !choices.includes(String(value)) ? `a ${key} that is none of ${choices.join(", ")}` : undefined;
}

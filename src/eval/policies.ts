import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import { defaultPolicy, type PolicyOverrides, type Remedy } from "../recovery/policy.js";

export interface EvalPolicy {
  name: string;
  summary: string;
  rows?: PolicyOverrides;
  /** Absent when the provider's own default is to apply. */
  strictTools?: boolean;
  /** The work is given as a `task`, and not as a `prompt`. */
  isTask?: boolean;
  /** The run is given the task's check, as `unloop run` is given `--verify`. */
  checked?: boolean;
  /** A final answer counts as a claim of success even after a call that never ran, as it does in most loops. */
  takesAnyAnswer?: boolean;
}

/** More than any turn limit: a plain loop has no budgets. */
const ENDLESS = 1_000_000;

interface RequestChange {
  mend?: boolean;
  strictTools?: boolean;
  remedies?: Record<string, Remedy[]>;
}

/** The baseline, which feeds every error back and does nothing else about it, with one change. */
function plainWith(
  name: string,
  summary: string,
  { mend = false, strictTools = false, remedies = {} }: RequestChange,
): EvalPolicy {
  const treated = Object.entries(defaultPolicy).filter(([, row]) => row.source === "model" && row.budget > 0);
  const rows = {
    ...Object.fromEntries(
      treated.map(([kind]) => [kind, { budget: ENDLESS, mend, remedies: own(remedies, kind) ?? ["plain_error"] }]),
    ),
    // None of these is an error that a plain loop could see.
    no_progress: { fromRound: ENDLESS },
    tool_errors: { everyTurns: ENDLESS },
    abandoned_call: { budget: 0 },
  };
  return { name, summary, rows, strictTools, takesAnyAnswer: true };
}

const onSchemaError = (remedy: Remedy): RequestChange => ({
  remedies: { invalid_arguments: [remedy], invalid_output: [remedy], unknown_tool: ["list_tools"] },
});

export const POLICIES: EvalPolicy[] = [
  plainWith("plain", "every error is fed back in one line", {}),
  plainWith("mend", "plain, and slips and leaked calls are mended for free", { mend: true }),
  plainWith("detailed", "plain, and errors name each wrong field and the real tools", onSchemaError("precise_error")),
  plainWith("reflect", "detailed, and a turn of reflection after each schema error", onSchemaError("reflect")),
  plainWith("template", "detailed, and a template turn after each schema error", onSchemaError("template_turn")),
  plainWith("strict", "plain, with strict tool use", { strictTools: true }),
  { name: "prompt", summary: "default, but as a prompt: no closing turn, and no way to give up" },
  { name: "default", summary: "unloop as it ships, with the work given as a task", isTask: true },
  { name: "checked", summary: "default, and the run is given the task's check", isTask: true, checked: true },
];

/** In the order given, so that the first is the one that the others are compared with. */
export function pickPolicies(names: readonly string[] | undefined): EvalPolicy[] {
  if (!names) return POLICIES;
  return [...new Set(names)].map((name) => {
    const policy = POLICIES.find((known) => known.name === name);
    if (policy) return policy;
    const known = POLICIES.map((entry) => entry.name).join(", ");
    throw new UsageError("unknown_policy", `unknown policy "${name}". Policies: ${known}`);
  });
}

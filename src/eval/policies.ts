import { own } from "../reading/json.js";
import { defaultPolicy, type PolicyOverrides, type Remedy } from "../recovery/policy.js";
import { UsageError } from "../recovery/usage-error.js";

export interface EvalPolicy {
  name: string;
  summary: string;
  rows?: PolicyOverrides;
  /** Absent when the provider's own default is to apply. */
  strictTools?: boolean;
  /** The run is given the task's check, as `unloop run` is given `--verify`. */
  checked?: boolean;
}

/** More than any turn limit: a plain loop has no budgets. */
const ENDLESS = 1_000_000;

/** Every failure that the default would treat is fed back, and nothing else is done about it. */
function feedback(options: { mend?: boolean; remedies?: Record<string, Remedy[]> } = {}): PolicyOverrides {
  const { mend = false, remedies = {} } = options;
  const treated = Object.entries(defaultPolicy).filter(([, row]) => row.source === "model" && row.budget > 0);
  return {
    ...Object.fromEntries(
      treated.map(([name]) => [name, { budget: ENDLESS, mend, remedies: own(remedies, name) ?? ["plain_error"] }]),
    ),
    no_progress: { fromRound: ENDLESS },
  };
}

const detailedWith = (remedy: Remedy): PolicyOverrides =>
  feedback({ remedies: { invalid_arguments: [remedy], invalid_output: [remedy], unknown_tool: ["list_tools"] } });

export const POLICIES: EvalPolicy[] = [
  { name: "plain", summary: "every failure is fed back as a bare error", rows: feedback(), strictTools: false },
  {
    name: "mend",
    summary: "plain, and slips and leaked calls are mended for free",
    rows: feedback({ mend: true }),
    strictTools: false,
  },
  {
    name: "detailed",
    summary: "plain, and errors name each wrong field and the real tools",
    rows: detailedWith("precise_error"),
    strictTools: false,
  },
  {
    name: "reflect",
    summary: "detailed, and a turn of reflection after each schema error",
    rows: detailedWith("reflect"),
    strictTools: false,
  },
  {
    name: "template",
    summary: "detailed, and a template turn after each schema error",
    rows: detailedWith("template_turn"),
    strictTools: false,
  },
  { name: "strict", summary: "plain, with strict tool use", rows: feedback(), strictTools: true },
  { name: "default", summary: "unloop as it ships" },
  { name: "checked", summary: "default, and the run is given the task's check", checked: true },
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

import type { CheckpointEntry } from "../agent/checkpoint.js";
import { outageIn } from "./settle.js";

/**
 * A checkpoint that ends in an outage, with one more step that makes the failed request again. The history and the usage
 * stay, so no finished turn is paid for twice, and the provider's budgets are full again. Any other is left as it is.
 */
export function reopened(entries: CheckpointEntry[]): CheckpointEntry[] {
  const last = entries.at(-1);
  if (last?.type !== "step" || last.next.type !== "finish" || !outageIn(last.next.ending)) return entries;
  const failed = entries.findLast((entry) => entry.type === "step" && entry.next.type === "request");
  if (failed?.type !== "step" || failed.next.type !== "request") return entries;
  const { ending, spent, open, ...state } = last.state;
  const { provider_transient, provider_fatal, ...stillSpent } = spent;
  return [
    ...entries,
    {
      ...last,
      // A transient failure stays open, and becomes a recovery when a reply arrives.
      state: { ...state, spent: stillSpent, open: open.filter(({ error }) => error.class !== "provider_fatal") },
      next: { type: "request", plan: { ...failed.next.plan, delayMs: 0 } },
      replaces: false,
      messages: [],
      recoveries: [],
    },
  ];
}

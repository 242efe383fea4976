import type { Usage } from "../recovery/outcome.js";

/** What a run used itself. Its sub-agents are runs of their own, so a sum of these counts everything once. */
export function ownUsage({ delegated, ...total }: Usage): Usage {
  if (!delegated) return total;
  return {
    ...total,
    turns: total.turns - delegated.turns,
    requests: total.requests - delegated.requests,
    inputTokens: total.inputTokens - delegated.inputTokens,
    outputTokens: total.outputTokens - delegated.outputTokens,
    cacheReadTokens: total.cacheReadTokens - delegated.cacheReadTokens,
    cacheWriteTokens: total.cacheWriteTokens - delegated.cacheWriteTokens,
    cost: total.cost === undefined ? undefined : Number((total.cost - (delegated.cost ?? 0)).toFixed(12)),
  };
}

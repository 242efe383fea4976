import type { TokenCounts } from "./messages.js";
import type { Usage } from "./outcome.js";

/** US dollars for a million tokens. Cached tokens cost as much as other input unless a price is given. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** Each is checked before every request, so the last reply can pass `tokens` or `cost`. `time` interrupts. */
export interface Limits {
  turns?: number;
  /** Input and output, over all turns. */
  tokens?: number;
  /** US dollars. */
  cost?: number;
  /** Milliseconds. */
  time?: number;
}

export function addTokens(usage: Usage, counts: TokenCounts, price: Price | undefined): Usage {
  const total = {
    ...usage,
    inputTokens: usage.inputTokens + counts.inputTokens,
    outputTokens: usage.outputTokens + counts.outputTokens,
    cacheReadTokens: usage.cacheReadTokens + (counts.cacheReadTokens ?? 0),
    cacheWriteTokens: usage.cacheWriteTokens + (counts.cacheWriteTokens ?? 0),
  };
  return price ? { ...total, cost: costOf(total, price) } : total;
}

export function costOf(counts: TokenCounts, price: Price): number {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = counts;
  const fresh = inputTokens - cacheReadTokens - cacheWriteTokens;
  const cached =
    cacheReadTokens * (price.cacheRead ?? price.input) + cacheWriteTokens * (price.cacheWrite ?? price.input);
  return (fresh * price.input + cached + outputTokens * price.output) / 1e6;
}

/** The first limit that is spent, with a sentence that says so. */
export function spentLimit(
  limits: Limits,
  usage: Usage,
  elapsedMs: number,
): { field: string; message: string } | undefined {
  const spent = (field: string, amount: string) => ({ field, message: `the limit of ${amount} is spent` });
  const { turns = Infinity, tokens = Infinity, cost = Infinity, time = Infinity } = limits;
  if (elapsedMs >= time) return spent("time", `${time / 1000} s`);
  if (usage.turns >= turns) return spent("turns", `${turns} turns`);
  if (usage.inputTokens + usage.outputTokens >= tokens) return spent("tokens", `${tokens} tokens`);
  if ((usage.cost ?? 0) >= cost) return spent("cost", `$${cost}`);
  return undefined;
}

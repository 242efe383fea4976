import type { TokenCounts } from "../conversation/messages.js";
import { NO_USAGE, type Usage } from "./outcome.js";

/** US dollars for a million tokens. Cached tokens cost as much as other input unless a price is given. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface Price extends Rates {
  /** Other rates for the whole of a request whose input is `above` so many tokens, in rising order. */
  tiers?: (Rates & { above: number })[];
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

/** `counts` is one request's, unless it comes with its own cost. */
export function addTokens(usage: Usage, counts: TokenCounts & { cost?: number }, price: Price | undefined): Usage {
  const total = {
    ...usage,
    inputTokens: usage.inputTokens + counts.inputTokens,
    outputTokens: usage.outputTokens + counts.outputTokens,
    cacheReadTokens: usage.cacheReadTokens + (counts.cacheReadTokens ?? 0),
    cacheWriteTokens: usage.cacheWriteTokens + (counts.cacheWriteTokens ?? 0),
  };
  if (!price) return total;
  // A run that is resumed with a price pays the base rates for the turns that had none.
  const before = usage.cost ?? costOf(usage, { ...price, tiers: [] });
  // Rounded, so that ten requests of a cent reach a limit of ten cents.
  return { ...total, cost: Number((before + (counts.cost ?? costOf(counts, price))).toFixed(12)) };
}

/** The cost of one request. */
export function costOf(counts: TokenCounts, { tiers, ...base }: Price): number {
  const price = tiers?.findLast(({ above }) => counts.inputTokens > above) ?? base;
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = counts;
  const fresh = inputTokens - cacheReadTokens - cacheWriteTokens;
  const cached =
    cacheReadTokens * (price.cacheRead ?? price.input) + cacheWriteTokens * (price.cacheWrite ?? price.input);
  return (fresh * price.input + cached + outputTokens * price.output) / 1e6;
}

const COUNTS = ["turns", "requests", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const;

/** The cost is known only if every run that took a turn knows its own. */
export function totalUsage(given: readonly (Usage | undefined)[]): Usage {
  const usages = given.filter((usage) => usage !== undefined);
  const total = { ...NO_USAGE };
  for (const usage of usages) for (const count of COUNTS) total[count] += usage[count];
  const spent = usages.filter((usage) => usage.turns || usage.cost !== undefined);
  if (spent.length && spent.every(({ cost }) => cost !== undefined))
    total.cost = Number(spent.reduce((sum, { cost = 0 }) => sum + cost, 0).toFixed(12));
  return usages.some((usage) => usage.estimated) ? { ...total, estimated: true } : total;
}

/** A run's usage as its outcome gives it, and as its limits count it. */
export const withDelegated = ({ usage, delegated }: { usage: Usage; delegated?: Usage }): Usage =>
  delegated ? { ...totalUsage([usage, delegated]), delegated } : usage;

export interface SpentLimit {
  field: string;
  message: string;
}

/** The first limit that is spent, with a sentence that says so. */
export function spentLimit(limits: Limits, usage: Usage, elapsedMs: number): SpentLimit | undefined {
  const spent = (field: string, amount: string) => ({ field, message: `the limit of ${amount} is spent` });
  const { turns = Infinity, tokens = Infinity, cost = Infinity, time = Infinity } = limits;
  if (elapsedMs >= time) return spent("time", `${time / 1000} s`);
  if (usage.turns >= turns) return spent("turns", `${turns} ${turns === 1 ? "turn" : "turns"}`);
  if (usage.inputTokens + usage.outputTokens >= tokens) return spent("tokens", `${tokens} tokens`);
  if ((usage.cost ?? 0) >= cost) return spent("cost", `$${cost}`);
  return undefined;
}

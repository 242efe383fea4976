import type { RunEvent } from "../agent/events.js";
import { compact, counted, money, whole } from "../base/format.js";

/** Money where the price is known, and tokens where it is not. */
export function spend({
  cost,
  tokens,
  unpricedTokens,
}: {
  cost: number | null;
  tokens: number;
  unpricedTokens?: number;
}): string {
  if (cost === null) return `${compact(tokens)} tokens`;
  return unpricedTokens ? `${money(cost)} + ${compact(unpricedTokens)} tokens` : money(cost);
}

const signed = (amount: number, unit: string): string =>
  amount ? `${amount > 0 ? "+" : "-"}${Math.abs(amount)}${unit}` : "no change";

/** The change of a share, in percentage points. Nothing when either period had no run. */
export function changeOfShare(part: number, all: number, earlierPart: number, earlierAll: number): string | undefined {
  if (!all || !earlierAll) return undefined;
  return signed(Number((100 * (part / all - earlierPart / earlierAll)).toFixed(1)), " pts");
}

export const changeOfAmount = (amount: number | null, earlier: number | null): string | undefined =>
  earlier && amount !== null ? signed(Math.round(100 * (amount / earlier - 1)), "%") : undefined;

const UNITS = [
  [86_400_000, "day", "d"],
  [3_600_000, "hour", "h"],
  [60_000, "minute", "min"],
  [1000, "second", "s"],
] as const;

/** A period's exact length, such as "24 hours" or "7 days". */
export function periodName(ms: number): string {
  if (ms === 86_400_000) return "24 hours";
  const [size, name] = UNITS.find(([unit]) => ms % unit === 0) ?? [1, "millisecond"];
  return ms === size ? name : counted(ms / size, name);
}

/** A rough length of time, such as "3 min". */
export function span(ms: number): string {
  const [size, , unit] = UNITS.find(([size]) => ms >= size) ?? [1, "", "ms"];
  const amount = Math.max(0, ms / size);
  return `${unit === "s" && amount < 10 ? Number(amount.toFixed(1)) : Math.floor(amount)} ${unit}`;
}

export function ago(time: number | string, now: number): string {
  const elapsed = now - new Date(time).getTime();
  return elapsed < 10_000 ? "just now" : `${span(elapsed)} ago`;
}

const COMPACTIONS = {
  results: "old results were shortened",
  digest: "a digest took the place of the oldest turns",
  summary: "the model's summary took the place of the oldest turns",
};

export const describeCompaction = ({ before, after, by }: Extract<RunEvent, { type: "compacted" }>): string =>
  `the history went from ${whole(before)} to ${counted(after, "character")}${by ? `: ${COMPACTIONS[by]}` : ""}`;

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

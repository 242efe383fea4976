/** Numbers as people read them, the same on the terminal, in Markdown and on the page. */

export const whole = (count: number): string => String(Math.round(count)).replace(/\B(?=(?:\d{3})+$)/g, ",");

export const counted = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function compact(count: number): string {
  const [size, unit] = count >= 999.5e6 ? [1e9, "B"] : count >= 999.5e3 ? [1e6, "M"] : [1e3, "k"];
  return count < 1000 ? whole(count) : `${Number((count / size).toPrecision(3))}${unit}`;
}

/** Never rounded to none or to all: one failure in ten thousand still shows. */
export function percent(part: number, all: number): string {
  const share = all ? (100 * part) / all : 0;
  if (share > 0 && share < 0.1) return "<0.1%";
  return share > 99.9 && share < 100 ? ">99.9%" : `${Number(share.toFixed(1))}%`;
}

export function money(dollars: number): string {
  if (dollars > 0 && dollars < 0.01) return dollars < 0.0001 ? "<$0.0001" : `$${dollars.toFixed(4)}`;
  return dollars < 1000 ? `$${dollars.toFixed(2)}` : `$${whole(dollars)}`;
}

/** Money where the price is known, and tokens where it is not. */
export const spend = ({ cost, tokens }: { cost: number | null; tokens: number }): string =>
  cost === null ? `${compact(tokens)} tokens` : money(cost);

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

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

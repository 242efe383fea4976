/** Numbers as people read them, the same everywhere. */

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

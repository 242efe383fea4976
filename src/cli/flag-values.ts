import { InvalidArgumentError } from "commander";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Milliseconds in a duration such as `90s`, `10m` or `1.5h`; nothing when it is not one. */
export function durationMs(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)$/.exec(text.trim().toLowerCase()) ?? [];
  return Number(amount) * (UNIT_MS[unit] ?? 0) || undefined;
}

export function duration(text: string): number {
  const milliseconds = durationMs(text);
  if (!milliseconds) throw new InvalidArgumentError("Give a duration with its unit, such as 90s, 10m, 24h or 7d.");
  return milliseconds;
}

export function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError("Give a number above 0.");
  return Number(text);
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

import { InvalidArgumentError } from "commander";
import { durationMs } from "../base/duration.js";

export function duration(text: string): number {
  const milliseconds = durationMs(text);
  if (!milliseconds) throw new InvalidArgumentError("Give a duration with its unit, such as 90s, 10m, 24h or 7d.");
  return milliseconds;
}

/** Milliseconds since 1970, from a time before now or from a date, which starts at midnight here. */
export function pastTime(text: string): number {
  const isDay = /^\d{4}-\d\d-\d\d$/.test(text);
  const time = /^\d{4}-/.test(text)
    ? Date.parse(isDay ? `${text}T00:00` : text)
    : Date.now() - (durationMs(text) || Number.NaN);
  if (Number.isNaN(time)) throw new InvalidArgumentError("Give a duration or a date, such as 30d or 2026-03-01.");
  return time;
}

export function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError("Give a number above 0.");
  return Number(text);
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

/** For a flag that can be repeated. Its `--no-` form leaves `false` behind. */
export const repeated = (value: string, earlier?: string[] | false): string[] => [...(earlier || []), value];

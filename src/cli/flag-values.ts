import { InvalidArgumentError } from "commander";
import { durationMs } from "../base/duration.js";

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

/** For a flag that can be repeated. Its `--no-` form leaves `false` behind. */
export const repeated = (value: string, earlier?: string[] | false): string[] => [...(earlier || []), value];

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Milliseconds in a duration such as `90s`, `10m` or `1.5h`; nothing when it is not one. */
export function durationMs(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d|w)$/.exec(text.trim().toLowerCase()) ?? [];
  return Number(amount) * (UNIT_MS[unit] ?? 0) || undefined;
}

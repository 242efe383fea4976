const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|mil|[smhd])/gi;
/** "try again in 9m38.016s" (OpenAI, Groq), "retry in 45.5s" (Gemini), "retry after 6 seconds" (Azure), and `retryDelay`. */
const IN_WORDS =
  /(?:(?:try again|retry) (?:in|after)(?: about)?|wait|retry_?Delay)\W{1,8}((?:\d+(?:\.\d+)? ?(?:ms|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|[smhd])(?![a-z]) ?){1,4})/gi;
/** OpenRouter passes its upstream's header on as a field. */
const IN_SECONDS = /retry[_-]after(?:_seconds)?\\*"\W{1,8}(\d+(?:\.\d+)?)/gi;
/** For its free models, it gives the time at which the limit lifts. Only a minute's limit is worth waiting for. */
const RESET_TIME = /X-RateLimit-Reset\W{1,8}(\d{13})\b/i;
const MAX_RESET_MS = 120_000;

/** The longest wait that an error asks for, in its headers or its body: some of the figures are rounded down. */
export function statedWait(text: string, header?: (name: string) => string | undefined): number | undefined {
  const untilReset = Number(RESET_TIME.exec(text)?.[1]) - Date.now();
  const waits = [
    untilReset > 0 && untilReset <= MAX_RESET_MS ? untilReset : undefined,
    header && inHeaders(header),
    ...Array.from(text.matchAll(IN_WORDS), ([, duration = ""]) => millisecondsIn(duration)),
    ...Array.from(text.matchAll(IN_SECONDS), ([, seconds]) => Number(seconds) * 1000),
  ].filter((wait): wait is number => Number.isFinite(wait));
  return waits.length ? Math.ceil(Math.max(0, ...waits)) : undefined;
}

function inHeaders(header: (name: string) => string | undefined): number | undefined {
  const [milliseconds, value] = [header("retry-after-ms"), header("retry-after")];
  const inSeconds = value?.trim() ? Number(value) * 1000 : Number.NaN;
  return [Number.parseFloat(milliseconds ?? ""), inSeconds, Date.parse(value ?? "") - Date.now()].find(Number.isFinite);
}

const millisecondsIn = (duration: string): number =>
  [...duration.matchAll(AMOUNT)].reduce(
    (sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0),
    0,
  );

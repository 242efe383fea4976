const MAX_REMEMBERED = 10_000;

/** For each stored time, when it comes by the clock that never steps. */
const due = new Map<number, number>();

/**
 * How long it is until a time from the store; negative once that has passed. The wall clock is read only when the time
 * is first seen, so a later step of it moves no deadline.
 */
export function msUntil(storedTime: number): number {
  const at = due.get(storedTime) ?? performance.now() + (storedTime - Date.now());
  if (due.size >= MAX_REMEMBERED) due.clear();
  due.set(storedTime, at);
  return at - performance.now();
}

/** A time to store, this long from now. */
export function timeIn(ms: number): number {
  const storedTime = Date.now() + Math.ceil(ms);
  msUntil(storedTime);
  return storedTime;
}

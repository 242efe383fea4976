/** A stretch of a reply, counted from its start. */
export interface Span {
  start: number;
  end: number;
}

/** The span that holds a position, among spans that are in order and do not overlap. */
export function spanAt<T extends Span>(spans: readonly T[], position: number): T | undefined {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle]?.end ?? Infinity) <= position) low = middle + 1;
    else high = middle;
  }
  const span = spans[low];
  return span && span.start <= position ? span : undefined;
}

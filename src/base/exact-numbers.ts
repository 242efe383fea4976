/** From 16 digits on, JavaScript may round a whole number, and from 22 on it writes an exponent. */
const LONG_NUMBER = /(?<![\d.])(?:\d{16,400}|\d(?:\.\d{1,20})?e\+\d\d)(?![\d.])/g;
const AS_A_VALUE = /[:,[>]\s*-?$/;

/**
 * Gives the long whole numbers in `json` the digits that they had in `source`, the text that it was parsed from. An id
 * that was rounded is another thing's id. Numbers that round alike are matched by their order.
 */
export function withExactNumbers(json: string, source: () => string): string {
  if (json.search(LONG_NUMBER) < 0) return json;
  const text = source();
  const written = new Map<string, { all: Set<string>; values: string[] }>();
  for (const { 0: digits, index } of text.matchAll(LONG_NUMBER)) {
    const rounded = String(Number(digits));
    const found = written.get(rounded) ?? { all: new Set(), values: [] };
    written.set(rounded, found);
    found.all.add(digits);
    if (AS_A_VALUE.test(text.slice(Math.max(0, index - 40), index))) found.values.push(digits);
  }
  const counts = new Map<string, number>();
  for (const [digits] of json.matchAll(LONG_NUMBER)) counts.set(digits, (counts.get(digits) ?? 0) + 1);
  const inOrder = new Map([...written].map(([rounded, { values }]) => [rounded, values.values()]));
  return json.replace(LONG_NUMBER, (rounded) => {
    const { all, values } = written.get(rounded) ?? {};
    if (all?.size === 1) return [...all].join();
    return values?.length === counts.get(rounded) ? (inOrder.get(rounded)?.next().value ?? rounded) : rounded;
  });
}

/** The start of a text, for a message. */
export const clip = (text: string, length: number): string =>
  text.length <= length ? text : `${wholeCharacters(text.slice(0, length))}…`;

/** The start of a list, for a message. */
export const listed = (names: readonly string[]): string => clip(names.join(", "), 200);

/** The start and the end of a text, with a note of how much is missing between them. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.max(1, length >> 1);
  const [head, tail] = [wholeCharacters(text.slice(0, half)), wholeCharacters(text.slice(-half))];
  return `${head}\n[${text.length - head.length - tail.length} characters left out]\n${tail}`;
}

/** Half a surrogate pair makes some providers reject the whole request. */
const wholeCharacters = (text: string): string => text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");

/** Controls other than tab and line feed, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with the escape character
const COLOURS = /\x1b\[[\d;]{0,40}m/g;

/** Text from a model, a tool or a file, made safe for a terminal: nothing in it can move the cursor or set a title. */
export const plainText = (text: string): string =>
  text.replace(COLOURS, "").replaceAll("\r\n", "\n").replace(UNSAFE, "\ufffd");

export const plainLine = (text: string): string => plainText(text).replace(/\s+/g, " ").trim();

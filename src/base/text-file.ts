/** The one place where the bytes of a user's file become text. */

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export const NOT_TEXT = "is not text in UTF-8, or in UTF-16 with a byte-order mark: save it as UTF-8";

export function encodingOf([first, second]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

interface Decoding {
  /** For a part of a file, which has no mark of its own. */
  encoding?: Encoding;
  /** The bytes may end in the middle of a character that is still being written. */
  isCut?: boolean;
  /** Keeps the mark and the line endings, for text that will be written back. */
  isVerbatim?: boolean;
}

/** The text with no byte-order mark and with plain line feeds. Nothing for bytes that would be garbled. */
export function textIn(bytes: Uint8Array, { encoding = encodingOf(bytes), isCut, isVerbatim }: Decoding = {}) {
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: isVerbatim }).decode(bytes, { stream: isCut });
    if (text.includes("\0")) return undefined;
    return isVerbatim ? text : text.replace(/\r\n?/g, "\n");
  } catch (error) {
    if (error instanceof TypeError) return undefined;
    throw error;
  }
}

/** As `textIn`, for a file that must be text. */
export function decodeText(bytes: Uint8Array, name = "it"): string {
  const text = textIn(bytes);
  if (text === undefined) throw new Error(`${name} ${NOT_TEXT}`);
  return text;
}

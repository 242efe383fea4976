/** The one place where the bytes of a user's file become text. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

export type Encoding = NonNullable<ReturnType<typeof getBOMEncoding>>;

export const NOT_TEXT = "is not text in UTF-8, or in UTF-16 with a byte-order mark: save it as UTF-8";

export const encodingOf = (bytes: Uint8Array): Encoding => getBOMEncoding(bytes) ?? "utf-8";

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

import { isUtf8 } from "node:buffer";
import { decodeText, encodingOf } from "../reading/text-file.js";

/** A whole file's text. One in an older encoding is refused: which one is a guess, and a wrong one would be remembered. */
export function decodeWhole(bytes: Uint8Array): string {
  if (encodingOf(bytes) === "utf-8" && !isUtf8(bytes)) throw new Error("its encoding is unknown: save it as UTF-8");
  return decodeText(bytes);
}

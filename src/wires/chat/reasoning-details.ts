// OpenRouter's `reasoning_details`, which carry the upstream's own thinking blocks.
import { asObject, asString, isObject, type Json, type JsonObject } from "../../base/json.js";

const TEXT = "reasoning.text";
/** The upstreams that refuse thinking which they have not signed. */
const SIGNING = /^(?:anthropic-claude|google-gemini)/;

/** A block streams in pieces, with its signature last, and is valid only whole. */
export function addDetail(details: Json[], piece: Json): void {
  const last = asObject(details.at(-1));
  if (!last || !isObject(piece) || !continues(last, piece)) {
    details.push(piece);
    return;
  }
  const given = Object.entries(piece).filter(([key, value]) => value && (key === "signature" || !last[key]));
  const text = (asString(last.text) ?? "") + (asString(piece.text) ?? "");
  details[details.length - 1] = { ...last, ...Object.fromEntries(given), text };
}

/** Indexes do not tell blocks apart, since some upstreams number them all alike and others number the pieces. */
const continues = (last: JsonObject, piece: JsonObject): boolean =>
  last.type === TEXT && piece.type === TEXT && !(last.signature && (piece.text || piece.signature));

export function isUnsigned(detail: Json): boolean {
  const { type, format, signature } = asObject(detail) ?? {};
  return type === TEXT && !signature && SIGNING.test(asString(format) ?? "");
}

import { createHash } from "node:crypto";
import type { Failure } from "../recovery/outcome.js";

/** Part of every fingerprint. Changing how they are made needs a new one, so that no group changes its meaning. */
const VERSION = "v1";
const MAX_LENGTH = 400;

/** What differs between two runs that failed for one reason, most specific first. */
const VARIABLE_PARTS: [RegExp, string][] = [
  [/\b[a-z][a-z\d+]{1,15}:\/\/\S+/g, "<url>"],
  [/"[^"]*"|(?<!\w)'[^']*'(?!\w)/g, "<text>"],
  [/(?:\b[a-z]:)?[\w.@~-]*(?:[\\/][\w.@~-]+)+[\\/]?/g, "<path>"],
  [/\b(?:req|msg|resp|call|toolu|chatcmpl|org|proj)[_-](?=[a-z]*\d|[a-z]{16})[\w-]{6,}/g, "<id>"],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=[a-z]*\d)[\da-z]{7,}\b/g, "<n>"],
  // A status code says what went wrong, and so do the digits in a name. Any other number says how much.
  [/(?<!\bhttp |\w)\d+(?:[.,:]\d+)*(?:ms|[hms](?:\d+(?:\.\d+)?[ms])*\b)?/g, "<n>"],
];

const normalised = (message: string): string =>
  VARIABLE_PARTS.reduce(
    (text, [pattern, mark]) => text.replace(pattern, mark),
    message.slice(0, MAX_LENGTH).toLowerCase().replace(/\s+/g, " ").trim(),
  );

/** The same for every run that failed for the same reason. */
export function fingerprintOf({ class: name, tool, field, message }: Failure): string {
  const identity = JSON.stringify([name, tool ?? "", field ?? "", normalised(message)]);
  return `${VERSION}-${createHash("sha256").update(identity).digest("hex").slice(0, 12)}`;
}

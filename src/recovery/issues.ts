import { clip } from "../base/clip.js";
import { isObject, type Json, own } from "../base/json.js";
import { type JsonSchema, propertiesOf, shapesOf } from "../reading/schema.js";
import type { Issue } from "./contract.js";
import type { Failure } from "./outcome.js";
import { describe } from "./template.js";

const MAX_LISTED = 8;

/** Puts schema issues into words: one line for people, and the whole list for the model. */
export function explainIssues(
  subject: string,
  issues: readonly Issue[],
  value: Json,
  schema: JsonSchema,
): Pick<Failure, "message" | "field" | "detail"> {
  const ordered = [...issues.filter((issue) => issue.missing), ...issues.filter((issue) => !issue.missing)];
  const [first = { path: "", message: "is not valid" }] = ordered;
  const lines = ordered.slice(0, MAX_LISTED).map((issue) => `- ${lineFor(issue, schema)}`);
  if (ordered.length > MAX_LISTED) lines.push(`- and ${ordered.length - MAX_LISTED} more`);
  if (isObject(value)) lines.push(`Keys received: ${clip(Object.keys(value).join(", "), 300) || "none"}.`);
  const problem = first.missing ? ` lacks \`${first.path}\`` : `: ${lineFor(first, schema)}`;
  return {
    message: clip(`${subject}${problem}`, 300),
    field: clip(first.path.replace(/\[\d+\]/g, "[]"), 100) || undefined,
    detail: lines.join("\n"),
  };
}

function lineFor({ path, message, missing }: Issue, schema: JsonSchema): string {
  if (!missing) return clip(`${path ? `\`${path}\`` : "the value"} ${message}`, 300);
  const property = shapesOf(schema, schema).flatMap((shape) => own(propertiesOf(shape), path) ?? [])[0];
  const wanted = property === undefined ? "" : ` (${shapesOf(property, schema).map(describe).join(" or ")})`;
  return clip(`\`${path}\`${wanted} is required and is missing`, 300);
}

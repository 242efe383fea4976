import { clip } from "../base/clip.js";
import { asArray, asObject, isObject, type Json, own } from "../base/json.js";
import { itemSchemaOf, type JsonSchema, propertiesOf, shapesOf } from "../reading/schema.js";
import { branchFor } from "./branches.js";
import type { Issue } from "./contract.js";
import type { Failure } from "./outcome.js";
import { describeAll } from "./template.js";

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
  const lines = ordered.slice(0, MAX_LISTED).map((issue) => `- ${lineFor(issue, value, schema)}`);
  if (ordered.length > MAX_LISTED) lines.push(`- and ${ordered.length - MAX_LISTED} more`);
  if (isObject(value)) lines.push(`Keys received: ${clip(Object.keys(value).join(", "), 300) || "none"}.`);
  const problem = first.missing ? ` lacks \`${first.path}\`` : `: ${lineFor(first, value, schema)}`;
  return {
    message: clip(`${subject}${problem}`, 300),
    field: clip(first.path.replace(/\[\d+\]/g, "[]"), 100) || undefined,
    detail: lines.join("\n"),
  };
}

function lineFor({ path, message, missing }: Issue, value: Json, schema: JsonSchema): string {
  if (!missing) return clip(`${path ? `\`${path}\`` : "the value"} ${message}`, 300);
  const property = schemaAt(path, value, schema);
  const wanted = property === undefined ? "" : ` (${describeAll(shapesOf(property, schema))})`;
  return clip(`\`${path}\`${wanted} is required and is missing`, 300);
}

/** What belongs at a path, going by the branch of each union that the value has chosen. */
function schemaAt(path: string, value: Json, root: JsonSchema): Json | undefined {
  let schema: Json | undefined = root;
  let written: Json | undefined = value;
  for (const [step, index] of path.matchAll(/\[(\d+)\]|[^.[]+/g)) {
    const shapes = shapesOf(schema, root).filter((shape) => (index ? itemSchemaOf(shape, +index) : shape.properties));
    const shape = branchFor(shapes, written, root);
    schema = index ? itemSchemaOf(shape, +index) : own(propertiesOf(shape), step);
    written = index ? asArray(written)[+index] : own(asObject(written) ?? {}, step);
  }
  return schema;
}

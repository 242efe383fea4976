import { readFileSync, statSync } from "node:fs";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, type YAMLError } from "yaml";
import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { decodeText } from "../base/text-file.js";
import { fitValue } from "../reading/fit.js";
import { foldName } from "../reading/names.js";
import type { JsonSchema } from "../reading/schema.js";
import { misreadingsIn } from "./yaml-misreadings.js";

const MAX_BYTES = 16 * 1024 * 1024;
const QUOTING = /^(?:BLOCK_AS_IMPLICIT_KEY|BAD_SCALAR_START|UNEXPECTED_TOKEN|TAG_RESOLVE_FAILED)$/;

export function readTextFile(path: string): string {
  try {
    if (statSync(path).size <= MAX_BYTES) return decodeText(readFileSync(path));
  } catch (cause) {
    throw new UsageError("unreadable_file", `cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
  throw new UsageError("file_too_large", `${path} is larger than the limit of 16 MiB`);
}

export interface SettingsFile<Value> {
  value: Value;
  /** An error that names the file and the line of the value at `keys`. */
  errorAt(keys: readonly PropertyKey[], problem: string): UsageError;
}

/** Reads a YAML or JSON file against a schema. The letter case and separators of a key do not matter. */
export function readSettings<Value>(
  path: string,
  schema: z.ZodType<Value>,
  warn: (message: string) => void,
  text = readTextFile(path),
): SettingsFile<Value> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const placed = (offset: number, problem: string) => `${path}:${lineCounter.linePos(offset).line || 1}: ${problem}`;
  const errorFrom = (offset: number, problem: string) => new UsageError("invalid_file", placed(offset, problem));
  const errorAt: SettingsFile<Value>["errorAt"] = (keys, problem) => errorFrom(offsetOf(document, keys), problem);
  const [broken] = document.errors;
  if (broken) throw errorFrom(broken.pos[0], broken.message + adviceOn(broken, text));
  for (const { offset, problem, mayBeMeant } of misreadingsIn(document, text)) {
    if (!mayBeMeant) throw errorFrom(offset, problem);
    warn(placed(offset, problem));
  }
  const jsonSchema = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) as JsonSchema;
  const result = schema.safeParse(fitValue(plainValueOf(document, errorAt), jsonSchema, { source: text }).value);
  if (result.success) return { value: result.data, errorAt };
  // A misspelled key also shows as a missing one, and the spelling is the cause.
  const issue = result.error.issues.find(({ code }) => code === "unrecognized_keys") ?? result.error.issues[0];
  const keys = issue?.path ?? [];
  if (issue?.code !== "unrecognized_keys") throw errorAt(keys, `${keys.join(".") || "the file"}: ${issue?.message}`);
  throw errorAt([...keys, issue.keys[0] ?? ""], `unknown key "${[...keys, issue.keys[0]].join(".")}"`);
}

function adviceOn({ code, pos: [offset] }: YAMLError, text: string): string {
  const [line = ""] = text.slice(text.lastIndexOf("\n", offset) + 1).split("\n", 1);
  if (line.startsWith("```")) return ". Remove the Markdown fence around the file";
  if (line.includes("\u00a0")) return ". The line has a no-break space: type a plain one";
  return QUOTING.test(code) ? ". If the value is text, put all of it in quotes" : "";
}

function plainValueOf(document: Document, errorAt: SettingsFile<unknown>["errorAt"]) {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    throw errorAt([], messageOf(error));
  }
}

/** Where the deepest node that exists along `keys` begins. */
function offsetOf(document: Document, keys: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of keys) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && foldName(String(item.key.value)) === foldName(String(key)))
      : undefined;
    node = pair ? pair.value : isNode(node) && "items" in node && typeof key === "number" ? node.items[key] : undefined;
    const marker = pair?.key ?? node;
    offset = (isNode(marker) ? marker.range?.[0] : undefined) ?? offset;
  }
  return offset;
}

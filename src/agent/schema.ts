import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf, UsageError } from "../base/errors.js";
import { asObject, copyJson, type Json, own } from "../base/json.js";
import type { JsonSchema } from "../reading/schema.js";
import type { Issue } from "../recovery/contract.js";
import { compileJsonSchema, pathOf } from "./json-schema.js";

/** A Standard Schema that can also give its JSON Schema, as those of Zod 4 and ArkType can, or a JSON Schema. */
export type Schema = StandardSchemaV1 | { readonly [keyword: string]: unknown };

export type Infer<S, Otherwise = unknown> = S extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<S> : Otherwise;

export interface CompiledSchema {
  json: JsonSchema;
  validate(value: Json): Issue[] | Promise<Issue[]>;
  /** The value for the user's code, with defaults and transforms applied. It shares no object with the history. */
  parse(value: Json): Promise<unknown>;
}

const compiled = new WeakMap<object, CompiledSchema>();

/** `subject` names the schema in the error that a wrong one gets. */
export function compileSchema(schema: Schema, subject: string): CompiledSchema {
  if (!["object", "function"].includes(typeof schema) || schema === null || Array.isArray(schema)) {
    throw new UsageError("invalid_schema", `${subject} must be a Standard Schema or a JSON Schema`);
  }
  let result = compiled.get(schema);
  try {
    result ??= "~standard" in schema ? fromStandard(schema as StandardSchemaV1) : fromJson(schema as JsonSchema);
  } catch (cause) {
    throw new UsageError("invalid_schema", `${subject} cannot be used: ${messageOf(cause)}`, { cause });
  }
  // A JSON Schema is a plain object, which its owner may change between runs.
  if ("~standard" in schema) compiled.set(schema, result);
  return result;
}

const fromJson = (json: JsonSchema): CompiledSchema => ({
  json,
  validate: compileJsonSchema(json),
  parse: async (value) => copyJson(value),
});

function fromStandard({ "~standard": standard }: StandardSchemaV1): CompiledSchema {
  const converter = (standard as Partial<StandardJSONSchemaV1.Props>).jsonSchema;
  if (!converter)
    throw new Error(`this ${standard.vendor} schema cannot give its JSON Schema, which the model must be shown`);
  // A refinement may be slow or have effects, so what validation made of a value is kept for `parse`.
  const parsed = new WeakMap<object, unknown>();
  return {
    json: converter.input({ target: "draft-2020-12" }) as JsonSchema,
    async validate(value) {
      try {
        const result = await standard.validate(copyJson(value));
        if (result.issues) return result.issues.map((issue) => issueOf(issue, value));
        if (typeof value === "object" && value) parsed.set(value, result.value);
        return [];
      } catch (error) {
        return [{ path: "", message: `could not be parsed: ${messageOf(error)}` }];
      }
    },
    async parse(value) {
      if (typeof value === "object" && value && parsed.has(value)) return parsed.get(value);
      const result = await standard.validate(copyJson(value));
      if (result.issues) throw new Error(result.issues.map((issue) => issue.message).join("; "));
      return result.value;
    },
  };
}

function issueOf({ path = [], message }: StandardSchemaV1.Issue, root: Json): Issue {
  const steps = path.map((step) => String(typeof step === "object" ? step.key : step));
  const found = steps.reduce<Json | undefined>(
    (node, key) => (Array.isArray(node) ? node[Number(key)] : own(asObject(node) ?? {}, key)),
    root,
  );
  return { path: pathOf(steps), message: `is not valid: ${message}`, missing: found === undefined };
}

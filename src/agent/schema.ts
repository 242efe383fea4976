import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf, UsageError } from "../base/errors.js";
import { copyJson, type Json } from "../base/json.js";
import type { JsonSchema } from "../reading/schema.js";
import type { Issue } from "../recovery/contract.js";
import { compileJsonSchema } from "./json-schema.js";
import { pathOf, valueAt } from "./schema-issues.js";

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
  const json = converter.input({ target: "draft-2020-12" }) as JsonSchema;
  return {
    json,
    async validate(value) {
      try {
        const result = await standard.validate(copyJson(value));
        if (result.issues) return explain(result.issues, value, json);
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

/** Zod says of a union only that it failed. The JSON Schema, which is what the model was shown, tells where. */
function explain(issues: readonly StandardSchemaV1.Issue[], value: Json, json: JsonSchema): Issue[] {
  const isUnion = (issue: StandardSchemaV1.Issue) => "code" in issue && issue.code === "invalid_union";
  const precise = issues.some(isUnion) ? preciseIssues(json, value) : [];
  return issues.flatMap((given) => {
    const issue = issueOf(given, value);
    const inside = isUnion(given) ? precise.filter(({ path }) => isWithin(path, issue.path)) : [];
    if (!inside.length) return [issue];
    const isAuthorsOwn = !/^Invalid (?:input|discriminator)/.test(given.message);
    return isAuthorsOwn ? [...inside, issue] : inside;
  });
}

function preciseIssues(json: JsonSchema, value: Json): Issue[] {
  // Zod gives a pattern without its flags, so the text may mean something else, or nothing. Zod's own words then stand.
  try {
    return compileJsonSchema(json)(value);
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}

const isWithin = (path: string, outer: string): boolean =>
  !outer || (path.startsWith(outer) && /^(?:$|[.[])/.test(path.slice(outer.length)));

function issueOf({ path = [], message }: StandardSchemaV1.Issue, root: Json): Issue {
  const steps = path.map((step) => String(typeof step === "object" ? step.key : step));
  return { path: pathOf(steps), message: `is not valid: ${message}`, missing: valueAt(root, steps) === undefined };
}

/** Checks values against a JSON Schema. The schema is interpreted, because some runtimes forbid making code from text. */

import { Check, Errors } from "typebox/schema";
import { Settings } from "typebox/system";
import { isObject, type Json } from "../base/json.js";
import type { JsonSchema } from "../reading/schema.js";
import type { Issue } from "../recovery/contract.js";
import { type PatternEngine, prepareSchema } from "./prepare-schema.js";
import { issuesOf } from "./schema-issues.js";

const MAX_CACHED = 512;
/** Every branch of a union reports its errors before the nearest is chosen, so this is far more than is ever shown. */
const MAX_ERRORS = 5000;
const compiled = new Map<string, (value: Json) => Issue[]>();

/** Throws when the schema itself is wrong. `patterns` is for a schema that comes from a stranger. */
export function compileJsonSchema(schema: JsonSchema, patterns?: PatternEngine): (value: Json) => Issue[] {
  const source = JSON.stringify(schema);
  const key = `${Boolean(patterns)}${source}`;
  const cached = compiled.get(key);
  if (cached) return cached;
  const prepared = prepareSchema(JSON.parse(source), patterns);
  const validate = (given: Json) => {
    const value = withoutPrototypes(given);
    if (Check(prepared, value)) return [];
    // The build has its own copy of TypeBox, so this does not reach a program's.
    Settings.Set({ maxErrors: MAX_ERRORS });
    return issuesOf(Errors(prepared, value)[1], value, prepared);
  };
  if (compiled.size >= MAX_CACHED) compiled.delete(compiled.keys().next().value ?? "");
  compiled.set(key, validate);
  return validate;
}

/** TypeBox would take an inherited `toString` for a parameter of that name. */
function withoutPrototypes(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutPrototypes);
  if (!isObject(value)) return value;
  const copy = Object.create(null);
  for (const [key, child] of Object.entries(value)) copy[key] = withoutPrototypes(child);
  return copy;
}

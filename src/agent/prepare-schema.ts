import { NextStack, Resolve, Stack, type XStack } from "typebox/schema";
import { asArray, asObject, isObject, type Json } from "../base/json.js";
import { type JsonSchema, typeOf } from "../reading/schema.js";

export type PatternEngine = (pattern: string) => RegExp;

const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];

const HOLD_SCHEMAS = ["allOf", "anyOf", "oneOf", "prefixItems"];
const HOLD_NAMED_SCHEMAS = ["properties", "patternProperties", "dependentSchemas", "dependencies"];
const HOLD_A_SCHEMA = [
  ...["not", "if", "then", "else", "contains", "propertyNames"],
  ...["additionalItems", "additionalProperties", "unevaluatedItems", "unevaluatedProperties"],
];
const HOLD_A_NUMBER = [
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength"],
  ...["minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties"],
];

/** TypeBox skips a keyword whose value is of the wrong type, and would then let through what the author meant to refuse. */
const KEYWORD_TYPES: [keywords: string[], types: string[]][] = [
  [[...HOLD_SCHEMAS, "required", "enum"], ["array"]],
  [[...HOLD_NAMED_SCHEMAS, "dependentRequired"], ["object"]],
  [HOLD_A_SCHEMA, ["object", "boolean"]],
  [["items"], ["object", "boolean", "array"]],
  [HOLD_A_NUMBER, ["number", "integer"]],
  [["pattern", "$ref"], ["string"]],
  [["uniqueItems"], ["boolean"]],
];

/**
 * Rewrites a schema, in place, into what TypeBox must see to give it its usual meaning, and throws if it is wrong.
 * A definition that nothing refers to is not looked at.
 */
export function prepareSchema(root: JsonSchema, patterns: PatternEngine = (text) => new RegExp(text, "u")): JsonSchema {
  // Without one, TypeBox searches the whole schema each time that it follows a reference.
  root.$schema ??= "https://json-schema.org/draft/2020-12/schema";
  const seen = new Set<JsonSchema>();
  const visit = (schema: unknown, outer: XStack): void => {
    if (!isObject(schema) || seen.has(schema)) return;
    seen.add(schema);
    checkKeywords(schema);
    const stack = NextStack(outer, schema);
    for (const child of childrenOf(schema)) visit(child, stack);
    if (typeof schema.$ref !== "string") return;
    const target = Resolve.Ref(stack, { $ref: schema.$ref });
    // TypeBox would look for the fragment of another document in this one.
    const [document] = schema.$ref.split("#");
    const isElsewhere = document && Resolve.Ref(stack, { $ref: document }).schema === undefined;
    if (isElsewhere || target.schema === undefined) throw new Error(`can't resolve reference ${schema.$ref}`);
    visit(target.schema, target.stack);
  };
  visit(root, Stack({}, root));
  for (const schema of seen) rewrite(schema, patterns);
  return root;
}

const childrenOf = (schema: JsonSchema): (Json | undefined)[] => [
  ...[...HOLD_A_SCHEMA, ...HOLD_SCHEMAS, "items"].flatMap((keyword) => schema[keyword]),
  ...HOLD_NAMED_SCHEMAS.flatMap((keyword) => Object.values(asObject(schema[keyword]) ?? {})),
];

function checkKeywords(schema: JsonSchema): void {
  for (const [keywords, types] of KEYWORD_TYPES) {
    for (const keyword of keywords) {
      const value = schema[keyword];
      if (value !== undefined && !types.includes(typeOf(value)))
        throw new Error(`"${keyword}" must be ${types.join(" or ")}, and is ${typeOf(value)}`);
    }
  }
  const unknown = [schema.type ?? []].flat().find((type) => !TYPES.includes(type as string));
  if (unknown !== undefined) throw new Error(`${JSON.stringify(unknown)} is not a type: use ${TYPES.join(", ")}`);
  if (Array.isArray(schema.enum) && !schema.enum.length) throw new Error('"enum" must not be empty');
  // Throws now for a pattern that TypeBox would compile only on meeting a value.
  for (const pattern of Object.keys(asObject(schema.patternProperties) ?? {})) new RegExp(pattern, "u");
}

function rewrite(schema: JsonSchema, patterns: PatternEngine): void {
  // A format is advice to the model, and not a test.
  delete schema.format;
  if (schema.nullable === true && schema.type) schema.type = [...new Set([schema.type, "null"].flat())];
  if (typeof schema.pattern === "string") Object.assign(schema, { pattern: patterns(schema.pattern) });
  // TypeBox reports what is wrong under `else`, and only that something is under `then`.
  if (schema.if !== undefined && schema.then !== undefined)
    schema.allOf = [...asArray(schema.allOf), { if: { not: schema.if }, else: schema.then }];
  // TypeBox skips all of `properties` if one of them is not a schema, as in `{ path: "string" }`.
  for (const keyword of ["properties", "patternProperties"]) {
    const named = asObject(schema[keyword]) ?? {};
    for (const [key, child] of Object.entries(named)) if (!isObject(child) && child !== false) named[key] = true;
  }
}

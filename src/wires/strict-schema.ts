import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "../base/json.js";
import { type JsonSchema, propertiesOf, requiredOf, shapesOf, type ToolSpec, typesOf } from "../reading/schema.js";

export interface StrictRules {
  /** OpenAI wants every property required, with null standing for absence. */
  requiresAll: boolean;
  /** Limits on one request, summed over its strict tools. */
  maxTools: number;
  maxOptional: number;
  maxUnions: number;
}

export const ANTHROPIC_RULES: StrictRules = { requiresAll: false, maxTools: 20, maxOptional: 24, maxUnions: 16 };
export const OPENAI_RULES: StrictRules = {
  requiresAll: true,
  maxTools: Infinity,
  maxOptional: Infinity,
  maxUnions: Infinity,
};

const MAX_DEPTH = 10;
const STRUCTURE = new Set(["type", "enum", "const", "description"]);
const DROPPED = new Set([
  "$schema",
  "$id",
  "$comment",
  "title",
  "$defs",
  "definitions",
  "additionalProperties",
  "required",
]);
/** Bounds that a grammar cannot hold. They move into the description, and the original schema still decides. */
const DESCRIBED =
  /^(?:(?:exclusive)?m(?:in|ax)(?:imum|Length|Items)|multipleOf|pattern|format|default|examples|uniqueItems)$/i;

interface Conversion {
  rules: StrictRules;
  optional: number;
  unions: number;
}

/** A tool's schema as every provider takes it: an object at the root, with no combinator there. */
export function plainSchema({ schema }: ToolSpec): JsonSchema {
  const { $schema, $ref, anyOf, oneOf, allOf, ...rest } = schema;
  if (!($ref || anyOf || oneOf || allOf)) return { type: "object", ...rest, properties: rest.properties ?? {} };
  // The shapes are laid over each other, which allows more than they do. The original schema still decides.
  const shapes = shapesOf(schema, schema);
  const variants = new Map<string, Map<string, Json>>();
  for (const [key, property] of shapes.flatMap((shape) => Object.entries(propertiesOf(shape)))) {
    variants.set(key, (variants.get(key) ?? new Map()).set(JSON.stringify(property), property));
  }
  const properties = [...variants].map(([key, forms]) => [
    key,
    forms.size > 1 ? { anyOf: [...forms.values()] } : [...forms.values()][0],
  ]);
  const required = [...variants.keys()].filter((key) => shapes.every((shape) => requiredOf(shape).includes(key)));
  return { ...rest, type: "object", properties: Object.fromEntries(properties), required };
}

/** How much of the limits on one request has been used. */
export interface StrictTally {
  tools: number;
  optional: number;
  unions: number;
}

export const emptyTally = (): StrictTally => ({ tools: 0, optional: 0, unions: 0 });

const isWithinLimits = ({ rules, optional, unions }: Conversion): boolean =>
  optional <= rules.maxOptional && unions <= rules.maxUnions;

/** An answer's schema in the strict subset, where its root is an object and the tools have left room for it. */
export function strictOutput(schema: JsonSchema, rules: StrictRules, used = emptyTally()): JsonSchema | undefined {
  const conversion = { rules, optional: used.optional, unions: used.unions };
  const strict = schema.type === "object" ? convert(schema, 0, conversion) : undefined;
  return isWithinLimits(conversion) ? strict : undefined;
}

/** For each tool, the schema to send as strict; nothing where strictness would forbid a valid call or pass a limit. */
export function strictSchemas(
  tools: readonly ToolSpec[],
  rules: StrictRules,
  used = emptyTally(),
): (JsonSchema | undefined)[] {
  return tools.map((tool) => {
    const conversion = { rules, optional: used.optional, unions: used.unions };
    const isClosed = tool.schema.properties !== undefined || tool.schema.additionalProperties === false;
    const schema =
      isClosed && !tool.schema.anyOf && !tool.schema.oneOf ? convert(plainSchema(tool), 0, conversion) : undefined;
    if (!schema || used.tools >= rules.maxTools || !isWithinLimits(conversion)) return undefined;
    Object.assign(used, { tools: used.tools + 1, optional: conversion.optional, unions: conversion.unions });
    return schema;
  });
}

function convert(schema: Json | undefined, depth: number, conversion: Conversion): JsonSchema | undefined {
  if (!isObject(schema) || depth > MAX_DEPTH) return undefined;
  const { properties, items, anyOf, oneOf, ...rest } = schema;
  const strict = keywordsOf(rest);
  if (!strict) return undefined;
  const union = asArray(anyOf ?? oneOf);
  const types = typesOf(schema);
  if (union.length || types.length > 1) conversion.unions++;
  if (union.length) {
    const members = union.map((member) => convert(member, depth + 1, conversion));
    return !types.length && members.every(isObject) ? { ...strict, anyOf: members } : undefined;
  }
  if (!types.length || asArray(schema.enum).some((choice) => typeof choice === "object" && choice)) return undefined;
  strict.type ??= types.length === 1 ? (types[0] ?? null) : types;
  if (types.includes("array")) {
    const item = convert(items, depth + 1, conversion);
    return item && { ...strict, items: item };
  }
  return types.includes("object") ? closeObject(schema, strict, depth, conversion) : strict;
}

function keywordsOf(schema: JsonSchema): JsonSchema | undefined {
  const entries = Object.entries(schema).filter(([key]) => !DROPPED.has(key));
  const described = entries.filter(([key]) => !STRUCTURE.has(key));
  if (described.some(([key]) => !DESCRIBED.test(key))) return undefined;
  const kept = Object.fromEntries(entries.filter(([key]) => STRUCTURE.has(key)));
  const bounds = described.filter(
    ([, value]) => typeof value !== "number" || Math.abs(value) < Number.MAX_SAFE_INTEGER,
  );
  const note = bounds.map(([key, value]) => `${key}: ${JSON.stringify(value)}`).join(", ");
  return note ? { ...kept, description: `${asString(kept.description) ?? ""} (${note})`.trim() } : kept;
}

function closeObject(
  schema: JsonSchema,
  strict: JsonSchema,
  depth: number,
  conversion: Conversion,
): JsonSchema | undefined {
  // A free-form map that is closed could only ever come back empty.
  if (schema.additionalProperties || (!asObject(schema.properties) && schema.additionalProperties !== false))
    return undefined;
  const required = requiredOf(schema);
  // Nor could it hold a key that is required and not described.
  if (required.some((key) => !Object.hasOwn(propertiesOf(schema), key))) return undefined;
  const entries: [string, JsonObject][] = [];
  for (const [key, property] of Object.entries(propertiesOf(schema))) {
    const converted = convert(property, depth + 1, conversion);
    if (!converted) return undefined;
    const isOptional = !required.includes(key);
    if (isOptional) conversion.optional++;
    // Where null is a value of its own, it cannot also stand for absence.
    if (isOptional && conversion.rules.requiresAll && allowsNull(converted)) return undefined;
    entries.push([
      key,
      isOptional && conversion.rules.requiresAll ? { anyOf: [converted, { type: "null" }] } : converted,
    ]);
  }
  const keys = conversion.rules.requiresAll ? entries.map(([key]) => key) : required;
  return { ...strict, properties: Object.fromEntries(entries), required: keys, additionalProperties: false };
}

const allowsNull = (schema: JsonSchema): boolean =>
  typesOf(schema).includes("null") || asArray(schema.anyOf).filter(isObject).some(allowsNull);

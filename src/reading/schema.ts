import { asArray, asObject, asString, isObject, type Json, type JsonObject, own } from "../base/json.js";

/** A JSON Schema. Its keywords are read as data, whichever draft it follows. */
export type JsonSchema = JsonObject;

/** What readers and providers need to know of a tool. */
export interface ToolSpec {
  name: string;
  description?: string;
  schema: JsonSchema;
  /** Other names that the model may use for the tool. */
  aliases?: readonly string[];
  /** Other names for a parameter, by the parameter's real name. */
  parameterAliases?: Readonly<Record<string, readonly string[]>>;
  /** False when a call that was left in the text must not be run, and `cautious` when one in a summary must not. */
  rescue?: boolean | "cautious";
}

/** Bounds the work on a schema whose references multiply. */
const MAX_STEPS = 512;

/** The plain shapes that a schema allows, with references followed, `allOf` merged and unions spread. */
export function shapesOf(schema: Json | undefined, root: JsonSchema, work = { steps: MAX_STEPS }): JsonSchema[] {
  if (!isObject(schema) || work.steps-- <= 0) return [{}];
  if (!schema.$ref && !schema.allOf && !schema.anyOf && !schema.oneOf) return [schema];
  const { $ref, allOf, anyOf, oneOf, ...plain } = schema;
  const required = [...(typeof $ref === "string" ? [followReference($ref, root)] : []), ...asArray(allOf)];
  const factors = required.map((part) => shapesOf(part, root, work));
  const union = asArray(anyOf ?? oneOf);
  if (union.length) factors.push(union.flatMap((member) => shapesOf(member, root, work)));
  return factors.reduce(
    (shapes, factor) => shapes.flatMap((shape) => factor.map((other) => merge(other, shape))).slice(0, MAX_STEPS),
    [plain],
  );
}

export function followReference(reference: string, root: JsonSchema): Json | undefined {
  if (!reference.startsWith("#")) return undefined;
  let node: Json | undefined = root;
  for (const step of reference.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    node = Array.isArray(node) ? node[Number(key)] : own(asObject(node) ?? {}, key);
  }
  return node;
}

function merge(first: JsonSchema, second: JsonSchema): JsonSchema {
  const merged = { ...first, ...second };
  if (first.properties && second.properties) merged.properties = { ...propertiesOf(first), ...propertiesOf(second) };
  if (first.required && second.required) merged.required = [...new Set([...requiredOf(first), ...requiredOf(second)])];
  return merged;
}

export const propertiesOf = (shape: JsonSchema): JsonObject => asObject(shape.properties) ?? {};
export const requiredOf = (shape: JsonSchema): string[] =>
  asArray(shape.required).flatMap((key) => asString(key) ?? []);

/** The values of an `enum` or `const`; none when the shape has neither. */
export const choicesOf = (shape: JsonSchema): Json[] =>
  shape.const === undefined ? asArray(shape.enum) : [shape.const];

export const itemSchemaOf = (shape: JsonSchema, index: number): Json | undefined =>
  Array.isArray(shape.items) ? shape.items[index] : (asArray(shape.prefixItems)[index] ?? shape.items);

export function typeOf(value: Json): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}

/** The types that a shape names or implies; none when it takes anything. */
export function typesOf(shape: JsonSchema): string[] {
  const named = [shape.type].flat().flatMap((type) => asString(type) ?? []);
  if (named.length) return shape.nullable === true ? [...named, "null"] : named;
  if (shape.properties) return ["object"];
  if (shape.items) return ["array"];
  return [...new Set(choicesOf(shape).map(typeOf))];
}

export function allowsType(shape: JsonSchema, type: string): boolean {
  if (shape.type === type) return true;
  const types = typesOf(shape);
  return !types.length || types.includes(type) || (type === "integer" && types.includes("number"));
}

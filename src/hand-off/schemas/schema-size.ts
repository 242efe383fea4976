import { asArray, isObject, type Json } from "../../base/json.js";
import { followReference, type JsonSchema, propertiesOf } from "../../reading/schema.js";

/** JSON values in one tool's schema. */
export const MAX_SCHEMA_VALUES = 20_000;
const MAX_EXPANDED_VALUES = 200_000;
/** Properties that are copied to work out what one place in a value may hold. */
const MAX_MERGES = 20_000;
const MAX_DEPTH = 512;

const COMBINING = ["$ref", "allOf", "anyOf", "oneOf"];
const UNBOUNDED = ["$ref", "$dynamicRef", "$recursiveRef", "pattern", "patternProperties", "uniqueItems"];

export interface Size {
  values: number;
  /** It has a keyword that can make it stand for a far larger schema. */
  combines: boolean;
  /** It has a keyword whose cost is not bounded by the sizes of the schema and the value. */
  isUnbounded: boolean;
}

export function measure(value: Json, size: Size = { values: 0, combines: false, isUnbounded: false }): Size {
  size.values++;
  if (typeof value !== "object" || value === null) return size;
  for (const [key, child] of Object.entries(value)) {
    size.combines ||= COMBINING.includes(key);
    size.isUnbounded ||= UNBOUNDED.includes(key);
    measure(child, size);
  }
  return size;
}

/** The plain shapes that a schema allows at one place: how many, and how many properties the widest has. */
interface Shapes {
  count: number;
  width: number;
}

const ENDLESS: Shapes = { count: Infinity, width: Infinity };

/** Whether references or unions make a small schema a vast one. Each node is looked at once. */
export function explodes(root: JsonSchema): boolean {
  const shapesAt = shapeCounter(root);
  const known = new Map<object, number>();
  const expandedValues = (node: Json | undefined, depth: number): number => {
    if (typeof node !== "object" || node === null) return 1;
    const earlier = known.get(node);
    if (earlier !== undefined) return earlier;
    if (depth > MAX_DEPTH || shapesAt(node, 0) === ENDLESS) return Infinity;
    // A recursive schema goes only as deep as the value that is checked, which the deadline bounds.
    known.set(node, 1);
    const children = [...Object.values(node), ...(isObject(node) ? targetOf(node, root) : [])];
    const values = children.reduce((sum: number, child) => sum + expandedValues(child, depth + 1), 1);
    known.set(node, values);
    return values;
  };
  return expandedValues(root, 0) > MAX_EXPANDED_VALUES;
}

const targetOf = ({ $ref }: JsonSchema, root: JsonSchema): Json[] =>
  typeof $ref === "string" ? [followReference($ref, root) ?? null] : [];

function shapeCounter(root: JsonSchema) {
  const known = new Map<object, Shapes>();
  const shapesAt = (node: Json, depth: number): Shapes => {
    if (!isObject(node)) return { count: 1, width: 0 };
    const earlier = known.get(node);
    if (earlier || depth > MAX_DEPTH) return earlier ?? ENDLESS;
    // A schema that comes back to itself without going into the value never ends.
    known.set(node, ENDLESS);
    const inner = (part: Json) => shapesAt(part, depth + 1);
    const factors = [...targetOf(node, root), ...asArray(node.allOf)].map(inner);
    const members = asArray(node.anyOf ?? node.oneOf).map(inner);
    const union = members.reduce(
      (all, one) => ({ count: all.count + one.count, width: Math.max(all.width, one.width) }),
      { count: 0, width: 0 },
    );
    if (members.length) factors.push(union);
    const own = { count: 1, width: Object.keys(propertiesOf(node)).length };
    const shapes = factors.reduce((all, one) => ({ count: all.count * one.count, width: all.width + one.width }), own);
    const result = shapes.count * factors.length * (1 + shapes.width) > MAX_MERGES ? ENDLESS : shapes;
    known.set(node, result);
    return result;
  };
  return shapesAt;
}

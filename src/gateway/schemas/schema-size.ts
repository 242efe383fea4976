import { asArray, asString, isObject, type Json } from "../../reading/json.js";
import { followReference, type JsonSchema } from "../../reading/schema.js";

/** JSON values in one tool's schema. */
export const MAX_SCHEMA_VALUES = 20_000;
const MAX_EXPANDED_VALUES = 200_000;
const MAX_ALTERNATIVES = 512;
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

interface Expansion {
  values: number;
  /** The plain shapes that the schema allows at this place. */
  alternatives: number;
}

const LEAF: Expansion = { values: 1, alternatives: 1 };
const ENDLESS: Expansion = { values: Infinity, alternatives: Infinity };

/** Whether references or unions make a small schema a vast one. Each node is looked at once. */
export function explodes(root: JsonSchema): boolean {
  const known = new Map<object, Expansion>();
  const expand = (node: Json | undefined, depth: number): Expansion => {
    if (typeof node !== "object" || node === null) return LEAF;
    const earlier = known.get(node);
    if (earlier || depth > MAX_DEPTH) return earlier ?? ENDLESS;
    // A recursive schema goes only as deep as the value that is checked, which the deadline bounds.
    known.set(node, LEAF);
    const inner = (child: Json | undefined) => expand(child, depth + 1);
    const { $ref, allOf, anyOf, oneOf } = isObject(node) ? node : ({} as JsonSchema);
    const target = inner(followReference(asString($ref) ?? "", root));
    const values = Object.values(node).reduce((sum: number, child) => sum + inner(child).values, target.values);
    const union = asArray(anyOf ?? oneOf).reduce((sum: number, member) => sum + inner(member).alternatives, 0) || 1;
    const alternatives = asArray(allOf).reduce(
      (product: number, part) => product * inner(part).alternatives,
      union * target.alternatives,
    );
    const expansion = alternatives > MAX_ALTERNATIVES ? ENDLESS : { values, alternatives };
    known.set(node, expansion);
    return expansion;
  };
  return expand(root, 0).values > MAX_EXPANDED_VALUES;
}

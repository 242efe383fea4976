import { asObject, type Json, type JsonObject, own } from "../base/json.js";
import { choicesOf, type JsonSchema, propertiesOf, requiredOf, shapesOf } from "../reading/schema.js";

/**
 * The branch of a union that a written value shows the model to have chosen. Where it shows none, or several, they are
 * joined into one shape that leaves the choice open: a tag that unloop filled in could turn a comment into a deletion.
 */
export function branchFor(shapes: JsonSchema[], written: Json | undefined, root: JsonSchema): JsonSchema {
  const objects = shapes.filter((shape) => shape.properties);
  if (objects.length < 2) return shapes[0] ?? {};
  const [chosen = {}, ...rivals] = nearestShapes(objects, asObject(written) ?? {}, root);
  return rivals.length ? joined([chosen, ...rivals]) : chosen;
}

/** The shapes whose tags, and then whose keys, an object has the most of. */
export function nearestShapes(shapes: JsonSchema[], values: JsonObject, root: JsonSchema): JsonSchema[] {
  const tagsOf = (shape: JsonSchema) =>
    Object.entries(propertiesOf(shape)).flatMap(([key, property]) => {
      const choices = shapesOf(property, root).flatMap(choicesOf);
      return choices.length ? [{ choices, value: own(values, key) }] : [];
    });
  const matchesIn = (shape: JsonSchema) =>
    tagsOf(shape).filter(({ choices, value }) => value !== undefined && choices.includes(value)).length;
  const tagged = best(shapes, matchesIn);
  // Keys tell branches apart only where no tag is left to be guessed.
  const leavesTagOpen = tagged.some((shape) =>
    tagsOf(shape).some(({ choices, value }) => choices.length === 1 && choices[0] !== value),
  );
  const keysIn = (shape: JsonSchema) =>
    Object.keys(values).filter((key) => Object.hasOwn(propertiesOf(shape), key)).length;
  return leavesTagOpen ? tagged : best(tagged, keysIn);
}

function best(shapes: JsonSchema[], score: (shape: JsonSchema) => number): JsonSchema[] {
  const scores = shapes.map(score);
  const highest = Math.max(...scores);
  return shapes.filter((_, at) => scores[at] === highest);
}

function joined(shapes: JsonSchema[]): JsonSchema {
  const keys = [...new Set(shapes.flatMap((shape) => Object.keys(propertiesOf(shape))))];
  const properties: JsonObject = Object.fromEntries(
    keys.map((key) => {
      const forms = shapes.flatMap((shape) => own(propertiesOf(shape), key) ?? []);
      const anyOf = [...new Map(forms.map((form) => [JSON.stringify(form), form])).values()];
      return [key, { anyOf }];
    }),
  );
  return {
    type: "object",
    properties,
    required: keys.filter((key) => shapes.every((shape) => requiredOf(shape).includes(key))),
  };
}

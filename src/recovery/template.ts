import { asArray, asObject, asString, findInStrings, isObject, type Json, type JsonObject, own } from "../base/json.js";
import { foldName } from "../reading/names.js";
import {
  choicesOf,
  itemSchemaOf,
  type JsonSchema,
  propertiesOf,
  requiredOf,
  shapesOf,
  type ToolSpec,
  typesOf,
} from "../reading/schema.js";
import { branchFor } from "./branches.js";

/** A recursive or very large schema gets a placeholder in place of what lies past these. */
const MAX_DEPTH = 6;
const MAX_NODES = 200;
const MAX_ITEMS_READ = 8;

interface Drawing {
  root: JsonSchema;
  nodes: number;
}

/**
 * The skeleton of a value. It is valid JSON, so an untouched copy parses and is then known by its placeholders.
 * `written` is what the model last sent, which only picks the branch of each union.
 */
export const outputTemplate = (schema: JsonSchema, written?: Json): string =>
  JSON.stringify(skeletonOf(schema, written), null, 2);

export const callTemplate = (tool: ToolSpec, written?: JsonObject): string =>
  JSON.stringify({ name: tool.name, arguments: skeletonOf({ type: "object", ...tool.schema }, written) }, null, 2);

const skeletonOf = (root: JsonSchema, written: Json | undefined): Json =>
  draw(root, { note: "", path: [], written }, { root, nodes: 0 });

/** Where in the value a part of the skeleton stands. */
interface SkeletonPlace {
  note: string;
  /** The schemas around it. */
  path: Json[];
  written: Json | undefined;
}

function draw(schema: Json | undefined, place: SkeletonPlace, drawing: Drawing): Json {
  const { note, path, written } = place;
  const all = shapesOf(schema, drawing.root);
  const shapes = all.length > 1 ? all.filter((shape) => shape.type !== "null") : all;
  const shape = branchFor(shapes, written, drawing.root);
  const hasRoom = path.length < MAX_DEPTH && drawing.nodes++ < MAX_NODES && !path.includes(schema ?? null);
  const inside = { ...place, path: [...path, schema ?? {}] };
  if (hasRoom && Object.keys(propertiesOf(shape)).length) return drawObject(shape, inside, drawing);
  if (hasRoom && typesOf(shape).includes("array")) return drawArray(shape, inside, drawing);
  if (!path.length && typesOf(shape).includes("object")) return {};
  const choices = shapes.flatMap(choicesOf);
  if (choices.length === 1 && shapes.length === 1 && !note) return choices[0] ?? null;
  return `<<fill in: ${describeAll(all)}${note}>>`;
}

function drawObject(shape: JsonSchema, { note, path, written }: SkeletonPlace, drawing: Drawing): JsonObject {
  const required = requiredOf(shape);
  return Object.fromEntries(
    Object.entries(propertiesOf(shape)).map(([key, property]) => {
      const ownNote = required.includes(key) ? note : "; optional, delete if unused";
      return [key, draw(property, { note: ownNote, path, written: own(asObject(written) ?? {}, key) }, drawing)];
    }),
  );
}

function drawArray(shape: JsonSchema, place: SkeletonPlace, drawing: Drawing): Json[] {
  const items = asArray(place.written);
  const tuple = [shape.prefixItems, shape.items].find(Array.isArray);
  if (tuple) return tuple.map((item, at) => draw(item, { ...place, written: items[at] }, drawing));
  const samples = items.length ? items.slice(0, MAX_ITEMS_READ) : [undefined];
  const drawn = samples.flatMap((written, at) =>
    at && drawing.nodes > MAX_NODES / 2 ? [] : [draw(itemSchemaOf(shape, 0), { ...place, written }, drawing)],
  );
  const distinct = new Map(drawn.map((item) => [JSON.stringify(item), item]));
  return [...distinct.values()];
}

/** What a value must be, in a few words. */
export function describeAll(shapes: JsonSchema[]): string {
  const isChoice = shapes.every((shape) => choicesOf(shape).length);
  return isChoice
    ? describe({ enum: [...new Set(shapes.flatMap(choicesOf))] })
    : [...new Set(shapes.map(describe))].join(" or ");
}

function describe(shape: JsonSchema): string {
  const choices = choicesOf(shape).map((choice) => asString(choice) ?? JSON.stringify(choice));
  return choices.length ? `one of ${choices.join(" | ")}` : typesOf(shape).join(" or ") || "any value";
}

const OWN_PLACEHOLDER = /<<fill in: [^>]{1,2000}>>/;
const STOCK_PLACEHOLDER =
  /^(?:\.{3}|…|<<.*>>|<?fill in:.*|<(?:text|[a-z_ ]{5,40})>|\W?(?:your|insert|put|the) [\w ]+ here\W?|TODO)$/i;

/** The key of a value that still holds one of our placeholders. */
export const ownPlaceholderIn = (value: Json): string | undefined =>
  findInStrings(value, (text, key) => (OWN_PLACEHOLDER.test(text) ? key : undefined));

/** The key of a value in a filled template that stands in for the real one, in our words or the model's. */
export const placeholderIn = (value: Json): string | undefined =>
  ownPlaceholderIn(value) ??
  findInStrings(value, (text, key) => {
    if (text.length > 120) return undefined;
    const bracketed = /^(?:<(.+)>|\[(.+)\]|\{\{?(.+?)\}?\})$/.exec(text.trim())?.slice(1).join("");
    const namesItself = bracketed !== undefined && key !== "" && foldName(bracketed).endsWith(foldName(key));
    return (namesItself && !/["<>]/.test(bracketed)) || STOCK_PLACEHOLDER.test(text.trim()) ? key : undefined;
  });

/** The arguments in a filled template, with or without the envelope that was shown. */
export function filledArguments(value: Json, tool: ToolSpec): JsonObject | undefined {
  if (!isObject(value)) return undefined;
  const inner = [value.arguments, value.input, value.parameters].find(isObject);
  if (!inner || typeof value.name !== "string") return value;
  if (foldName(value.name) === foldName(tool.name)) return inner;
  return Object.hasOwn(propertiesOf(tool.schema), "name") ? value : undefined;
}

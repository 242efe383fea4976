import { asString, isObject, type Json, type JsonObject, own, setOwn } from "../base/json.js";
import { scanValue } from "./loose-json.js";
import { foldName } from "./names.js";
import {
  allowsType,
  choicesOf,
  itemSchemaOf,
  type JsonSchema,
  propertiesOf,
  requiredOf,
  shapesOf,
  type ToolSpec,
  typeOf,
} from "./schema.js";

export interface FitOptions {
  aliases?: ToolSpec["parameterAliases"];
  /** The text that the value was read from, to tell `1` from `1.0`. */
  source?: string;
  /** Strict tool use made the model write null for each value that it left out, so that is no slip. */
  nullMeansAbsent?: boolean;
}

interface Fitting extends FitOptions {
  root: JsonSchema;
  mends: Set<string>;
}

/** Mends the slips in a value that have one meaning under the schema. What already fits is never changed. */
export function fitValue(value: Json, schema: JsonSchema, options: FitOptions = {}): { value: Json; mends: string[] } {
  const fitting = { ...options, root: schema, mends: new Set<string>() };
  return { value: fitNode(value, schema, "", fitting), mends: [...fitting.mends] };
}

/** As `fitValue`, for a call's arguments, which may also arrive inside an envelope of their own. */
export function fitArguments(
  written: JsonObject,
  tool: ToolSpec,
  options: FitOptions = {},
): { value: JsonObject; mends: string[] } {
  const inner = unwrap(written, tool.schema);
  const { value, mends } = fitValue(inner ?? written, tool.schema, { ...options, aliases: tool.parameterAliases });
  return {
    value: isObject(value) ? value : written,
    mends: inner ? ["arguments inside an envelope", ...mends] : mends,
  };
}

const ENVELOPES = ["arguments", "input", "parameters", "args", "params", "kwargs", "properties"];

/** Envelopes can nest, as `parameters` and `properties` do in the tool's definition that the model copies them from. */
function unwrap(written: JsonObject, schema: JsonSchema): JsonObject | undefined {
  const key = Object.keys(written).find((name) => ENVELOPES.includes(name));
  if (key === undefined) return undefined;
  const isCopied = (name: string) =>
    name === key || (key === "properties" && name === "type" && written.type === "object");
  if (!Object.keys(written).every(isCopied)) return undefined;
  const shapes = shapesOf(schema, schema);
  const declared = shapes.flatMap((shape) => Object.keys(propertiesOf(shape))).map(foldName);
  const takesAnything = !declared.length && shapes.some((shape) => shape.additionalProperties !== false);
  if (takesAnything || Object.keys(written).some((name) => declared.includes(name))) return undefined;
  const inner = written[key];
  const value = typeof inner === "string" ? decode(inner) : inner;
  return isObject(value) ? (unwrap(value, schema) ?? value) : undefined;
}

function fitNode(value: Json, schema: Json | undefined, key: string, fitting: Fitting): Json {
  const all = shapesOf(schema, fitting.root);
  const shapes = all.filter((shape) => allowsType(shape, typeOf(value)));
  if (!shapes.length) {
    const converted = convert(value, all, fitting);
    if (converted === undefined) return value;
    fitting.mends.add(`${key || "the value"} written as ${typeOf(value)}`);
    return fitNode(converted, schema, key, fitting);
  }
  if (typeof value === "string") return fitChoice(value, shapes, key, fitting);
  const [shape, ...rivals] = isObject(value) && shapes.length > 1 ? shapes.filter(isTaggedAs(value)) : shapes;
  if (!shape || rivals.length) return value;
  if (Array.isArray(value)) return value.map((item, at) => fitNode(item, itemSchemaOf(shape, at), key, fitting));
  return isObject(value) ? fitObject(value, shape, fitting) : value;
}

/** Whether a union member's constant properties agree with the value. */
const isTaggedAs = (value: JsonObject) => (shape: JsonSchema) =>
  Object.entries(propertiesOf(shape)).every(([key, property]) => {
    const [choices, given] = [isObject(property) ? choicesOf(property) : [], own(value, key)];
    return (
      choices.length !== 1 ||
      given === undefined ||
      typeof given === "object" ||
      foldName(String(choices[0])) === foldName(String(given))
    );
  });

function decode(text: string): Json | undefined {
  const trimmed = text.trim();
  const scan = scanValue(trimmed);
  return scan.kind === "value" && scan.end === trimmed.length ? scan.value : undefined;
}

function convert(value: Json, shapes: JsonSchema[], { source }: Fitting): Json | undefined {
  const allows = (type: string) => shapes.some((shape) => allowsType(shape, type));
  if (typeof value === "string") {
    const decoded = decode(value);
    const losesDigits = typeof decoded === "number" && Math.abs(decoded) > Number.MAX_SAFE_INTEGER;
    return decoded !== undefined && !losesDigits && allows(typeOf(decoded)) ? decoded : undefined;
  }
  if (!allows("string")) return undefined;
  if (typeof value === "boolean") return String(value);
  // The number 1.0 was the text "1.0", which parsing has already lost.
  return Number.isSafeInteger(value) && !/\d\.0+(?!\d)|\d[eE][+-]?\d/.test(source ?? "") ? String(value) : undefined;
}

function fitChoice(value: string, shapes: JsonSchema[], key: string, fitting: Fitting): Json {
  if (shapes.some((shape) => !shape.enum && shape.const === undefined)) return value;
  const choices = shapes.flatMap(choicesOf);
  if (choices.includes(value)) return value;
  const [match, ...rivals] = choices.filter((choice) => asString(choice)?.toLowerCase() === value.toLowerCase());
  if (match === undefined || rivals.length) return value;
  fitting.mends.add(`the letter case of ${key}`);
  return match;
}

function fitObject(value: JsonObject, shape: JsonSchema, fitting: Fitting): JsonObject {
  const properties = propertiesOf(shape);
  const renames = renamesFor(value, shape, fitting);
  const fitted: JsonObject = {};
  for (const [written, child] of Object.entries(value)) {
    const key = renames.get(written) ?? written;
    if (key !== written) fitting.mends.add(`${written} for ${key}`);
    const schema = own(properties, key);
    const refuses = (type: string) => !shapesOf(schema, fitting.root).some((option) => allowsType(option, type));
    if (child === null && refuses("null") && !requiredOf(shape).includes(key)) {
      if (!fitting.nullMeansAbsent) fitting.mends.add(`null for the optional ${key}`);
    } else if (
      typeof child === "object" &&
      child &&
      refuses(typeOf(child)) &&
      !refuses("string") &&
      isJsonFile(value, key)
    ) {
      fitting.mends.add(`${key} written as ${typeOf(child)}`);
      setOwn(fitted, key, JSON.stringify(child));
    } else {
      setOwn(fitted, key, fitNode(child, schema ?? shape.additionalProperties, key, fitting));
    }
  }
  return fitted;
}

/** Only for the content of a JSON file does an object have one meaning as text. */
const isJsonFile = (siblings: JsonObject, key: string): boolean =>
  /content|text|body|data/i.test(key) &&
  Object.values(siblings).some((sibling) => typeof sibling === "string" && /\.json$/i.test(sibling));

/** Undeclared keys that stand for exactly one absent property, which no other key claims. */
function renamesFor(value: JsonObject, shape: JsonSchema, { aliases }: Fitting): Map<string, string> {
  const properties = propertiesOf(shape);
  const renames = new Map<string, string>();
  const strangers = Object.keys(value).filter((key) => !Object.hasOwn(properties, key));
  if (!strangers.length) return renames;
  const isMap = Boolean(shape.additionalProperties || shape.patternProperties);
  const absent = (isMap ? requiredOf(shape) : Object.keys(properties)).filter((key) => !Object.hasOwn(value, key));
  const byFolded = new Map<string, string[]>();
  for (const key of strangers) {
    const folded = foldName(key);
    byFolded.set(folded, [...(byFolded.get(folded) ?? []).slice(0, 1), key]);
  }
  const contested = new Set<string>();
  for (const key of absent) {
    const spellings = new Set([key, ...(own(aliases ?? {}, key) ?? [])].map(foldName));
    const [claimant, ...rivals] = [...spellings].flatMap((spelling) => byFolded.get(spelling) ?? []);
    if (claimant === undefined || rivals.length) continue;
    if (renames.has(claimant)) contested.add(claimant);
    renames.set(claimant, key);
  }
  for (const key of contested) renames.delete(key);
  return renames;
}

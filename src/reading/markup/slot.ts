import { isObject, isTooDeep, type Json, own, parseJson } from "../../base/json.js";
import { scanValue } from "../loose-json.js";
import { foldName } from "../names.js";
import { choicesOf, itemSchemaOf, type JsonSchema, propertiesOf, shapesOf, typeOf, typesOf } from "../schema.js";

/** A place in a tool's arguments, with the shapes that its schema allows there. */
export class Slot {
  private constructor(
    private readonly shapes: JsonSchema[],
    private readonly root: JsonSchema,
  ) {}

  static of(schema: JsonSchema = {}): Slot {
    return new Slot(shapesOf(schema, schema), schema);
  }

  property(key: string): Slot {
    const declared = this.shapes.map((shape) => own(propertiesOf(shape), key)).filter(isObject);
    return this.inner(declared.length ? declared : this.shapes.map((shape) => shape.additionalProperties));
  }

  item(index: number): Slot {
    return this.inner(this.shapes.map((shape) => itemSchemaOf(shape, index)));
  }

  private inner(schemas: (Json | undefined)[]): Slot {
    return new Slot(
      schemas.filter(isObject).flatMap((schema) => shapesOf(schema, this.root)),
      this.root,
    );
  }

  get keys(): string[] {
    return this.shapes.flatMap((shape) => Object.keys(propertiesOf(shape)));
  }

  declares(key: string): boolean {
    return this.keys.map(foldName).includes(foldName(key));
  }

  /** The types that the schema names here; none when it says nothing. */
  get types(): string[] {
    return this.shapes.flatMap(typesOf);
  }

  /** Types a value that the markup gives as bare text. Text that fits no type stays text, for validation to refuse. */
  fromText(raw: string): Json {
    const { types } = this;
    if (!types.includes("string")) return types.length ? orText(decode(asJsonNumber(raw)), raw) : raw;
    if (types.every((type) => type === "string") || this.shapes.flatMap(choicesOf).includes(raw)) return raw;
    // Where text is allowed too, only the exact JSON spelling of another allowed type is taken for that type.
    const value = parseJson(raw);
    if (value === undefined || typeof value === "string" || isTooDeep(value)) return raw;
    const isExact = (typeof value === "object" && value !== null) || String(value) === raw;
    const isAllowed = types.includes(typeOf(value)) || (typeof value === "number" && types.includes("number"));
    return isExact && isAllowed ? value : raw;
  }

  /** Types a value that the markup says is not text. Where only text is allowed, `1.50` still keeps its zero. */
  fromLiteral(raw: string): Json {
    const { types } = this;
    const value = orText(decode(raw), raw);
    const wantsText = types.includes("string") && types.every((type) => type === "string" || type === "null");
    return wantsText && value !== null && typeof value !== "string" ? raw : value;
  }
}

const orText = (value: Json | undefined, raw: string): Json => (value === undefined ? raw : value);

/** Where text is not allowed, `+5`, `007` and `3.` each have one meaning. */
const asJsonNumber = (raw: string): string =>
  raw.trim().replace(/^(?:\+|(-))?0{0,20}(\d{1,20}(?:\.\d{1,20})?)\.?$/, "$1$2");

function decode(raw: string): Json | undefined {
  const text = raw.trim();
  const scan = scanValue(/^(?:true|false|null)$/i.test(text) ? text.toLowerCase() : text);
  if (scan.kind !== "value" || scan.end !== text.length) return undefined;
  const losesDigits = /^-?\d+$/.test(text) && !Number.isSafeInteger(scan.value);
  return losesDigits || scan.value === Infinity || scan.value === -Infinity ? undefined : scan.value;
}

import { asArray, asObject, type Json } from "../../base/json.js";
import { choicesOf, type JsonSchema, propertiesOf, requiredOf, type ToolSpec, typesOf } from "../../reading/schema.js";
import { ANTHROPIC_RULES, strictSchemas } from "../../wires/strict-schema.js";
import { CALL_CLOSE } from "./prompt.js";

const RULES = { ...ANTHROPIC_RULES, maxTools: Infinity, maxOptional: Infinity, maxUnions: Infinity };

/** Space is bounded, or a model that may not write what it wants to could write spaces up to the cap. */
const JSON_RULES = String.raw`
ws ::= (" " | "\n" [ \t]{0,20})?
comma ::= ws "," ws
null ::= "null"
boolean ::= "true" | "false"
integer ::= "-"? ("0" | [1-9] [0-9]{0,18})
number ::= integer ("." [0-9]{1,18})? ([eE] [-+]? [0-9]{1,3})?
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
array ::= "[" ws (value (comma value)*)? ws "]"
member ::= string ws ":" ws value
object ::= "{" ws (member (comma member)*)? ws "}"
value ::= null | boolean | number | string | array | object
`;

const literal = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
const exactly = (value: Json): string => literal(JSON.stringify(value));
const member = (key: string, value: string): string => `${exactly(key)} ws ":" ws ${value}`;

/**
 * A GBNF grammar for the rest of a call, from after its `<tool_call>`. A tool whose schema no grammar can hold takes
 * any object. node-llama-cpp's own converter is not used, because it makes every optional property required.
 */
export function callGrammar(tools: readonly ToolSpec[]): string {
  const rules: string[] = [];
  const rule = (alternatives: string[]): string =>
    `r${rules.push(`r${rules.length + 1} ::= ${alternatives.join(" | ")}`)}`;

  function ruleFor(schema: Json | undefined): string {
    const shape = asObject(schema) ?? {};
    const choices = choicesOf(shape);
    if (choices.length) return rule(choices.map(exactly));
    if (shape.anyOf) return rule(asArray(shape.anyOf).map(ruleFor));
    return rule(
      typesOf(shape).map((type) => (type === "object" ? objectOf(shape) : type === "array" ? arrayOf(shape) : type)),
    );
  }

  function arrayOf({ items }: JsonSchema): string {
    const item = ruleFor(items);
    return `"[" ws (${item} (comma ${item})*)? ws "]"`;
  }

  /** An optional key may come anywhere: in a fixed order, it would be out of reach once a later key is written. */
  function objectOf(shape: JsonSchema): string {
    const members = (areRequired: boolean) =>
      Object.entries(propertiesOf(shape))
        .filter(([key]) => requiredOf(shape).includes(key) === areRequired)
        .map(([key, property]) => member(key, ruleFor(property)));
    const [required, optional] = [members(true), members(false)];
    if (!optional.length) return `"{" ws ${required.join(" comma ")} ws "}"`;
    const [extra, most] = [rule(optional), `{0,${optional.length}}`];
    const extras = `(comma ${extra})${most}`;
    const body = required.length
      ? `(${extra} comma)${most} ${required.join(` ${extras} comma `)} ${extras}`
      : `(${extra} ${extras})?`;
    return `"{" ws ${body} ws "}"`;
  }

  const schemas = strictSchemas(tools, RULES);
  const call = rule(
    tools.map(({ name }, at) => {
      const values = schemas[at] ? ruleFor(schemas[at]) : "object";
      return `ws "{" ws ${member("name", exactly(name))} comma ${member("arguments", values)} ws "}" ws ${literal(CALL_CLOSE)}`;
    }),
  );
  return [`root ::= ${call}`, ...rules, JSON_RULES].join("\n");
}

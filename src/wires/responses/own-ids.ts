/**
 * This wire's server keeps responses and items, and clients refer to them by id. It has never seen what the gateway
 * wrote. So such things get ids with a mark, and a later request that holds the mark is put into terms that the server
 * knows. The mark is the only state, so any gateway can do that for any other.
 */

import { randomBytes } from "node:crypto";
import { asArray, asObject, asString, isObject, type Json, type JsonObject, without } from "../../base/json.js";
import { isCarrier } from "../../conversation/carrier.js";

const MARK = "_unloop";
const OWN_ID = /^[a-z]+_unloop[\da-f]{12}(?:_(.+))?$/;
/** With the rest of a call's id, this stays within the wire's 64 characters. */
const MAX_NAME_LENGTH = 40;

export const ownId = (prefix: string): string => `${prefix}${MARK}${randomBytes(6).toString("hex")}`;

export const ownCallId = (tool: string): string =>
  `${ownId("call")}_${tool.replace(/[^\w-]/g, "_").slice(0, MAX_NAME_LENGTH)}`;

const isOwn = (id: Json | undefined): boolean => OWN_ID.test(asString(id) ?? "");

export function restoreResponses(body: JsonObject, bytes: Buffer): JsonObject | undefined {
  if (!bytes.includes(MARK)) return undefined;
  const items = asArray(body.input).filter(isObject);
  if (!items.some(({ id, call_id }) => isOwn(id) || isOwn(call_id))) return undefined;
  const called = new Set(items.filter(({ type }) => type === "function_call").map(({ call_id }) => call_id));
  const isStray = ({ type, call_id }: JsonObject) =>
    type === "function_call_output" && isOwn(call_id) && !called.has(call_id);
  const input: JsonObject[] = [];
  let precedesOwn = false;
  for (const item of items.toReversed()) {
    const isReasoning = item.type === "reasoning" || (isReference(item) && asString(item.id)?.startsWith("rs_"));
    precedesOwn = isOwn(item.id) || (precedesOwn && Boolean(isReasoning));
    if (isStray(item)) input.push(resultAsMessage(item));
    else if (!precedesOwn) input.push(item);
    else if (standsAlone(item)) input.push(without(item, "id"));
  }
  return { ...body, input: input.reverse() };
}

const isReference = ({ type, role }: JsonObject): boolean => type === "item_reference" || (!type && !role);

/** A stored reasoning item is tied to the item that followed it, which the gateway replaced. */
const standsAlone = (item: JsonObject): boolean =>
  item.type === "reasoning"
    ? Boolean(item.encrypted_content || item.content) && !isCarrier(item.encrypted_content)
    : !isReference(item);

/** In the stored response the call is text, so its result is told as text too. */
function resultAsMessage({ call_id, output = "" }: JsonObject): JsonObject {
  const tool = OWN_ID.exec(asString(call_id) ?? "")?.[1] ?? "tool";
  const result = Array.isArray(output)
    ? output
    : [{ type: "input_text", text: asObject(output) ? JSON.stringify(output) : output }];
  return { role: "user", content: [{ type: "input_text", text: `Your ${tool} call was run. Its result:` }, ...result] };
}

import type { Json } from "../base/json.js";
import { asArray, asObject, asString, isObject, isTooDeep, parseJson } from "../base/json.js";
import type { AssistantMessage, Native, ReasoningPart, ReplyPart } from "./messages.js";

/**
 * A model's signed thinking must come back with its calls, also through a client of another wire. It travels as an
 * opaque string, in whatever field that wire has for such things. So the gateway keeps no state.
 */

export const CARRIER_MARK = "unloop:";

export const isCarrier = (value: Json | undefined): value is string =>
  asString(value)?.startsWith(CARRIER_MARK) ?? false;

/** Nothing for a reply with no call, or one whose client is shown all that must come back. */
export function carrierOf(parts: readonly ReplyPart[], isReasoningShown: boolean): string | undefined {
  const reasoning = parts.filter((part) => part.type === "reasoning");
  const calls = parts.flatMap((part) =>
    part.type === "call" ? [part.native?.data.extra_content ? part.native : null] : [],
  );
  const isPlain = ({ native }: ReasoningPart) => !native || (native.wire === "chat" && !native.data.reasoning_details);
  const isNeeded = calls.some(Boolean) || reasoning.some((part) => !isReasoningShown || !isPlain(part));
  if (!calls.length || !isNeeded) return undefined;
  return CARRIER_MARK + Buffer.from(JSON.stringify({ reasoning, calls })).toString("base64");
}

function nativeIn(value: Json | undefined): { native: Native } | undefined {
  const { wire, data } = asObject(value) ?? {};
  return typeof wire === "string" && isObject(data) ? { native: { wire, data } } : undefined;
}

/** An assistant turn as its model made it. */
export function withCarried(parts: AssistantMessage["parts"], carrier: Json | undefined): AssistantMessage["parts"] {
  if (!isCarrier(carrier)) return parts;
  const carried = asObject(parseJson(Buffer.from(carrier.slice(CARRIER_MARK.length), "base64").toString()));
  if (!carried || isTooDeep(carried)) return parts;
  const reasoning = asArray(carried.reasoning)
    .filter(isObject)
    .map(({ text, native }): ReasoningPart => ({ type: "reasoning", text: asString(text) ?? "", ...nativeIn(native) }));
  const natives = asArray(carried.calls).values();
  const rest = parts.filter(({ type }) => type !== "reasoning");
  return [
    ...reasoning,
    ...rest.map((part) => (part.type === "call" ? { ...part, ...nativeIn(natives.next().value) } : part)),
  ];
}

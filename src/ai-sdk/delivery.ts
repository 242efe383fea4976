import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../base/json.js";
import { type AssistantMessage, type CallPart, callsOf, textOf } from "../conversation/messages.js";
import { isAside, isClientCall, isSigned, partsOf, textIn } from "./content.js";
import type { SdkRequest } from "./exchange.js";
import { signedFor } from "./prompt.js";
import type { Relay } from "./relay.js";
import { inputOf, metadataOf } from "./reply.js";
import type { Content, Part, SdkCall, SdkModel } from "./spec.js";
import { hasStrictHistory } from "./traits.js";

export interface SdkTurn {
  exchange: SdkRequest;
  /** It answered the caller's own prompt, with no hidden turn after it. */
  isDirect: boolean;
}

export interface Delivery {
  /** What the caller is still to be sent. */
  parts: Part[];
  /** These are the last turn's own parts, untouched. */
  isIntact: boolean;
  /** Characters of text that the caller was shown, and that are no part of the good reply. */
  staleCharacters: number;
}

/** Works out how to complete what the caller has seen so that it amounts to the good reply. */
export function deliveryOf(
  reply: AssistantMessage,
  last: SdkTurn,
  turns: readonly SdkTurn[],
  relay: Relay,
  model: SdkModel,
): Delivery {
  const { content, isReread } = last.exchange;
  const held = isReread ? partsOf(content) : relay.held;

  const { text, staleCharacters } = textDue(reply, content, textIn(relay.shown), model);
  const keepsText = text === held.reduce((sum, part) => (part.type === "text-delta" ? sum + part.delta : sum), "");

  const made = turns.flatMap((turn) => turn.exchange.content.filter(isClientCall));
  const calls = callsOf(reply).map((call) => sdkCall(call, made, model.modelId));
  const heldCalls = held.filter(isClientCall);
  const keepsCalls = calls.length === heldCalls.length && calls.every((call, at) => call === heldCalls[at]);
  const callIds = new Set(content.filter(isClientCall).map((call) => call.toolCallId));

  const { keepsReasoning, borrowed } = reasoningDue(last, turns, relay);
  const kept = held.filter((part) => {
    if (part.type.startsWith("text-")) return keepsText;
    if (/^reasoning-(?:start|delta|end)$/.test(part.type)) return keepsReasoning;
    return keepsCalls || !(isClientCall(part) || (part.type.startsWith("tool-input-") && callIds.has(idOf(part))));
  });
  const added = [...(keepsText || !text ? [] : [{ type: "text" as const, text }]), ...(keepsCalls ? [] : calls)];
  const parts = [...partsOf(borrowed), ...kept, ...partsOf(added)];
  const isIntact = !isReread && kept.length === held.length && parts.length === held.length;
  return { parts, isIntact, staleCharacters };
}

const idOf = (part: Part): string => ("id" in part ? (part.id ?? "") : "");

/** Text cannot be taken back, so a reply that does not carry on from what was shown follows it as a new paragraph. */
function textDue(reply: AssistantMessage, content: readonly Content[], shown: string, model: SdkModel) {
  // The machine leaves out blank blocks. That is no reason to change a reply, unless they would be refused later.
  const filled = content.filter((item) => item.type !== "text" || item.text.trim());
  const said = textOf(reply.parts);
  const wanted = said === textIn(filled) && (said || !hasStrictHistory(model)) ? textIn(content) : said;
  if (wanted.startsWith(shown)) return { text: wanted.slice(shown.length), staleCharacters: 0 };
  const separator = wanted && "\n\n";
  return { text: separator + wanted, staleCharacters: shown.length + separator.length };
}

/** The call as the provider gave it, if that is what is to run, so that its bytes and its signature survive. */
function sdkCall(call: CallPart, made: readonly SdkCall[], modelId: string): SdkCall {
  const input = inputOf(call);
  const original = made.findLast(({ toolCallId }) => toolCallId === call.id);
  const isSame = original?.toolName === call.name && isDeepStrictEqual(parseJson(original.input.trim() || "{}"), input);
  if (isSame) return original;
  const providerMetadata = signedFor(modelId, metadataOf(call.native) ?? original?.providerMetadata);
  const fields = { toolCallId: call.id, toolName: call.name, input: JSON.stringify(input) };
  return { type: "tool-call", ...fields, ...(providerMetadata && { providerMetadata }) };
}

/**
 * Thinking that was signed over hidden turns would break the caller's next request, and so can a reply with no thinking
 * at all. So the caller gets the signed thinking of one direct turn, even a discarded one, and of no other.
 */
function reasoningDue(last: SdkTurn, turns: readonly SdkTurn[], relay: Relay) {
  const hasSigned = ({ exchange }: SdkTurn) => exchange.content.some(isSigned);
  const isServed = relay.shown.some(isSigned);
  const isShownTwice = last.exchange.isReread && relay.shown.some((item) => item.type === "reasoning");
  if (relay.isLive && isShownTwice) return { keepsReasoning: false, borrowed: [] };
  if (relay.isLive || (last.isDirect && !isServed)) return { keepsReasoning: true, borrowed: [] };
  const lender = isServed ? undefined : turns.find((turn) => turn.isDirect && hasSigned(turn));
  const lent = lender?.exchange.content.filter((item) => !isAside(item)) ?? [];
  const firstOther = lent.findIndex((item) => !isSigned(item));
  return { keepsReasoning: !hasSigned(last), borrowed: firstOther < 0 ? lent : lent.slice(0, firstOther) };
}

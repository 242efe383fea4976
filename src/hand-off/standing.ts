import { InputWatch } from "../agent/input-watch.js";
import { asString, parseJson } from "../base/json.js";
import type { Message, Reply, ReplyPart } from "../conversation/messages.js";
import { textOf } from "../conversation/messages.js";
import type { OfferedTool } from "../recovery/contract.js";
import type { Failure } from "../recovery/outcome.js";
import type { HandOffRules } from "./rules.js";
// Which replies somebody else's loop gets although they are no checked call and no whole answer.

/** The client's request, as far as it decides what stands. */
export interface Terms {
  rules: HandOffRules;
  tools: readonly OfferedTool[];
  messages: readonly Message[];
  /** The client's own output cap. */
  cap: number | undefined;
}

const hasText = ({ parts }: Reply): boolean => textOf(parts).trim() !== "";
const isWhole = ({ finish }: Reply): boolean => finish === "stop" || finish === "calls";
const hasCalls = ({ parts }: Reply): boolean => parts.some((part) => part.type === "call" || otherCallName(part));

const isCut = ({ finish, usage, passedCap }: Reply, { cap }: Terms): boolean =>
  finish === "length" || (cap !== undefined && usage?.outputTokens === cap && !passedCap);

const isSilent = (reply: Reply): boolean =>
  reply.finish === "stop" && !hasText(reply) && !hasCalls(reply) && !reply.hasOtherContent;

/** Asked of a reply that attempts no call. */
export const stands = (reply: Reply, terms: Terms): boolean =>
  reply.finish === "pause" ||
  (reply.hasOtherContent === true && isWhole(reply)) ||
  (terms.rules.cutTextStands === true && !terms.rules.requiresCall && isCut(reply, terms) && hasText(reply));

/** A model that says nothing once its tool has run, however it is asked, may simply have finished. */
export const endsQuietly = (replies: readonly Reply[], { messages, rules }: Terms): boolean =>
  !rules.requiresCall &&
  replies.every(isSilent) &&
  messages.findLast((message) => !(message.role === "user" && message.isNote))?.role === "tool";

/** The name of a call that the client runs but that is no function call, such as one of a free-form tool. */
function otherCallName(part: ReplyPart): string | undefined {
  const { call_id, name, type } = part.type === "opaque" ? part.native.data : {};
  return call_id ? (asString(name) ?? asString(type)?.replace(/_call$/, "")) : undefined;
}

/** For a reply that cannot be checked and goes to the client as it is: what the machine is shown in its place. */
export function standInFor(reply: Reply, { rules, tools }: Terms): Reply | undefined {
  const isOffered = (name: string) => tools.some((tool) => tool.name === name);
  const others = reply.parts.flatMap((part) => otherCallName(part) ?? []);
  const callsUnlisted =
    rules.hasUnlistedTools && reply.parts.some((part) => part.type === "call" && !isOffered(part.name));
  const isUnchecked = (rules.toollessStands && !tools.length) || (isWhole(reply) && (others.length || callsUnlisted));
  if (!isUnchecked || ["refusal", "window", "runaway"].includes(reply.finish)) return undefined;
  // Such a call still makes good one that was rejected.
  const name = others.find(isOffered);
  const parts: ReplyPart[] = name ? [{ type: "call", name, raw: "{}" }] : [];
  return { ...reply, parts, finish: "stop", hasOtherContent: true, passedCap: true };
}

/** Why a reply that was handed on must not pass for a success. */
export function shortfallOf(reply: Reply, terms: Terms, madeCalls: boolean): Failure | undefined {
  if (isCut(reply, terms) && !madeCalls)
    return { class: "cut_off", message: "the text of the reply ended at the output cap" };
  if (reply.finish === "unknown") return { class: "unclassified", message: "the reply ended for an unknown reason" };
  if (isSilent(reply) && !madeCalls) return { class: "empty_reply", message: "the reply was empty" };
  const isAnswer = !madeCalls && !hasCalls(reply) && reply.finish === "stop";
  if (isAnswer && terms.rules.owesCall)
    return {
      class: "abandoned_call",
      message: "the reply was text, and an earlier model's rejected call is still not made",
    };
  const said = textOf(reply.parts.filter((part) => !(part.type === "text" && part.isCommentary)));
  if (isAnswer && terms.rules.isStructured && parseJson(said) === undefined)
    return { class: "invalid_output", message: "the client asked for JSON, and the reply is none" };
  const dropped = !terms.rules.prunesHistory && new InputWatch().droppedFrom(terms.messages, reply);
  return dropped ? { class: dropped.class, message: dropped.message } : undefined;
}

import type { ReplyPart } from "../conversation/messages.js";
import type { AskedTurn, ThinkingRules } from "../hand-off/delivery.js";
import { isUnchanged, stillDue, wholeAnswer } from "../hand-off/delivery.js";
import type { ClientAnswer } from "../hand-off/hand-off.js";
import type { HandOffRules } from "../hand-off/rules.js";
import type { CallerStream } from "./caller-stream.js";
import { hasSignature, isClientCall, isSigned, partsOf, textIn } from "./content.js";
import { signedFor } from "./prompt.js";
import { isCarried, metadataOf, unboxed } from "./reply.js";
import type { SdkRequest } from "./sdk-request.js";
import type { Content, Part, SdkCall, SdkModel } from "./spec.js";
import { hasStrictHistory } from "./traits.js";
export interface SdkTurn extends AskedTurn {
  request: SdkRequest;
  /** Its parts went to the caller as they came. */
  isLive: boolean;
}

/** How the caller's stream ends. */
export interface SdkEnding {
  turn: SdkTurn;
  /** What the caller is still to be sent. */
  parts: Part[];
  /** These are the turn's own parts, untouched. */
  isIntact: boolean;
  /** Characters of text that the caller was shown, and that are no part of the answer. */
  staleCharacters: number;
}

const isSignedPart = (part: ReplyPart): boolean => part.type === "reasoning" && hasSignature(metadataOf(part.native));

/** OpenAI's thinking is tied to the item that follows it, so only what is signed over the history alone is lent. */
const THINKING: ThinkingRules = { detach: (part) => (isSignedPart(part) ? [] : [part]), lends: isSignedPart };

/** There is none for JSON that does not go on from what the caller was shown. */
export function endingFor(
  answer: ClientAnswer,
  turns: readonly SdkTurn[],
  { relay, shown }: CallerStream,
  rules: HandOffRules,
  model: SdkModel,
): SdkEnding | undefined {
  const turn = turns.find(({ result }) => result === answer.reply) as SdkTurn;
  const { content, isReread, generated } = turn.request;
  const ownsStream = turn.isLive && turn === turns.at(-1);
  const hasBlankText = content.some((item) => item.type === "text" && item.text && !item.text.trim());
  const isSound = !isReread && !(hasBlankText && hasStrictHistory(model) && !textIn(content).trim());
  const keepsThinking = turn.isDirect || !turns.some(({ request }) => request.content.some(isSigned));
  const held = generated || turn !== turns.at(-1) ? partsOf(content) : relay.held;
  if (isSound && keepsThinking && (ownsStream || !relay.hasSent) && isUnchanged(answer))
    return { turn, parts: held, isIntact: true, staleCharacters: 0 };

  const sent = {
    text: textIn(shown),
    ownParts: turn.isLive ? shown.filter(({ type }) => type === "reasoning" || isCarried(type)).length : 0,
    hasOtherThinking: !turn.isLive && shown.some(isSigned),
  };
  const due = stillDue(wholeAnswer(answer, turns, rules, THINKING), sent, rules);
  if (!due) return undefined;
  const made = turns.flatMap(({ request }) => request.content.filter(isClientCall));
  const rewritten = partsOf(due.parts.flatMap((part) => contentOf(part, made, model.modelId)));
  const others = held.filter(({ type }) => !/^(?:text|reasoning|tool-input)-/.test(type) && !isCarried(type));
  return { turn, parts: [...others, ...rewritten], isIntact: false, staleCharacters: due.staleCharacters };
}

/** `made` are the calls as the provider gave them, whose signatures must survive a repair. */
function contentOf(part: ReplyPart, made: readonly SdkCall[], modelId: string): Content[] {
  const providerMetadata = metadataOf(part.native);
  if (part.type === "opaque") return [part.native.data as Content];
  if (part.type !== "call")
    return [{ type: part.type, text: part.text, ...(providerMetadata && { providerMetadata }) }];
  const original = made.findLast(({ toolCallId }) => toolCallId === part.id);
  const signed = signedFor(modelId, providerMetadata ?? original?.providerMetadata);
  const fields = { toolCallId: part.id ?? "", toolName: part.name, input: unboxed(part.raw) };
  return [{ ...original, type: "tool-call", ...fields, ...(signed && { providerMetadata: signed }) }];
}

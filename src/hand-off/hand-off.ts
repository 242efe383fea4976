import { isDeepStrictEqual } from "node:util";
import { drive } from "../agent/driver.js";
import { resolveLimits } from "../agent/limits.js";
import type { RunInfo } from "../agent/recorder.js";
import type { Session } from "../agent/session.js";
import { withExactNumbers } from "../base/exact-numbers.js";
import type { Json } from "../base/json.js";
import { parseJson } from "../base/json.js";
import type {
  AssistantMessage,
  CallPart,
  ModelResult,
  RawCallPart,
  Reply,
  ReplyPart,
} from "../conversation/messages.js";
import { callsOf, promptIn, rawCallsIn, textOf } from "../conversation/messages.js";
import type { SendOptions } from "../providers/model.js";
import type { Contract, OfferedTool } from "../recovery/contract.js";
import type { Outcome } from "../recovery/outcome.js";
import { withError } from "../recovery/outcome.js";
import type { Policy } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import type { ModelRequest } from "../wires/codec.js";
import { earlierRounds } from "./earlier-rounds.js";
import type { HandOffRules } from "./rules.js";
import { markupFor } from "./rules.js";
import type { Terms } from "./standing.js";
import { endsQuietly, shortfallOf, standInFor, stands } from "./standing.js";
export interface HandOffOptions extends Pick<Session, "id" | "model" | "messages" | "signal" | "onEvent" | "standIns"> {
  tools: readonly OfferedTool[];
  rules: HandOffRules;
  policy: Policy;
  limits?: Limits;
}

/** What the client is to get. */
export interface ClientAnswer {
  /** The model's reply that it came of. */
  reply: Reply;
  parts: ReplyPart[];
  /** Its calls have passed their schemas. */
  areChecked: boolean;
}

export interface HandedOff {
  outcome: Outcome<Json>;
  /** Absent when there is nothing that the client could use. With one, the outcome may still be no success. */
  answer?: ClientAnswer;
}

/**
 * Gets one good reply for a loop that is somebody else's, which runs the tools and keeps the history. The model is sent
 * `messages` followed by the hidden turns.
 */
export const handOff = (options: HandOffOptions): Promise<HandedOff> => new HandOff(options).run();

/** What a journal must hold, besides the history, for the run to be replayed. */
export const replayable = ({
  model,
  tools,
  rules,
  policy,
  limits,
  messages,
}: HandOffOptions): NonNullable<RunInfo["request"]> => ({
  prompt: promptIn(messages),
  tools: tools.map(({ validate, ...spec }) => spec),
  handOff: rules,
  policy,
  limits,
  traits: model.traits,
});

class HandOff {
  private readonly terms: Terms;
  private readonly replies: Reply[] = [];
  /** The latest request's reply, if it got one. */
  private latest: { reply: Reply; isDirect: boolean; isUnchecked: boolean } | undefined;

  constructor(private readonly options: HandOffOptions) {
    const { rules, tools, messages, model } = options;
    this.terms = { rules, tools, messages, cap: model.traits.maxTokens };
  }

  async run(): Promise<HandedOff> {
    const outcome = await drive(this.session());
    if (outcome.status === "cancelled") return { outcome };
    const answer = this.answerIn(outcome);
    if (!answer) return this.quietEnding(outcome) ?? { outcome };
    const calls = answer.areChecked ? rawCallsIn(answer.parts).length : 0;
    if (calls > 1 && this.terms.rules.allowsOneCall)
      outcome.doubts = [
        ...outcome.doubts,
        { kind: "unrun_call", message: `the client asked for one call at most, and the reply had ${calls}` },
      ];
    const shortfall = outcome.status === "succeeded" && shortfallOf(answer.reply, this.terms, calls > 0);
    return { outcome: shortfall ? withError(outcome, shortfall, "partial") : outcome, answer };
  }

  private session(): Session {
    const { tools, rules, policy, limits, model, onEvent, ...rest } = this.options;
    const contract: Contract = {
      tools,
      markup: markupFor(rules),
      announcementsFail: !rules.announcementStands,
      stands: (reply) => stands(reply, this.terms),
    };
    return {
      ...rest,
      contract,
      model: { ...model, send: (request, options) => this.send(request, options) },
      onEvent: (event) =>
        onEvent?.(event.type === "reply" && this.latest?.isUnchecked ? { ...event, reply: this.latest.reply } : event),
      earlier: earlierRounds(rest.messages, contract, policy),
      setup: {
        policy,
        limits: resolveLimits(limits, model),
        // Input that was dropped is the client's to mend, so it is a shortfall and stops nothing.
        model: { ...model.traits, prunesHistory: true },
        toolNames: tools.map((tool) => tool.name),
        canWrite: tools.some((tool) => !tool.readOnly),
        expects: rules.requiresCall ? "call" : "text",
        checksAnswer: false,
        handsOff: true,
      },
    };
  }

  private async send(request: ModelRequest, options: SendOptions): Promise<ModelResult> {
    this.latest = undefined;
    const isDirect = request.messages.length === this.terms.messages.length;
    const reply = await this.options.model.send(request, options);
    if (reply.type === "fault" || options.signal.aborted) return reply;
    const standIn = request.choice === "auto" ? standInFor(reply, this.terms) : undefined;
    this.replies.push(reply);
    this.latest = { reply, isDirect, isUnchecked: standIn !== undefined };
    return standIn ?? reply;
  }

  private answerIn({ status, errors, messages }: Outcome): ClientAnswer | undefined {
    if (!this.latest) return undefined;
    const { reply, isDirect, isUnchecked } = this.latest;
    if (isUnchecked)
      return errors.at(-1)?.class === "abandoned_call" ? undefined : { reply, parts: reply.parts, areChecked: false };
    const last = messages.length > this.terms.messages.length ? messages.at(-1) : undefined;
    // Valid calls go out even if they leave a rejected one undone, which makes the outcome partial.
    if (last?.role === "assistant" && (status === "succeeded" || callsOf(last).length))
      return { reply, parts: spelledOut(last, this.replies), areChecked: true };
    const isStop = reply.finish === "refusal" || (reply.finish === "window" && isDirect);
    if (!isStop || !this.terms.rules.refusalStands) return undefined;
    return { reply, parts: reply.parts.filter(({ type }) => type !== "call"), areChecked: false };
  }

  private quietEnding(outcome: Outcome<Json>): HandedOff | undefined {
    const [reply] = this.replies;
    if (!reply || outcome.errors[0]?.class !== "empty_reply" || !endsQuietly(this.replies, this.terms))
      return undefined;
    return { outcome: { ...outcome, status: "partial" }, answer: { reply, parts: reply.parts, areChecked: false } };
  }
}

/**
 * The machine's message with its calls as text. A call that needed no repair keeps the text that the model wrote, since
 * parsing would lose the last digits of a long number.
 */
function spelledOut({ parts }: AssistantMessage, replies: readonly Reply[]): ReplyPart[] {
  const made = replies.map((reply) => rawCallsIn(reply.parts));
  const byId = new Map(made.flat().map(({ id, raw }) => [id, raw]));
  const inOrder = made.at(-1)?.values();
  const spell = ({ arguments: values, ...call }: CallPart): RawCallPart => {
    const written = [byId.get(call.id), inOrder?.next().value?.raw];
    return {
      ...call,
      raw:
        written.find((raw) => raw && isDeepStrictEqual(parseJson(raw), values)) ??
        withExactNumbers(JSON.stringify(values), () => written.find(Boolean) ?? textOf(replies.at(-1)?.parts ?? [])),
    };
  };
  return parts.map((part) => (part.type === "call" ? spell(part) : part));
}

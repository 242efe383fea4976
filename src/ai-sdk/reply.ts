import { asObject, isObject, type Json, type JsonObject, own, parseJson } from "../base/json.js";
import type { Call, Finish, ModelResult, Native, ReplyPart, TokenCounts } from "../conversation/messages.js";
import { finishNamed } from "../wires/chat/read-reply.js";
import { transient } from "../wires/errors/read-error.js";
import { uncountedReasoning } from "../wires/reasoning-tokens.js";
import { isAside, isClientCall } from "./content.js";
import type { CallOptions, Content, FinishReason, Metadata, SdkModel, SdkUsage } from "./spec.js";
import { hasStrictHistory } from "./traits.js";

export const WIRE = "ai-sdk";

/** Some tools that a provider defines take plain text. The machine knows only objects, so it gets the text boxed. */
const BOX = "unloop:input";
export const boxed = (input: unknown): JsonObject => (isObject(input) ? input : { [BOX]: (input ?? null) as Json });
export const inputOf = (call: Call): Json => own(call.arguments, BOX) ?? call.arguments;

export function unboxed(raw: string): string {
  const input = raw.includes(BOX) ? own(asObject(parseJson(raw)) ?? {}, BOX) : undefined;
  return input === undefined ? raw : JSON.stringify(input);
}

/** What this adapter stored with a part. Another wire's data means nothing to a provider package. */
export const nativeData = (native: Native | undefined): JsonObject | undefined =>
  native?.wire === WIRE ? native.data : undefined;

export const metadataOf = (native: Native | undefined): Metadata | undefined =>
  nativeData(native)?.providerMetadata as Metadata | undefined;

/** Content that a provider expects back in the history, besides text, reasoning and the client's calls. */
export const isCarried = (type: string): boolean => ["tool-call", "tool-result", "custom"].includes(type);

export interface SdkFinish {
  finishReason: FinishReason;
  usage: SdkUsage;
  providerMetadata?: Metadata;
}

/** A provider package's reply as the machine reads it. */
export function readReply(
  content: readonly Content[],
  ending: SdkFinish,
  params: CallOptions,
  model: SdkModel,
): ModelResult {
  const { unified, raw } = ending.finishReason;
  const usage = countsOf(ending.usage);
  const finish = finishOf(ending.finishReason, content.some(isClientCall));
  if (finish === "failed") {
    const message = raw ? `the server gave up on the reply: ${raw}` : "the response ended before the reply did";
    return { ...transient(message), usage };
  }
  // Anthropic leaves out the call that broke its schema and all after it, so what remains is not the whole reply.
  const usable = raw === "schema_enforcement_failed" ? [] : content;
  const saysSomething = usable.some((item) => item.type === "tool-call" || (item.type === "text" && item.text.trim()));
  const parts = usable.filter((item) => saysSomething || !isAside(item)).flatMap((item) => partOf(item, params, model));
  const hasOtherContent = usable.some(
    (item) => item.type === "file" || (item.type.startsWith("tool-") && !isClientCall(item)),
  );
  return {
    type: "reply",
    parts,
    finish,
    finishDetail: raw ?? unified,
    usage,
    ...(hasOtherContent && { hasOtherContent }),
  };
}

function partOf(item: Content, { tools }: CallOptions, model: SdkModel): ReplyPart[] {
  const native = (data: object): Native => ({ wire: WIRE, data: data as JsonObject });
  const { providerMetadata } = item;
  const kept = providerMetadata && { native: native({ providerMetadata }) };
  const isCommentary = Object.values(providerMetadata ?? {}).some((data) => data?.phase === "commentary");
  if (item.type === "text") return [{ type: "text", text: item.text, ...(isCommentary && { isCommentary }), ...kept }];
  if (item.type === "reasoning") return [{ type: "reasoning", text: item.text, native: native({}), ...kept }];
  if (!isClientCall(item)) return isCarried(item.type) ? [{ type: "opaque", native: native(item) }] : [];
  const isProviders = tools?.some((tool) => tool.type === "provider" && tool.name === item.toolName);
  const input = isProviders ? parseJson(item.input) : undefined;
  const raw = input === undefined ? (item.input.trim() ? item.input : "{}") : JSON.stringify(boxed(input));
  const id = hasStrictHistory(model) && /[^\w-]/.test(item.toolCallId) ? undefined : item.toolCallId;
  return [{ type: "call", id, name: item.toolName, raw, ...kept }];
}

const OWN_WORDS: Record<string, Finish> = {
  pause_turn: "pause",
  compaction: "pause",
  schema_enforcement_failed: "malformed",
};

const UNIFIED: Record<string, Finish | "failed"> = {
  stop: "stop",
  "tool-calls": "calls",
  length: "length",
  "content-filter": "refusal",
  error: "failed",
  interrupted: "failed",
};

/** The provider's own word decides where the SDK's is too coarse: a full window is a "length" to it. */
function finishOf({ unified, raw }: FinishReason, hasCalls: boolean): Finish | "failed" {
  if (raw === undefined) return own(UNIFIED, unified) ?? "failed";
  const named = own(OWN_WORDS, raw) ?? finishNamed(raw);
  if (named === "pause" || named === "malformed" || named === "window" || named === "runaway") return named;
  return own(UNIFIED, unified) ?? named ?? (hasCalls ? "calls" : "unknown");
}

function countsOf({ inputTokens, outputTokens, raw }: SdkUsage): TokenCounts | undefined {
  if (inputTokens.total === undefined && outputTokens.total === undefined) return undefined;
  const reported = asObject(raw) ?? {};
  const output = outputTokens.total ?? 0;
  // A package that passes the server's figure on has not added what that leaves out.
  const isPassedOn = output === (reported.completion_tokens ?? reported.output_tokens);
  return {
    inputTokens: inputTokens.total ?? 0,
    outputTokens: output + (isPassedOn ? uncountedReasoning(reported) : 0),
    cacheReadTokens: inputTokens.cacheRead ?? 0,
    cacheWriteTokens: inputTokens.cacheWrite ?? 0,
  };
}

export function usageOf(counts: TokenCounts | undefined, reasoning?: number): SdkUsage {
  const { inputTokens, outputTokens, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite } = counts ?? {};
  const noCache = inputTokens && inputTokens - (cacheRead ?? 0) - (cacheWrite ?? 0);
  return {
    inputTokens: { total: inputTokens, noCache, cacheRead, cacheWrite },
    outputTokens: { total: outputTokens, text: outputTokens && outputTokens - (reasoning ?? 0), reasoning },
  };
}

import type { LlamaGrammarEvaluationState, Token } from "node-llama-cpp";
import type { Finish, ModelResult } from "../../conversation/messages.js";
import type { ModelRequest } from "../../wires/codec.js";
import type { SendOptions } from "../model.js";
import { callStart, exactCall, isThinking, mayBecomeUntaggedCall, partsOf, untaggedCall } from "./decode.js";
import { callGrammar } from "./grammar.js";
import { CALL_OPEN, turnsOf } from "./prompt.js";
import type { Runtime } from "./runtime.js";
import { textOfTokens } from "./spelling.js";

export interface Sampling {
  temperature: number;
  seed?: number;
  strictTools: boolean;
}

interface Job extends SendOptions {
  runtime: Runtime;
  request: ModelRequest;
  sampling: Sampling;
}

/** A prompt is read in steps of this many tokens, between which a request can be cancelled. */
const PROMPT_STEP = 256;
const THINKING_TAGS = ["<think>", "</think>"];

export const generate = (job: Job): Promise<ModelResult> =>
  generateFrom(typeof job.request.choice === "object" ? CALL_OPEN : "", job);

async function generateFrom(opening: string, job: Job): Promise<ModelResult> {
  const { runtime, request } = job;
  const { choice } = request;
  const prompt = runtime.tokens.of(turnsOf(request), opening);
  const { contextSize } = runtime.sequence;
  // One short of the window, because the library makes room in a full one by dropping its start.
  const room = contextSize - prompt.length - 1;
  if (room < 1) {
    const message = `the prompt has ${prompt.length} tokens, and the window holds ${contextSize}`;
    return { type: "fault", kind: "overflow", message, fits: contextSize / prompt.length };
  }
  const cacheReadTokens = await readPrompt(prompt.slice(0, -1), job);
  const cap = Math.min(room, request.maxTokens ?? room);
  const written = await write(prompt, opening, cap, job);
  // Small models often forget the tag. Begun again behind it, the call is held by the grammar and ends the reply.
  if (written === "untagged") return generateFrom(CALL_OPEN, job);
  const { text, outputTokens, ended, withheld } = written;
  if (withheld) job.onDelta("text", withheld);
  const parts = partsOf(text, ended && request.tools.length > 0 && choice !== "none" && choice !== "omit");
  const whole: Finish = parts.some((part) => part.type === "call") ? "calls" : "stop";
  return {
    type: "reply",
    parts,
    finish: ended ? whole : cap === room ? "window" : "length",
    usage: { inputTokens: prompt.length, outputTokens, cacheReadTokens },
  };
}

/** Brings the context to these tokens, and says how many of them it already held. */
async function readPrompt(tokens: Token[], { runtime: { sequence }, signal }: Job): Promise<number> {
  await sequence.adaptStateToTokens(tokens, false);
  const held = sequence.nextTokenIndex;
  for (let at = held; at < tokens.length; at += PROMPT_STEP) {
    signal.throwIfAborted();
    await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(at, at + PROMPT_STEP));
  }
  return held;
}

async function write(prompt: Token[], opening: string, cap: number, job: Job) {
  const { runtime, request, sampling, signal, onDelta } = job;
  const { model } = runtime.sequence;
  const grammar = await grammarFor(job);
  let [text, callAt, isHeld] = [opening, opening ? 0 : -1, opening !== ""];
  let withheld = "";
  const [written, pending]: [Token[], Token[]] = [[], []];
  const stream = runtime.sequence.evaluate(prompt.slice(-1), {
    temperature: sampling.temperature,
    seed: sampling.seed ?? Math.floor(Math.random() * 2 ** 31),
    tokenBias: biasFor(job),
    grammarEvaluationState: () => (isHeld ? grammar : undefined),
  });
  for await (const token of stream) {
    signal.throwIfAborted();
    pending.push(token);
    const piece = textOfTokens(model, pending, written.slice(-4));
    const isAtCap = written.length + pending.length >= cap;
    // A character may be spread over several tokens.
    if (piece.endsWith("\ufffd") && !isAtCap) continue;
    written.push(...pending.splice(0));
    text += piece;
    if (callAt < 0 && piece.includes(">")) {
      callAt = callStart(text);
      // The grammar starts right after the tag, so it cannot take over from a token that reaches further.
      isHeld = callAt >= 0 && text.trimEnd().length === callAt + CALL_OPEN.length;
    }
    if (grammar && callAt < 0 && mayBecomeUntaggedCall(text)) {
      const name = untaggedCall(text);
      if (request.tools.some((tool) => tool.name === name)) return "untagged";
      withheld += piece;
    } else if (callAt < 0 && !/^<\/?think>$/.test(piece)) {
      onDelta(isThinking(text) ? "reasoning" : "text", withheld + piece);
      withheld = "";
    }
    // A small model that goes on to a second call makes up what the first was going to tell it.
    const hasCalled = callAt >= 0 && piece.includes(">") && exactCall(text.slice(callAt));
    if (hasCalled && !isAtCap) break;
    if (isAtCap) return { text, outputTokens: written.length, ended: false, withheld };
  }
  const outputTokens = written.length + pending.length;
  return { text: text + textOfTokens(model, pending, []), outputTokens, ended: true, withheld };
}

async function grammarFor({ runtime, request, sampling }: Job): Promise<LlamaGrammarEvaluationState | undefined> {
  const { choice, tools } = request;
  const forced = typeof choice === "object" ? tools.filter((tool) => tool.name === choice.tool) : [];
  const allowed = choice === "auto" && sampling.strictTools ? tools : forced;
  if (!allowed.length) return undefined;
  const { model } = runtime.sequence;
  const grammar = await model.llama.createGrammar({ grammar: callGrammar(allowed) });
  return new runtime.library.LlamaGrammarEvaluationState({ model, grammar });
}

/**
 * Tools that are off stay in the prompt, which keeps it cached, and the token that opens a call is barred instead. A
 * model whose thinking has been closed would sometimes close it again, or open it and think up to the cap.
 */
function biasFor({ runtime: { tokens, library, sequence }, request }: Job) {
  const tags = [...(request.choice === "none" ? [CALL_OPEN] : []), ...(tokens.closesThinking ? THINKING_TAGS : [])];
  const barred = tags.map((tag) => tokens.ofMarkup(tag)).filter(({ length }) => length === 1);
  return barred.length ? new library.TokenBias(sequence.model.tokenizer).set(barred.flat(), "never") : undefined;
}

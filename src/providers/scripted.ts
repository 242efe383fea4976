import type { JsonObject } from "../base/json.js";
import type { Finish, ModelResult, ProviderFault, ReplyPart, TokenCounts } from "../conversation/messages.js";
import type { ModelTraits } from "../recovery/state.js";
import type { ModelRequest } from "../wires/codec.js";
import type { Model, SendOptions } from "./model.js";

export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  /** A string for `arguments` is sent as it is, so it can be broken JSON. */
  calls?: { name: string; arguments?: JsonObject | string; id?: string }[];
  finish?: Finish;
  usage?: TokenCounts;
}

export type ScriptStep =
  string | ScriptedReply | { fault: Pick<ProviderFault, "kind" | "message"> & Partial<ProviderFault> };

/** Replies in order, or a function of each request and its number from 1. */
export type Script =
  readonly ScriptStep[] | ((request: ModelRequest, count: number) => ScriptStep | Promise<ScriptStep>);

export interface ScriptedModel extends Model {
  /** Every request so far. */
  requests: ModelRequest[];
}

/** A model that follows a script, for tests that need no key. */
export function scriptedModel(script: Script, traits: ModelTraits = {}): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    provider: "scripted",
    id: "scripted",
    traits: { maxTokens: 8192, ...traits },
    requests,
    async send(live, options) {
      const request = { ...live, messages: [...live.messages] };
      const count = requests.push(request);
      const step = typeof script === "function" ? await script(request, count) : script[count - 1];
      const ended: ScriptStep = { fault: { kind: "fatal", message: `the script has no reply for request ${count}` } };
      return streamed(resultOf(step ?? ended), options);
    },
  };
}

export function resultOf(step: ScriptStep): ModelResult {
  if (typeof step === "string") return resultOf({ text: step });
  if ("fault" in step) return { ...step.fault, type: "fault" };
  const { text, reasoning, calls = [], finish = calls.length ? "calls" : "stop", usage } = step;
  const parts: ReplyPart[] = [];
  if (reasoning) parts.push({ type: "reasoning", text: reasoning });
  if (text) parts.push({ type: "text", text });
  for (const { id, name, arguments: values = {} } of calls) {
    parts.push({ type: "call", id, name, raw: typeof values === "string" ? values : JSON.stringify(values) });
  }
  return { type: "reply", parts, finish, usage };
}

/** Tells the listener of a reply's text, as a stream would have. */
export function streamed(result: ModelResult, { onDelta }: SendOptions): ModelResult {
  for (const part of result.type === "reply" ? result.parts : []) {
    if ((part.type === "text" || part.type === "reasoning") && part.text) onDelta(part.type, part.text);
  }
  return result;
}

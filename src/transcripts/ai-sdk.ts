/**
 * The AI SDK's `ModelMessage` and `UIMessage`. `readMessage` makes placeholders of their calls and results, and memory
 * folders hold digests of those. So they stay, hidden, and each comes after what is added in its place.
 */

import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "../base/json.js";
import { callOf, injected, openingTurn, resultOf } from "./agent-parts.js";
import type { Utterance } from "./entries.js";
import { added, field, readMessage, tag } from "./messages.js";

const NOT_WORDS = /^(?:step-start|source(?:-url|-document)?|data-.+|tool-approval-\w+)$/;

interface Use {
  call: Utterance[];
  result: Utterance[];
}

const placeholder = ({ role, text, isAdded }: Utterance): Utterance => injected({ role, text, isAdded });

/** `parts` are what `readMessage` made of the message. They come back as they are if it is not the AI SDK's. */
export function withSdkTools(message: JsonObject, parts: Utterance[]): Utterance[] {
  const [role = "", content] = [tag(message, "role"), field(message, "content") ?? field(message, "parts")];
  if (!Array.isArray(content)) return withInvocations(message, parts);
  const uses = content.map((block) => useIn(asObject(block)));
  if (!uses.some(Boolean)) return parts;
  if (role === "tool") return [...added(uses.flatMap((use) => use?.result ?? [])), ...parts.map(placeholder)];
  const read: Utterance[] = [];
  // The results of a step wait for the last of its calls.
  const [results, placeholders]: [Utterance[], Utterance[]] = [[], []];
  let [taken, isStepOver] = [0, false];
  const endStep = () => {
    isStepOver ||= results.length > 0;
    for (const part of [...added(results.splice(0)), ...placeholders.splice(0)]) read.push(part);
  };
  const show = (shown: Utterance[]) => {
    read.push(...(isStepOver ? openingTurn(shown) : shown));
    isStepOver &&= !shown.length;
  };
  for (const [at, block] of content.entries()) {
    const count = readMessage({ role, content: [block] })?.length ?? 0;
    const [own, use] = [parts.slice(taken, taken + count), uses[at]];
    taken += count;
    if ((!use && count) || tag(asObject(block), "type") === "step-start") endStep();
    show(use ? added(use.call) : own);
    results.push(...(use?.result ?? []));
    if (use) placeholders.push(...own.map(placeholder));
  }
  endStep();
  return [...read, ...parts.slice(taken)];
}

/** Before version 5, a UI message had its text in `content`, and its calls beside it. */
function withInvocations(message: JsonObject, parts: Utterance[]): Utterance[] {
  const listed = asArray(field(message, "toolInvocations")).map((toolInvocation) => ({ toolInvocation }));
  const uses = (listed.length ? listed : asArray(field(message, "parts")))
    .flatMap((block) => field(asObject(block), "toolInvocation") ?? [])
    .filter(isObject)
    .map(invoked);
  if (!uses.length) return parts;
  return [...added(uses.flatMap(({ call, result }) => [...openingTurn(call), ...result])), ...openingTurn(parts)];
}

function invoked(invocation: JsonObject): Use {
  const [id, name, content] = ["toolCallId", "toolName", "result"].map((key) => field(invocation, key));
  const result = content === undefined ? [] : resultOf({ id, name, content: asText(content) });
  return { call: callOf(id, name, field(invocation, "args")), result };
}

const asText = (value: Json | undefined): string => asString(value) ?? JSON.stringify(value ?? "");

function useIn(block: JsonObject | undefined): Use | undefined {
  const type = tag(block, "type") ?? "";
  if (NOT_WORDS.test(type)) return { call: [], result: [] };
  if (!block || !/^(?:tool-|dynamic-tool$)/.test(type)) return undefined;
  const invocation = asObject(field(block, "toolInvocation"));
  if (invocation) return invoked(invocation);
  const [id, state] = [field(block, "toolCallId"), tag(block, "state")];
  const name = field(block, "toolName") ?? (state && asString(field(block, "type"))?.trim().slice("tool-".length));
  if (!name) return undefined;
  if (type === "tool-result" && !state) return { call: [], result: resultOf({ id, name, ...outputOf(block) }) };
  const call = callOf(id, name, field(block, "input") ?? field(block, "rawInput") ?? field(block, "args"));
  const outcome = outcomeOf(block, state);
  return { call, result: outcome ? resultOf({ id, name, ...outcome }) : [] };
}

function outcomeOf(part: JsonObject, state: string | undefined) {
  if (state === "output-available") return { content: asText(field(part, "output")) };
  if (state === "output-error") return { content: field(part, "errorText"), isError: true };
  return state === "output-denied" ? denied(asObject(field(part, "approval"))) : undefined;
}

function outputOf(part: JsonObject) {
  const output = asObject(field(part, "output"));
  const [type, value] = [tag(output, "type") ?? "", field(output, "value")];
  if (type === "execution-denied") return denied(output);
  const content = type === "content" ? value : asText(value ?? field(part, "output") ?? field(part, "result"));
  return { content, isError: type.startsWith("error-") || field(part, "isError") === true };
}

const denied = (decision: JsonObject | undefined) =>
  ({ content: field(decision, "reason") ?? "The call was denied.", refusedBy: "person" }) as const;

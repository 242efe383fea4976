import { isObject, parseJson } from "../../base/json.js";
import type { RawCallPart, ReplyPart } from "../../conversation/messages.js";
import { CALL_CLOSE, CALL_OPEN } from "./prompt.js";

const THINKING = /^\s*<think>([\s\S]*?)(?:<\/think>|$)/;

/**
 * The parts of a model's raw text. Only a call in exactly the form that it was taught becomes a structured one. Anything
 * else stays text, for the dialect readers to mend or refuse under the run's policy, and on the record.
 */
export function partsOf(raw: string, takesCalls: boolean): ReplyPart[] {
  const [thinking = "", reasoning = ""] = THINKING.exec(raw) ?? [];
  const body = raw.slice(thinking.length).trim();
  const start = takesCalls ? callStart(body) : -1;
  const call = start < 0 ? undefined : exactCall(body.slice(start));
  const text = call ? body.slice(0, start).trimEnd() : body;
  return [
    ...(reasoning.trim() ? [{ type: "reasoning" as const, text: reasoning.trim() }] : []),
    ...(text ? [{ type: "text" as const, text }] : []),
    ...(call ? [call] : []),
  ];
}

/** Where the first call opens, or -1. A tag in the middle of a line, in a code fence or in reasoning is only quoted. */
export function callStart(text: string): number {
  const start = text.indexOf(CALL_OPEN, THINKING.exec(text)?.[0].length);
  if (start < 0) return -1;
  const before = text.slice(0, start);
  const startsLine = !before.slice(before.lastIndexOf("\n") + 1).trim();
  return startsLine && before.split("```").length % 2 ? start : -1;
}

/** Whether text that streams is reasoning, given all that has come so far. */
export const isThinking = (text: string): boolean => /^\s*<think>/.test(text) && !text.includes("</think>");

const UNTAGGED_CALL = /^\s*\{\s*["']name["']\s*:\s*["']([^"']+)["']\s*,\s*["'](?:arguments|parameters)["']/;
/** Room for the longest name that a provider allows, and the keys around it. */
const UNTAGGED_START_LENGTH = 100;

/** The tool's name, when a reply starts as a call without its tag. */
export const untaggedCall = (text: string): string | undefined => UNTAGGED_CALL.exec(text)?.[1];

export const mayBecomeUntaggedCall = (text: string): boolean =>
  text.length < UNTAGGED_START_LENGTH && /^\s*\{/.test(text);

const EXACT_CALL = /^<tool_call>\s*\{\s*"name"\s*:\s*"([^"\\]+)"\s*,\s*"arguments"\s*:([\s\S]*)$/;

/** The call that this text is, from its first character to its last. */
export function exactCall(text: string): RawCallPart | undefined {
  const whole = text.trimEnd();
  const [, name, rest = ""] =
    (whole.endsWith(CALL_CLOSE) && EXACT_CALL.exec(whole.slice(0, -CALL_CLOSE.length).trimEnd())) || [];
  // The arguments are passed on as they were written, so that no digit of a long number is lost here.
  const raw = rest.slice(0, -1).trim();
  return name && rest.endsWith("}") && isObject(parseJson(raw)) ? { type: "call", name, raw } : undefined;
}

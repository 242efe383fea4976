import { type AssistantMessage, type Reply, textOf } from "../conversation/messages.js";
import type { Contract } from "./contract.js";
import type { Finding, State, Verdict } from "./state.js";

/** A reply to be diagnosed, with all that it is judged by. */
export interface Case {
  reply: Reply;
  state: State;
  contract: Contract;
  /** The call ids that the history already holds. */
  takenIds: ReadonlySet<string>;
}

export const failure = (finding: Finding, message?: AssistantMessage): Verdict => ({
  kind: "failure",
  finding,
  message,
});

/**
 * The reply as a history can hold it, with `text` for its text and without its calls. Providers refuse blank text, and
 * a message with nothing but reasoning unless calls are to follow.
 */
export function forHistory(
  reply: Reply,
  text = textOf(reply.parts),
  callsFollow = false,
): AssistantMessage | undefined {
  const others = reply.parts.filter((part) => part.type !== "call");
  const rewritten =
    text === textOf(others)
      ? others
      : [...others.filter((part) => part.type !== "text"), { type: "text" as const, text }];
  const parts = rewritten.filter((part) => part.type !== "text" || part.text.trim());
  return callsFollow || parts.some((part) => part.type !== "reasoning") ? { role: "assistant", parts } : undefined;
}

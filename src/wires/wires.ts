import { CHAT } from "./chat/wire.js";
import { MESSAGES } from "./messages/wire.js";
import { RESPONSES } from "./responses/wire.js";
import type { Wire, WireName } from "./wire.js";

export const WIRES: Record<WireName, Wire> = { chat: CHAT, messages: MESSAGES, responses: RESPONSES };

/** The wire that a path asks a model on. Only its end counts, since providers put their own prefixes in front. */
export function wireAt(path: string): Wire | undefined {
  if (/\/chat\/completions\/?$/.test(path)) return CHAT;
  if (/(?:^|\/v1)\/messages\/?$/.test(path)) return MESSAGES;
  return /\/responses\/?$/.test(path) ? RESPONSES : undefined;
}

/** The wire whose request a path counts the tokens of. */
export function wireCountedAt(path: string): Wire | undefined {
  if (/\/messages\/count_tokens\/?$/.test(path)) return MESSAGES;
  return /\/responses\/input_tokens\/?$/.test(path) ? RESPONSES : undefined;
}

/** The wire whose errors a client on any other path can read. */
export const wireForErrors = (sendsAnthropicVersion: boolean): Wire => (sendsAnthropicVersion ? MESSAGES : CHAT);

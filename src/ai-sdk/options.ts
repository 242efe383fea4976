import type { RunEvent } from "../agent/events.js";
import type { Recorder } from "../agent/recorder.js";
import { UsageError } from "../base/errors.js";
import type { Outcome } from "../recovery/outcome.js";
import { type Policy, type PolicyOverrides, resolvePolicy } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import type { AiSdkTraits } from "./traits.js";

export interface MiddlewareOptions {
  policy?: PolicyOverrides;
  /** For one model call, with its hidden turns. */
  limits?: Limits;
  /** Tools whose results may stay the same while they wait for something, so that they are never taken for a loop. */
  pollingTools?: readonly string[];
  /** Streams nothing until the reply is known to be good, so that no text of a discarded reply is ever seen. */
  holdText?: boolean;
  /** False when a reply that only announces its next step may stand as an answer, as it may in a chat. */
  announcementsFail?: boolean;
  /** The output cap is the call's own `maxOutputTokens`. */
  traits?: Omit<AiSdkTraits, "maxTokens">;
  onEvent?(event: RunEvent): void;
  /** Called once for each model call, however it ended. */
  onOutcome?(outcome: Outcome): void;
  journal?: Recorder;
  /** How the calls appear in the journal. */
  label?: string;
}

export type MiddlewareSettings = Omit<MiddlewareOptions, "policy"> & { policy: Policy };

const NAMES = Object.keys({
  policy: true,
  limits: true,
  pollingTools: true,
  holdText: true,
  announcementsFail: true,
  traits: true,
  onEvent: true,
  onOutcome: true,
  journal: true,
  label: true,
} satisfies Record<keyof MiddlewareOptions, true>);

export function settingsFrom(options: MiddlewareOptions): MiddlewareSettings {
  const refuse = (problem: string) => new UsageError("invalid_option", `unloopMiddleware ${problem}`);
  const unknown = Object.keys(options).find((name) => !NAMES.includes(name));
  if (unknown) throw refuse(`has no option "${unknown}". Options: ${NAMES.join(", ")}`);
  const { pollingTools = [], journal } = options;
  if (!Array.isArray(pollingTools)) throw refuse("needs a list of tool names as pollingTools");
  if (journal && typeof journal.begin !== "function") throw refuse("needs an open journal: await openJournal()");
  return { ...options, policy: resolvePolicy(options.policy) };
}

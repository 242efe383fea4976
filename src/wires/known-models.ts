import type { ModelTraits } from "../recovery/state.js";

/** What the price list does not say of a model: its output limit, and whether a call can be forced. Later rows win. */
const KNOWN: [RegExp, ModelTraits][] = [
  [/^claude-(?:opus|sonnet|haiku)-4-5\b/, { maxTokens: 32_000, maxTokensCeiling: 64_000 }],
  [/^claude-\w+-(?:4-[6-9]|5)\b/, { maxTokens: 32_000, maxTokensCeiling: 128_000 }],
  // Newer Claude models answer a forced call with a 400.
  [/^claude-(?:\w+-4\b|haiku-5-5\b|(?:sonnet|opus|fable)-5(?:-\d{8})?$)/, { forcedCalls: true }],
  [/^gpt-(?:5|6)\b/, { maxTokens: 32_000, maxTokensCeiling: 128_000 }],
];

export function knownTraits(id: string): ModelTraits {
  return Object.assign({}, ...KNOWN.filter(([pattern]) => pattern.test(id)).map(([, traits]) => traits));
}

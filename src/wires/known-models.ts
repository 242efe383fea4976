import type { ModelTraits } from "../recovery/state.js";

/** What the price list does not say of a model: its output limit, and whether a call can be forced. Later rows win. */
const KNOWN: [RegExp, ModelTraits][] = [
  [/^claude-(?:opus|sonnet|haiku)-4-5\b/, { maxTokens: 32_000, maxTokensCeiling: 64_000 }],
  [/^claude-\w+-(?:4-[6-9]|5)\b/, { maxTokens: 32_000, maxTokensCeiling: 128_000 }],
  // Newer Claude models answer a forced call with a 400.
  [/^claude-(?:\w+-4\b|haiku-5-5\b|(?:sonnet|opus|fable)-5(?:-\d{8})?$)/, { forcedCalls: true }],
  [/^gpt-(?:5|6)\b/, { maxTokens: 32_000, maxTokensCeiling: 128_000 }],
];

const MAKERS_MODEL = /^(?:ft:)?(?:claude-|gpt-\d|o\d)/;
const BEFORE_STRUCTURED_OUTPUT =
  /^(?:ft:)?(?:claude-(?:[23]|\w+-4(?:-[01])?(?:-\d{8})?$)|gpt-(?:3|4(?:-|$)|4o-2024-05)|o1-(?:mini|preview))/;

/**
 * Whether Messages and Responses ask for structured output unless they are told. A model that is not Anthropic's or
 * OpenAI's may be on a server whose grammar for the answer also rules out calls, so it is asked only when it has no tools.
 */
export const takesStructuredOutput = (id: string, hasTools: boolean): boolean =>
  MAKERS_MODEL.test(id) ? !BEFORE_STRUCTURED_OUTPUT.test(id) : !hasTools;

export function knownTraits(id: string): ModelTraits {
  return Object.assign({}, ...KNOWN.filter(([pattern]) => pattern.test(id)).map(([, traits]) => traits));
}

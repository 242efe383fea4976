import type { ModelTraits } from "../recovery/state.js";
import type { ModelOptions } from "./model.js";

/** A cap is always sent, because output at the cap is the only sign of a cut that some servers give. */
const DEFAULT_MAX_TOKENS = 8192;

export function traitsFor(defaults: ModelTraits, options: ModelOptions): ModelTraits {
  const contextWindow = options.contextWindow ?? defaults.contextWindow;
  const maxTokensCeiling = options.maxTokensCeiling ?? defaults.maxTokensCeiling;
  const fitting = Math.min(maxTokensCeiling ?? Infinity, Math.floor((contextWindow ?? Infinity) / 4));
  return {
    ...defaults,
    maxTokens: options.maxTokens ?? Math.min(defaults.maxTokens ?? DEFAULT_MAX_TOKENS, fitting),
    maxTokensCeiling,
    contextWindow,
    price: options.price ?? defaults.price,
    forcedCalls: options.forcedCalls ?? defaults.forcedCalls,
    strictTools: options.strictTools ?? defaults.strictTools,
  };
}

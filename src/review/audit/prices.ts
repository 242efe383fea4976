import { listedTraits } from "../../providers/price-list.js";
import { NO_USAGE, type Usage } from "../../recovery/outcome.js";
import { addTokens, type Price } from "../../recovery/spending.js";
import type { LoggedTurn } from "../../transcripts/stretches.js";

const prices = new Map<string, Price | undefined>();

/** A log does not say who served its model, so this is its maker's price. */
function priceOf(model: string): Price | undefined {
  if (!prices.has(model))
    prices.set(model, listedTraits(model, { providerId: model.startsWith("claude") ? "anthropic" : "openai" }).price);
  return prices.get(model);
}

/** What one reply used. */
export function usageOf({ model, usage }: LoggedTurn): Usage {
  return addTokens({ ...NO_USAGE, turns: 1, requests: 1 }, usage ?? NO_USAGE, model ? priceOf(model) : undefined);
}

import { UsageError } from "../base/errors.js";
import type { Model } from "../providers/model.js";
import type { Limits } from "../recovery/spending.js";

const DEFAULT_TURNS = 250;
const NAMES = ["turns", "tokens", "cost", "time"];

/** Checks the caller's limits and adds the turn limit that every run has. */
export function resolveLimits(limits: Limits | undefined, ...models: Model[]): Limits {
  for (const [name, value] of Object.entries(limits ?? {})) {
    if (!NAMES.includes(name))
      throw new UsageError("invalid_limit", `unknown limit "${name}". Limits: ${NAMES.join(", ")}`);
    if (value !== undefined && !(typeof value === "number" && value > 0)) {
      throw new UsageError("invalid_limit", `the ${name} limit must be a number above 0`);
    }
  }
  if (limits?.cost !== undefined) requirePrices(models);
  return { ...limits, turns: limits?.turns ?? DEFAULT_TURNS };
}

export function requirePrices(models: readonly Model[]): void {
  const unpriced = models.find(({ traits }) => !traits.price);
  if (!unpriced) return;
  const message = `a cost limit needs a price, and none is known for ${unpriced.id}: give the model a price (\`price\` in its options, or in unloop.yaml)`;
  throw new UsageError("unknown_price", message);
}

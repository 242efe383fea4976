import { UsageError } from "../base/errors.js";
import type { Model } from "../providers/model.js";
import type { Limits } from "../recovery/spending.js";

const DEFAULT_TURNS = 250;
const NAMES = ["turns", "tokens", "cost", "time"];

/** Checks the caller's limits and adds the turn limit that every run has. */
export function resolveLimits(limits: Limits | undefined, model: Model): Limits {
  for (const [name, value] of Object.entries(limits ?? {})) {
    if (!NAMES.includes(name))
      throw new UsageError("invalid_limit", `unknown limit "${name}". Limits: ${NAMES.join(", ")}`);
    if (value !== undefined && !(typeof value === "number" && value > 0)) {
      throw new UsageError("invalid_limit", `the ${name} limit must be a number above 0`);
    }
  }
  if (limits?.cost !== undefined && !model.traits.price) {
    throw new UsageError(
      "unknown_price",
      `a cost limit needs a price, and none is known for ${model.id}: give the model a price`,
    );
  }
  return { ...limits, turns: limits?.turns ?? DEFAULT_TURNS };
}

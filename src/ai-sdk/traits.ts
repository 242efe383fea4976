import type { ModelOptions } from "../providers/model.js";
import { listedTraits } from "../providers/price-list.js";
import type { ModelTraits } from "../recovery/state.js";
import { knownTraits } from "../wires/known-models.js";

/** What the AI SDK does not say of a model. */
export interface AiSdkTraits
  extends Pick<ModelOptions, "maxTokens" | "maxTokensCeiling" | "contextWindow" | "price" | "forcedCalls" | "stallMs">,
    Pick<ModelTraits, "ignoresToolChoice"> {}

/** Bedrock's Converse API cannot turn tools off, and without them its package drops every call and result. */
export const isConverse = (model: { provider: string }): boolean => model.provider === "amazon-bedrock";

/** The model interface of AI SDK 7, which tags a file's data and has a setting for the effort. */
export const isV4 = (model: { specificationVersion: string }): boolean => model.specificationVersion === "v4";

/** These APIs refuse a history with blank text in it, or with a call id of other than letters, digits, _ and -. */
export const hasStrictHistory = (model: { provider: string }): boolean => /anthropic|bedrock/.test(model.provider);

export function defaultTraits(model: { provider: string; modelId: string }, given: AiSdkTraits): ModelTraits {
  // Where Claude refuses a forced call, its package sends that tool alone, which breaks signed thinking and the cache.
  const forcedCalls = !/anthropic|claude/i.test(`${model.provider} ${model.modelId}`);
  const ignoresToolChoice = given.ignoresToolChoice ?? isConverse(model);
  return { ...knownTraits(model.modelId), ...listingOf(model), forcedCalls, ignoresToolChoice };
}

/** Through a proxy or a router that the list does not know, Claude and GPT are taken to cost what their makers ask. */
function listingOf({ provider, modelId }: { provider: string; modelId: string }) {
  const listed = listedTraits(modelId, { providerId: provider.split(".")[0] ?? provider });
  const id = /^(?:(?:anthropic|openai)\/)?((?:claude-|gpt-\d).*)/.exec(modelId)?.[1];
  if (listed.price || !id) return listed;
  return listedTraits(id, { providerId: id.startsWith("claude") ? "anthropic" : "openai" });
}

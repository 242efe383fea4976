import { clip } from "../base/clip.js";
import { asString, type JsonObject } from "../base/json.js";
import type { OfferedTool } from "./contract.js";

const MAX_REASON_LENGTH = 2000;

/** A task's honest way to stop. Any call of it is valid, because a model is never argued out of stopping. */
export const GIVE_UP: OfferedTool = {
  name: "give_up",
  description: "Last resort, after a tool has failed or a needed fact proved missing: stop with no answer.",
  schema: { type: "object", properties: { reason: { type: "string" } }, required: ["reason"] },
  readOnly: true,
  validate: () => [],
};

export function reasonIn(values: JsonObject): string {
  const written = [values.reason, ...Object.values(values)].find((value) => asString(value)?.trim());
  return clip(asString(written)?.trim() ?? "the model gave no reason", MAX_REASON_LENGTH);
}

import { asArray, asObject, asString } from "../base/json.js";
import { storableUrl } from "../jobs/model-choice.js";
import type { JobHandler } from "../queue/job.js";
import type { Config } from "./config.js";
import { keyVariableOf } from "./model-key.js";
import { foreignStoreFile, type StoreFlags } from "./store.js";
import { isGuardedVariable } from "./untrusted-file.js";

/** Whoever chooses the store can write its jobs, so these may do no more with a key than the file that chose it. */
export function guardingKeys(
  handler: JobHandler,
  flags: StoreFlags & { baseUrl?: string },
  config: Config,
): JobHandler {
  const file = foreignStoreFile(flags, config);
  if (!file) return handler;
  const ownUrl = flags.baseUrl && storableUrl(flags.baseUrl);
  return async (context) => {
    const { model, reviewer, workplace, extras } = asObject({ ...context.payload }) ?? {};
    const refuse = (action: string) => file.refusal(`have a job from its store ${action}`);
    for (const choice of [model, reviewer].flatMap((main) => [main, ...asArray(asObject(main)?.fallbacks)])) {
      const { model: name, baseUrl, keyEnv, withoutKey } = asObject(choice) ?? {};
      if (keyEnv !== undefined) throw refuse(`send ${String(keyEnv)} to a server`);
      const key = keyVariableOf({ model: String(name), withoutKey: Boolean(withoutKey) });
      if (key && process.env[key]?.trim() && baseUrl !== undefined && baseUrl !== ownUrl)
        throw refuse(`send ${key} to ${asString(baseUrl)}`);
    }
    const passEnv = asObject(workplace)?.passEnv;
    const passed = String(passEnv).match(/\w+/g)?.find(isGuardedVariable);
    if (passed) throw refuse(`give ${passed} to commands`);
    const mcp = asObject(asObject(extras)?.mcp);
    if (mcp && !mcp.untrusted) throw refuse("give any variable to an MCP server");
    return handler(context);
  };
}

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../base/errors.js";
import { codingPolicy } from "../coding/policy.js";
import { countSetting, durationSetting, limitsSetting } from "../jobs/settings.js";
import { readSettings } from "../jobs/settings-file.js";
import { extractionPolicy } from "../memory/extraction/policy.js";
import { type PolicyOverrides, resolvePolicy } from "../recovery/policy.js";
import { WIRE_NAMES } from "../wires/wire.js";
import { configPath } from "./config-path.js";
import { mcpServersSetting } from "./mcp-setting.js";
import { fallbacksSetting, MODEL_SETTINGS, serverSetting, variableSetting } from "./model-setting.js";
import { say } from "./output.js";
import { UntrustedFile } from "./untrusted-file.js";

export const MAX_PARALLEL = 512;

const wire = z.enum(WIRE_NAMES);
const ROUTE = z
  .strictObject({
    upstream: z.string(),
    wire,
    server: serverSetting,
    model: z.string().min(1),
    keyEnv: variableSetting,
    passKey: z.boolean(),
    fallbacks: z.array(z.string()),
  })
  .partial();
const CONFIG = z
  .strictObject({
    // The models
    ...MODEL_SETTINGS.shape,
    fallbacks: fallbacksSetting,

    // Every run
    limits: limitsSetting,
    policy: z.record(z.string(), z.record(z.string(), z.unknown())).transform((rows) => rows as PolicyOverrides),

    // Coding
    verify: z.string(),
    verifyTimeout: durationSetting,
    protect: z.array(z.string()),
    requireProof: z.boolean(),
    review: z.boolean(),
    passEnv: z.array(z.string()),

    // Jobs
    store: z.string(),
    setup: z.string(),
    copy: z.array(z.string()),
    parallel: countSetting.max(MAX_PARALLEL),
    retries: z.int().nonnegative(),
    batchLimits: limitsSetting.omit({ turns: true }),
    sandbox: z
      .strictObject({
        mode: z.enum(["auto", "required", "off"]),
        allowHosts: z.array(z.string()),
        allowWrite: z.array(z.string()),
        allowRead: z.array(z.string()),
        denyRead: z.array(z.string()),
      })
      .partial(),

    // Tools from elsewhere
    mcpServers: mcpServersSetting(durationSetting),

    // The gateway
    gateway: z
      .strictObject({
        upstream: z.string(),
        upstreamWire: wire,
        routes: z.record(z.string(), ROUTE),
        pollingTools: z.array(z.string()),
        keepBodies: z.boolean(),
        limits: limitsSetting.omit({ cost: true }),
        maxBodyBytes: countSetting.max(256 * 1024 * 1024),
        keepAlive: durationSetting,
        drain: durationSetting,
        retention: durationSetting,
      })
      .partial(),
  })
  .partial();

export type Config = z.output<typeof CONFIG> & {
  /** The file that it was read from. */
  path?: string;
  /** It is the file that the folder holds, whether or not it was also named. */
  isRepositoryFile?: boolean;
  /** Unless the user named it. */
  untrusted?: UntrustedFile;
};

/** The file named by `--config`, or else the one in `folder`, if there is one. */
export function loadConfig(named: string | undefined, folder = "."): Config {
  const [path, found] = [configPath(named, folder), configPath(undefined, folder)];
  if (!path) return {};
  const isRepositoryFile = found !== undefined && resolve(found) === resolve(path);
  return { ...readConfig(path, Boolean(named)), isRepositoryFile };
}

export function readConfig(path: string, isTrusted: boolean): Config {
  // A link to a device or a pipe would be read without end.
  if (!isTrusted && statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw new UsageError("unreadable_file", `cannot read ${path}: it is not a regular file`);
  const { value, errorAt } = readSettings(path, CONFIG, say);
  for (const [name, row] of Object.entries(value.policy ?? {})) {
    try {
      resolvePolicy(extractionPolicy(codingPolicy({ [name]: row })));
    } catch (error) {
      throw error instanceof UsageError ? errorAt(["policy", name], error.message) : error;
    }
  }
  return { ...value, path, untrusted: isTrusted ? undefined : new UntrustedFile(path) };
}

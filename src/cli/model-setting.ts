import { z } from "zod";
import { isObject } from "../base/json.js";
import { EFFORTS } from "../conversation/request-options.js";
import { isSecretParameter } from "../jobs/model-choice.js";
import { countSetting, durationSetting } from "../jobs/settings.js";
import { isSecretVariable } from "../journal/secret-names.js";
import { SERVERS, type ServerName } from "../wires/chat/quirks.js";

const dollars = z.number().nonnegative();

export const serverSetting = z.enum(Object.keys(SERVERS) as ServerName[]);
export const variableSetting = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, and not the key itself");

/** The keys of the config file that describe a model: the main one at the top, and each of `fallbacks`. */
export const MODEL_SETTINGS = z
  .strictObject({
    model: z.string(),
    baseUrl: z.string().regex(/\S/, "is blank: give it a URL, or remove the line"),
    server: serverSetting,
    keyEnv: variableSetting.refine(
      isSecretVariable,
      "must have KEY or TOKEN as a word of its name, so that it is masked and kept from commands",
    ),
    keyHeader: z.string().regex(/^[\w-]+$/, "must be the name of a header, such as api-key"),
    query: z
      .record(z.string(), z.string())
      .refine(
        (query) => !Object.keys(query).some(isSecretParameter),
        "is stored with each job, so it can hold no secret: put that in baseUrl, or use keyEnv",
      ),
    price: z.strictObject({
      input: dollars,
      output: dollars,
      cacheRead: dollars.optional(),
      cacheWrite: dollars.optional(),
    }),
    contextWindow: countSetting,
    maxOutputTokens: countSetting,
    maxOutputTokensCeiling: countSetting,
    temperature: z.number(),
    effort: z.enum(EFFORTS),
    structuredOutput: z.boolean(),
    stall: durationSetting,
    extraBody: z.record(z.string(), z.unknown()),
  })
  .partial();

export type ModelSettings = z.output<typeof MODEL_SETTINGS>;

/** A name is read as a model with no settings, so that a mistake in one is reported at its own key. */
export const fallbacksSetting = z.array(
  z.preprocess(
    (given) => (isObject(given) ? given : { model: given }),
    MODEL_SETTINGS.extend({ model: z.string({ error: "must name a model, as PROVIDER:ID" }) }),
  ),
);

import { z } from "zod";
import { durationMs } from "../base/duration.js";

export const countSetting = z.int().positive();
export const durationSetting = z
  .string()
  .transform(durationMs)
  .pipe(z.number({ error: "must be a duration with its unit, such as 90s or 10m" }));

export const limitsSetting = z
  .strictObject({ turns: countSetting, tokens: countSetting, cost: z.number().positive(), time: durationSetting })
  .partial();

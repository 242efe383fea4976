// What Chat Completions and Responses spell alike.

import type { Json, JsonObject } from "../base/json.js";
import { asObject, asString } from "../base/json.js";
import type { MediaPart } from "../conversation/content.js";
import { mediaAt } from "../conversation/content.js";
import type { RequestOptions } from "../conversation/request-options.js";

/** OpenAI takes a file's bytes with or without the head of a `data:` URL. */
export const fileOf = (data: string, name: Json | undefined): MediaPart =>
  mediaAt("file", data.startsWith("data:") ? data : `data:application/pdf;base64,${data}`, asString(name));

export const formatOf = ({ name, schema, strict }: JsonObject): RequestOptions["format"] => ({
  name: asString(name),
  schema: asObject(schema),
  strict: strict === true,
});

export const bearerHeader = (key: string | undefined): Record<string, string> =>
  key ? { authorization: `Bearer ${key}` } : {};

export const KEEP_ALIVE_COMMENT = ": keep-alive\n\n";

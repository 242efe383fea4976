import type { Dialect } from "../dialect.js";
import { functionTagFamily } from "./function-tag.js";
import { gemmaFamily } from "./gemma.js";
import { harmonyFamily } from "./harmony.js";
import { invokeFamily } from "./invoke.js";
import { jsonCallsFamily } from "./json-calls.js";
import { keyValueFamily } from "./key-value.js";
import { namedJsonFamily } from "./named-json.js";
import { pythonicFamily } from "./pythonic.js";

/** Where two openers match at one position, the earlier wins. */
export const BUILT_IN_DIALECTS: readonly Dialect[] = [
  ...invokeFamily,
  ...functionTagFamily,
  ...keyValueFamily,
  ...namedJsonFamily,
  ...pythonicFamily,
  ...jsonCallsFamily,
  ...harmonyFamily,
  ...gemmaFamily,
];

/** How the built-in openers, tokens and channel tokens start. Looking only for these keeps plain text fast. */
export const BUILT_IN_STARTS = /[<[\]{｜]|```|\b(?:to=|call:|funct(?:ools|ion call<)|assistant|commentary|analysis)/;

import { CHANNEL_TOKEN } from "../../names.js";
import { pattern } from "../patterns.js";

export const NAME = /(?<name>[A-Za-z_][\w.:/-]*)/;

/** A name in a tag, where a model that also writes message headers may end it as it would in one. */
export const NAME_IN_TAG = pattern`${NAME}${CHANNEL_TOKEN}{0,3}`;

/** Laguna can write a speaker's tag where the call's tag belongs. */
export const ROLE_TAG = /(?:user|assistant|system|tool)>/;

/** DeepSeek's bar is U+FF5C. Servers and terminals turn it into these look-alikes. */
export const BAR = /[|｜‖]/;

/** A fence that is part of the call. The scanner takes its closing fence only when the opener held this one. */
export const JSON_FENCE = /```(?:json)?\s*/;

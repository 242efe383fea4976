export const NAME = /(?<name>[A-Za-z_][\w.:/-]*)/;

/** DeepSeek's bar is U+FF5C. Servers and terminals turn it into these look-alikes. */
export const BAR = /[|｜‖]/;

/** A fence that is part of the call. The scanner takes its closing fence only when the opener held this one. */
export const JSON_FENCE = /```(?:json)?\s*/;

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** Values nested deeper than this are refused, so that no later recursion can overflow the stack. */
export const MAX_DEPTH = 128;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const asObject = (value: unknown): JsonObject | undefined => (isObject(value) ? value : undefined);
export const asArray = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const asString = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const asNumber = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);

/** Reads a key that came from a model, for which `constructor` is a name like any other. */
export const own = <T>(record: Readonly<Record<string, T>>, key: string): T | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

/** Writes a key that came from a model: plain assignment of `__proto__` would swap the prototype. */
export function setOwn(target: JsonObject, key: string, value: Json): void {
  if (key !== "__proto__") target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Strict JSON, or `undefined` when the text is something else. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function isTooDeep(value: Json, room = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((child) => isTooDeep(child, room - 1));
}

/** A deep copy that shares the strings, so that it costs nothing for a large file. */
export function copyJson(value: Json): Json {
  if (Array.isArray(value)) return value.map(copyJson);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, copyJson(child)]));
}

/** The first result that `test` gives for a string anywhere in the value. */
export function findInStrings<T>(
  value: Json,
  test: (text: string, key: string) => T | undefined,
  key = "",
): T | undefined {
  if (typeof value === "string") return test(value, key);
  if (typeof value !== "object" || value === null) return undefined;
  for (const [name, child] of Object.entries(value)) {
    const found = findInStrings(child, test, Array.isArray(value) ? key : name);
    if (found !== undefined) return found;
  }
  return undefined;
}

export const without = <Value>(object: Record<string, Value>, ...keys: string[]): Record<string, Value> =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

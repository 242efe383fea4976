import { createRequire } from "node:module";
import type { Ajv, ErrorObject, Options, ValidateFunction } from "ajv";
import { asString, type Json } from "../base/json.js";
import type { JsonSchema } from "../reading/schema.js";
import type { Issue } from "../recovery/contract.js";

type AjvClass = new (options: Options) => Ajv;

const load = createRequire(import.meta.url);
const OPTIONS: Options = {
  allErrors: true,
  strict: false,
  validateFormats: false,
  validateSchema: false,
  meta: false,
  logger: false,
};
const MAX_CACHED = 512;
const compiled = new Map<string, (value: Json) => Issue[]>();

/** Drafts differ in what `items` means, and each Ajv class knows only its own. */
function ajvFor(draft: string | undefined, source: string): AjvClass {
  const isOld = draft ? /draft-0\d/.test(draft) : source.includes('"items":[');
  return load(isOld ? "ajv" : "ajv/dist/2020.js").default;
}

/** Throws when the schema itself is wrong. `options` reaches Ajv, and is for a schema that comes from a stranger. */
export function compileJsonSchema(schema: JsonSchema, options?: Options): (value: Json) => Issue[] {
  const source = JSON.stringify(schema);
  const key = `${Boolean(options)}${source}`;
  const cached = compiled.get(key);
  if (cached) return cached;
  const { $schema, $async, ...rest } = schema;
  // An instance of its own: a shared one would keep every schema for ever, and let two `$id`s collide.
  const Class = ajvFor(asString($schema), source);
  const check: ValidateFunction = new Class({ ...OPTIONS, ownProperties: true, ...options }).compile(rest);
  const validate = (value: Json) => (check(value) ? [] : issuesOf(check.errors ?? []));
  if (compiled.size >= MAX_CACHED) compiled.delete(compiled.keys().next().value ?? "");
  compiled.set(key, validate);
  return validate;
}

const MAX_ISSUES = 50;

function issuesOf(errors: ErrorObject[]): Issue[] {
  const specific = errors.slice(0, MAX_ISSUES).filter(({ keyword }) => !["anyOf", "oneOf", "if"].includes(keyword));
  const issues = (specific.length ? specific : errors.slice(0, 1)).map(issueOf);
  return [...new Map(issues.map((issue) => [`${issue.path} ${issue.message}`, issue])).values()];
}

function issueOf({ keyword, instancePath, params, message = "is not valid" }: ErrorObject): Issue {
  const steps = instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  if (keyword === "required") return { path: pathOf([...steps, params.missingProperty]), message, missing: true };
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) return { path: pathOf([...steps, extra]), message: "is not a known key" };
  const allowed = keyword === "const" ? [params.allowedValue] : params.allowedValues;
  return { path: pathOf(steps), message: allowed ? `must be one of ${JSON.stringify(allowed).slice(1, -1)}` : message };
}

export const pathOf = (steps: readonly string[]): string =>
  steps.map((step, at) => (/^\d+$/.test(step) ? `[${step}]` : at ? `.${step}` : step)).join("");

/** Turns a validator's errors into what a model is told. Of a union, only the branch that the value is nearest to speaks. */

import type { TLocalizedValidationError as SchemaError } from "typebox/error";
import { asArray, asObject, isObject, type Json, own } from "../base/json.js";
import { allowsType, followReference, type JsonSchema, shapesOf, typeOf } from "../reading/schema.js";
import { nearestShapes } from "../recovery/branches.js";
import type { Issue } from "../recovery/contract.js";

const MAX_ISSUES = 50;

interface Finding extends Issue {
  /** Where the error stands, in the schema and in the value, as JSON Pointers. */
  at: Pick<SchemaError, "schemaPath" | "instancePath">;
  /** What would have been right, when that is a list that can be joined with another branch's. */
  wanted?: { types: string[]; values: unknown[] };
}

export function issuesOf(errors: readonly SchemaError[], value: Json, root: JsonSchema): Issue[] {
  const found: Finding[] = [];
  for (const error of errors) {
    if (error.keyword !== "anyOf" && error.keyword !== "oneOf") {
      found.push(...findingsOf(error));
      continue;
    }
    // The errors of a union's branches come just before its own.
    const prefix = `${error.schemaPath}/${error.keyword}/`;
    const isInside = ({ at }: Finding) =>
      at.schemaPath.startsWith(prefix) && `${at.instancePath}/`.startsWith(`${error.instancePath}/`);
    const inside = found.splice(found.findLastIndex((finding) => !isInside(finding)) + 1);
    const branches: Finding[][] = [];
    for (const finding of inside) {
      const index = Number.parseInt(finding.at.schemaPath.slice(prefix.length), 10);
      branches[index] ??= [];
      branches[index].push(finding);
    }
    const members = asArray(schemaAt(root, [...stepsOf(error.schemaPath), error.keyword], root));
    const nearest = nearestMembers(members, valueAt(value, stepsOf(error.instancePath)) ?? null, root);
    const rivals = branches.filter((_, index) => !nearest.length || nearest.includes(index));
    const told = rivals.length ? joinBranches(rivals.map(distinct), error) : findingsOf(error);
    for (const finding of told) found.push({ ...finding, at: error });
  }
  const issues = distinct(found).slice(0, MAX_ISSUES);
  if (!issues.length) return [{ path: "", message: errors[0]?.message ?? "is not valid" }];
  return issues.map(({ path, message, missing }) => ({ path, message, ...(missing && { missing }) }));
}

function findingsOf(error: SchemaError): Finding[] {
  const steps = stepsOf(error.instancePath);
  const here = { at: error, path: pathOf(steps) };
  const ofKeys = (keys: readonly PropertyKey[], message: string, missing?: boolean) =>
    keys.map((key) => ({ at: error, path: pathOf([...steps, String(key)]), message, missing }));
  switch (error.keyword) {
    case "required":
      return ofKeys(error.params.requiredProperties, "is required", true);
    case "unevaluatedProperties":
      return ofKeys(error.params.unevaluatedProperties, "is not a known key");
    case "boolean": {
      const isKey = error.schemaPath.endsWith("/additionalProperties");
      return [{ ...here, message: isKey ? "is not a known key" : "is not allowed" }];
    }
    case "type":
      return [{ ...here, ...wanting([error.params.type].flat(), []) }];
    case "const":
      return [{ ...here, ...wanting([], [error.params.allowedValue]) }];
    case "enum":
      return [{ ...here, ...wanting([], error.params.allowedValues) }];
    case "pattern":
      return [{ ...here, message: `must match pattern "${new RegExp(error.params.pattern).source}"` }];
    case "not":
      return [{ ...here, message: 'must not match the schema under "not"' }];
    // These only sum up errors that were reported by themselves.
    case "additionalProperties":
    case "if":
      return [];
    default:
      return [{ ...here, message: error.message }];
  }
}

function wanting(types: string[], values: unknown[]): Pick<Finding, "message" | "wanted"> {
  const listed = [...new Set(values.map((value) => JSON.stringify(value)))].join(",");
  const options = [...new Set(types), ...(listed ? [`one of ${listed}`] : [])];
  return { message: `must be ${options.join(" or ")}`, wanted: { types, values } };
}

/** The indexes of the members that a value may have been meant for; none if it has the type of none. */
function nearestMembers(members: Json[], value: Json, root: JsonSchema): number[] {
  const shapesByMember = members.map((member) =>
    shapesOf(member, root).filter((shape) => allowsType(shape, typeOf(value))),
  );
  const shapes = shapesByMember.flat();
  const nearest = new Set(isObject(value) ? nearestShapes(shapes, value, root) : shapes);
  return shapesByMember.flatMap((ofMember, index) => (ofMember.some((shape) => nearest.has(shape)) ? [index] : []));
}

/** Where the value leaves the choice open, so do the words: naming one branch's tag would choose for the model. */
function joinBranches(branches: Finding[][], union: SchemaError): Finding[] {
  const [first = [], ...others] = branches;
  if (!others.length) return first;
  const sharedPaths = new Set(
    first.map(({ path }) => path).filter((path) => others.every((other) => other.some((one) => one.path === path))),
  );
  const shared = [...sharedPaths].flatMap((path): Finding[] => {
    // Of a wrong type and a wrong value, the last says more.
    const findings = branches.flatMap((branch) => branch.findLast((finding) => finding.path === path) ?? []);
    const wanted = findings.flatMap((finding) => finding.wanted ?? []);
    const messages = new Set(findings.map(({ message }) => message));
    const words =
      wanted.length === findings.length
        ? wanting(
            wanted.flatMap(({ types }) => types),
            wanted.flatMap(({ values }) => values),
          )
        : { message: [...messages].join(", or ") };
    return [{ at: union, path, ...words, missing: findings.every(({ missing }) => missing) }];
  });
  if (shared.length) return shared;
  const path = pathOf(stepsOf(union.instancePath));
  const inWords = (finding: Finding) => `${finding.path === path ? "it" : `\`${finding.path}\``} ${finding.message}`;
  const ways = new Set(branches.map((branch) => branch.slice(0, 3).map(inWords).join(" and ")));
  return [{ at: union, path, message: `fits none of its forms: either ${[...ways].join(", or ")}` }];
}

const distinct = (findings: Finding[]): Finding[] => [
  ...new Map(findings.map((finding) => [`${finding.path} ${finding.message}`, finding])).values(),
];

/** An error's path in the schema runs through references without naming them. */
function schemaAt(node: Json | undefined, steps: readonly string[], root: JsonSchema): Json | undefined {
  const [step, ...rest] = steps;
  if (node === undefined || step === undefined) return node;
  const reference = asObject(node)?.$ref;
  return (
    schemaAt(valueAt(node, [step]), rest, root) ??
    (typeof reference === "string" ? schemaAt(followReference(reference, root), steps, root) : undefined)
  );
}

export const valueAt = (root: Json, steps: readonly string[]): Json | undefined =>
  steps.reduce<Json | undefined>(
    (node, key) => (Array.isArray(node) ? node[Number(key)] : own(asObject(node) ?? {}, key)),
    root,
  );

const stepsOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

export const pathOf = (steps: readonly string[]): string =>
  steps.map((step, at) => (/^\d+$/.test(step) ? `[${step}]` : at ? `.${step}` : step)).join("");

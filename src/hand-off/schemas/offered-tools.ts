import { createContext, Script } from "node:vm";
import { compileJsonSchema } from "../../agent/json-schema.js";
import { clip } from "../../base/clip.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { isObject, type Json } from "../../base/json.js";
import { type JsonSchema, requiredOf, type ToolSpec } from "../../reading/schema.js";
import type { Issue, OfferedTool } from "../../recovery/contract.js";
import { linearPattern } from "./linear-pattern.js";
import { explodes, MAX_SCHEMA_VALUES, measure, type Size } from "./schema-size.js";

const MAX_TOOLS = 2048;
/** For all the checks of one client request together. */
const CHECK_MS = 400;
const QUICK_SCHEMA_VALUES = 300;
const QUICK_STEPS = 50_000;

const sandbox = createContext({ work: undefined });
const runWork = new Script("work()");

/** A script's timeout is the one thing that can stop code which never yields, such as a pattern that backtracks. */
function within<Result>(timeoutMs: number, work: () => Result): Result {
  sandbox.work = work;
  try {
    return runWork.runInContext(sandbox, { timeout: Math.ceil(timeoutMs) });
  } finally {
    sandbox.work = undefined;
  }
}

/** A deadline starts a thread, which costs more than the usual check does. */
const isPlainlyQuick = ({ values, isUnbounded }: Size, value: Json): boolean =>
  !isUnbounded && values <= QUICK_SCHEMA_VALUES && values * measure(value).values <= QUICK_STEPS;

/** RE2 is loaded ahead of a check, since a deadline that struck while a module loads would leave it half made. */
const loadPatternEngine = () => compileJsonSchema({ pattern: "^a" }, linearPattern)("a");

const missingKeys = (value: Json, schema: JsonSchema): Issue[] =>
  requiredOf(schema)
    .filter((key) => isObject(value) && !Object.hasOwn(value, key))
    .map((path) => ({ path, message: "is required", missing: true }));

/**
 * A client's tools as the machine checks them. A schema is compiled only when its tool is called. Where it is wrong,
 * vast or slow, only its required keys are checked: the client gets along with it, so it is no reason to fail.
 */
export class OfferedTools {
  readonly tools: OfferedTool[];
  /** Why a call was checked for its required keys alone, by tool. */
  readonly shortcuts = new Map<string, string>();
  private remainingMs = CHECK_MS;

  constructor(specs: readonly ToolSpec[], polling: readonly string[]) {
    if (specs.length > MAX_TOOLS)
      throw new UsageError("too_many_tools", `${specs.length} tools are over the limit of ${MAX_TOOLS}`);
    this.tools = specs.map((spec) => ({ ...this.offer(spec), polling: polling.includes(spec.name) }));
  }

  private offer(spec: ToolSpec): OfferedTool {
    const { name, schema } = spec;
    const size = measure(schema);
    const { values, combines } = size;
    if (values > MAX_SCHEMA_VALUES) {
      const message = `the schema of ${clip(name, 64)} holds ${values} values, over the limit of ${MAX_SCHEMA_VALUES}`;
      throw new UsageError("schema_too_large", message);
    }
    if (!combines || !explodes(schema)) return { ...spec, validate: (value) => this.check(value, spec, size) };
    const required = requiredOf(schema);
    return {
      ...spec,
      schema: { type: "object", properties: Object.fromEntries(required.map((key) => [key, {}])), required },
      validate: (value) => this.shortcut(value, spec, "its references and unions multiply too far"),
    };
  }

  private check(value: Json, spec: ToolSpec, size: Size): readonly Issue[] {
    const tooSlow = `it takes over ${CHECK_MS} ms to check`;
    if (this.remainingMs <= 0) return this.shortcut(value, spec, tooSlow);
    if (size.isUnbounded) loadPatternEngine();
    const began = performance.now();
    try {
      const work = () => compileJsonSchema(spec.schema, linearPattern)(value);
      return isPlainlyQuick(size, value) ? work() : within(this.remainingMs, work);
    } catch (error) {
      const timedOut = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      return this.shortcut(value, spec, timedOut ? tooSlow : clip(messageOf(error), 200));
    } finally {
      this.remainingMs -= performance.now() - began;
    }
  }

  private shortcut(value: Json, { name, schema }: ToolSpec, reason: string): Issue[] {
    this.shortcuts.set(name, reason);
    return missingKeys(value, schema);
  }
}

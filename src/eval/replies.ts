import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { askModel } from "../agent/ask-model.js";
import { messageOf, UsageError } from "../base/errors.js";
import { asObject, isObject, parseJson } from "../base/json.js";
import type { ModelResult, Reply } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import type { ModelRequest } from "../wires/codec.js";

const HEADER = { format: "unloop-eval-replies", version: 1 };

/**
 * Every reply of an eval, by the request that it answered. An equal request gets the same reply, so two policies
 * run alike until one of them does something else, and an eval that was stopped is resumed by running it again.
 */
export class Replies {
  /** Requests that went to the model, and those that a stored reply answered. */
  readonly counts = { sent: 0, reused: 0 };
  private readonly known: Map<string, Reply>;

  constructor(readonly path: string) {
    try {
      this.known = existsSync(path) && readFileSync(path).length ? load(path) : create(path);
    } catch (cause) {
      throw new UsageError("invalid_replies", `cannot keep replies in ${path}: ${messageOf(cause)}`, { cause });
    }
  }

  /** `settings` is whatever else decides the reply: the model, its seed, its options. */
  async answer(model: Model, settings: unknown, request: ModelRequest, signal: AbortSignal): Promise<ModelResult> {
    const key = createHash("sha256")
      .update(JSON.stringify([settings, request]))
      .digest("base64url");
    const known = this.known.get(key);
    this.counts[known ? "reused" : "sent"]++;
    if (known) return known;
    // A stream that runs away is stopped here, so that it too is kept as a reply.
    const reply = await askModel(model, request, { signal, onDelta() {} });
    if (reply.type === "reply") {
      this.known.set(key, reply);
      appendFileSync(this.path, `${JSON.stringify({ key, reply })}\n`);
    }
    return reply;
  }
}

function create(path: string): Map<string, Reply> {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${JSON.stringify(HEADER)}\n`);
  return new Map();
}

function load(path: string): Map<string, Reply> {
  const bytes = readFileSync(path);
  const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
  const [header, ...entries] = whole.toString().split("\n").slice(0, -1).map(parseJson).map(asObject);
  if (header?.format !== HEADER.format) throw new Error("it is not a file of eval replies");
  if (header.version !== HEADER.version) throw new Error(`it has format ${header.version}, and needs a newer unloop`);
  const known = new Map<string, Reply>();
  for (const [at, entry] of entries.entries()) {
    const parts = asObject(entry?.reply)?.parts;
    if (typeof entry?.key !== "string" || !Array.isArray(parts) || !parts.every(isObject))
      throw new Error(`line ${at + 2} holds no reply`);
    known.set(entry.key, entry.reply as unknown as Reply);
  }
  // A process that was killed may have left half a line, which the next one must not be glued to.
  if (whole.length < bytes.length) truncateSync(path, whole.length);
  return known;
}

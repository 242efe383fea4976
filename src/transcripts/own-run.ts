import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "../base/json.js";
import { type Circumstances, message, type TranscriptEntry, type Utterance } from "./entries.js";
import { dated, field, readMessage, returned, said, tag } from "./messages.js";

const ABOUT =
  "An agent's finished run. Look for lessons: what failed and what mended it, and what the next task here should know.";

/** A run as the journal holds it, and as `unloop show --json` prints it. */
export function* readOwnRun(stored: JsonObject, run: JsonObject): Generator<TranscriptEntry> {
  const id = asString(field(run, "id"));
  yield { type: "conversation", id: id && `run:${id}`, about: ABOUT };
  const prompt = asString(field(asObject(field(stored, "request")), "prompt")) ?? "";
  yield {
    type: "message",
    parts: dated(said("user", prompt), field(run, "started_at")),
    model: asString(field(run, "model")),
  };
  let isSummary = false;
  for (const event of asArray(field(stored, "events")).filter(isObject)) {
    if (tag(event, "type") === "request")
      isSummary = tag(asObject(field(asObject(field(event, "plan")), "purpose")), "kind") === "summary";
    // A summary only says again what the turns before it said.
    const parts = isSummary && tag(event, "type") === "reply" ? [] : readEvent(event);
    if (parts.length)
      yield { type: parts.some(({ isAdded }) => !isAdded) ? "message" : "event", parts, ...aboutEvent(event) };
  }
  const errors = asArray(field(asObject(field(stored, "outcome")), "errors")).filter(isObject);
  const causes = errors.map((error) => `\n${field(error, "class")}: ${field(error, "message")}`).join("");
  yield message(said("runner", `The run's status: ${field(run, "status")}.${causes}`));
}

/** The journal holds a reply in unloop's own terms already. */
function aboutEvent(event: JsonObject): Circumstances {
  const reply = asObject(field(event, "reply"));
  if (!reply) return {};
  const count = (name: string) => asNumber(field(asObject(field(reply, "usage")), name)) ?? 0;
  const usage = {
    inputTokens: count("inputTokens"),
    outputTokens: count("outputTokens"),
    cacheReadTokens: count("cacheReadTokens"),
    cacheWriteTokens: count("cacheWriteTokens"),
  };
  return { usage, finish: tag(reply, "finish") === "length" ? "length" : undefined };
}

function readEvent(event: JsonObject): Utterance[] {
  switch (tag(event, "type")) {
    case "reply":
      return readMessage({ role: "assistant", parts: field(asObject(field(event, "reply")), "parts") ?? [] }) ?? [];
    case "call_finished":
      return returned(asObject(field(event, "result")) ?? {});
    case "note":
      return said("runner", asString(field(event, "text")) ?? "");
    case "model_changed":
      return said("runner", `The model ${asString(field(event, "model"))} took the run over.`);
    default:
      return [];
  }
}

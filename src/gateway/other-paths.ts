import { clip } from "../base/clip.js";
import type { JsonObject } from "../base/json.js";
import { asArray, asString, isObject } from "../base/json.js";
import { estimateTokens } from "../conversation/estimate.js";
import { redact } from "../journal/redact.js";
import { wireCountedAt } from "../wires/wires.js";
import { GatewayError } from "./gateway-error.js";
import { isLargeBody } from "./large/request-threads.js";
import { bodyFor, onSamePath, speaksWire } from "./outgoing.js";
import { passThrough } from "./pass-through.js";
import { parseBody, readBody } from "./read-body.js";
import type { Visit } from "./visit.js";

const MAX_PATHS_NAMED = 100;
/** What the body of a request to a model has, in the APIs that unloop does not read. */
const ASKS_A_MODEL = /"(?:messages|contents|prompt|tools)"\s*:/;

/** The requests that ask no model on a known wire. */
export class OtherPaths {
  private readonly named = new Set<string>();

  constructor(private readonly report: (line: string) => void) {}

  async serve(visit: Visit): Promise<void> {
    const { incoming, url, routes, client } = visit;
    const isPost = incoming.method === "POST";
    const counted = isPost ? wireCountedAt(url.pathname) : undefined;
    const isPlain = routes.isEmpty && routes.rest && speaksWire(routes.rest, counted ?? visit.wire);
    if (counted && !isPlain) return countTokens({ ...visit, wire: counted });
    if (incoming.method === "GET" && /\/models\/?$/.test(url.pathname) && routes.names.length)
      return client.sendJson(200, modelList(routes.names));
    if (!routes.rest) throw new GatewayError(404, "unknown_path", `no upstream is set for ${url.pathname}`);
    const outgoing = onSamePath(visit, routes.rest);
    // A listener of its own would start the body flowing before it is piped.
    if (isPost && !counted)
      incoming.once("resume", () => incoming.once("data", (start) => this.notice(url.pathname, start)));
    await passThrough(visit, outgoing);
  }

  private notice(path: string, start: Buffer): void {
    if (this.named.has(path) || this.named.size >= MAX_PATHS_NAMED || !ASKS_A_MODEL.test(start.toString("latin1")))
      return;
    this.named.add(path);
    this.report(
      redact(
        `requests to ${clip(path, 200)} seem to ask a model, and pass unchecked: that path is of no wire that unloop reads`,
      ),
    );
  }
}

/** A server of another wire cannot be asked, so its count is an estimate. */
async function countTokens(visit: Visit): Promise<void> {
  const { incoming, settings, signal, threads, routes, wire, client } = visit;
  const bytes = await readBody(incoming, settings.maxBodyBytes, signal);
  if (threads && isLargeBody(bytes)) return threads.serve(visit, bytes);
  const body = parseBody(bytes);
  const [destination] = routes.for(asString(body.model) ?? "");
  if (speaksWire(destination, wire))
    return void (await passThrough(
      visit,
      onSamePath(visit, destination),
      bodyFor(wire, destination, body, bytes).bytes,
    ));
  const { system, messages } = wire.historyOf(body);
  const tokens = estimateTokens(system.join(""), messages, asArray(body.tools).filter(isObject));
  client.sendJson(200, { ...(wire.name === "responses" && { object: "response.input_tokens" }), input_tokens: tokens });
}

/** With the fields of OpenAI's list and of Anthropic's. */
const modelList = (names: string[]): JsonObject => ({
  object: "list",
  data: names.map((id) => ({
    id,
    object: "model",
    type: "model",
    display_name: id,
    owned_by: "unloop",
    created: 0,
    created_at: "1970-01-01T00:00:00Z",
  })),
  has_more: false,
  first_id: names[0] ?? null,
  last_id: names.at(-1) ?? null,
});

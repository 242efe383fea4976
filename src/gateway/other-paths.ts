import { clip } from "../base/clip.js";
import type { JsonObject } from "../base/json.js";
import { asArray, asString, isObject } from "../base/json.js";
import { estimateTokens } from "../conversation/estimate.js";
import { redact } from "../journal/redact.js";
import type { Wire } from "../wires/wire.js";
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
    if (counted && !isPlain) return this.serveByModel({ ...visit, wire: counted }, true);
    const { "content-type": type = "", "content-encoding": encoding } = incoming.headers;
    if (isPost && !routes.isEmpty && type.includes("json") && !encoding) return this.serveByModel(visit, false);
    if (incoming.method === "GET" && /\/models\/?$/.test(url.pathname) && routes.names.length)
      return client.sendJson(200, modelList(routes.names));
    if (!routes.rest) throw new GatewayError(404, "unknown_path", `no upstream is set for ${url.pathname}`);
    const outgoing = onSamePath(visit, routes.rest);
    // A listener of its own would start the body flowing before it is piped.
    if (isPost && !counted)
      incoming.once("resume", () => incoming.once("data", (start) => this.notice(url.pathname, start)));
    await passThrough(visit, outgoing);
  }

  /** Such a request may hold a whole conversation, so it goes only where its model's other requests do. */
  private async serveByModel(visit: Visit, countsTokens: boolean): Promise<void> {
    const { incoming, url, settings, signal, threads, routes, wire, client } = visit;
    const bytes = await readBody(incoming, settings.maxBodyBytes, signal);
    if (threads && isLargeBody(bytes)) return threads.serve(visit, bytes);
    const body = bytes.length ? parseBody(bytes) : {};
    const [destination] =
      typeof body.model !== "string" && routes.rest ? [routes.rest] : routes.for(asString(body.model) ?? "");
    // A server of another wire cannot be asked, so its count is an estimate.
    if (countsTokens && !speaksWire(destination, wire)) return client.sendJson(200, tokenCount(wire, body));
    if (!countsTokens) this.notice(url.pathname, bytes);
    const sent = "model" in body ? bodyFor(wire, destination, body, bytes).bytes : bytes;
    await passThrough(visit, onSamePath(visit, destination), sent);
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

function tokenCount(wire: Wire, body: JsonObject): JsonObject {
  const { system, messages } = wire.historyOf(body);
  const tokens = estimateTokens(system.join(""), messages, asArray(body.tools).filter(isObject));
  return { ...(wire.name === "responses" && { object: "response.input_tokens" }), input_tokens: tokens };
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

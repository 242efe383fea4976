// A gateway in this process, in front of a scripted model, and the official clients as one interface.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { JournalWriter } from "../../src/gateway/record/journal-writer.js";
import { startGateway } from "../../src/gateway/server.js";
import { openJournal } from "../../src/journal/journal.js";
import { startModelServer } from "./model-server.js";
import { scratchFolder } from "./scratch.js";

const object = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const string = { type: "string" };
export const TOOLS = { write: object({ path: string, content: string }), read: object({ path: string }) };
export const FILE = { path: "a.css", content: "body {\n  margin: 0;\n}\n" };
export const write = (values = FILE, more = {}) => ({ calls: [{ name: "write", arguments: values }], ...more });
export const slip = (more = {}) => write({ path: FILE.path }, more);
export const fill = (values = FILE) => JSON.stringify({ name: "write", arguments: values });
export const LEAK = `<invoke name="write">\n<parameter name="path">a.css</parameter>\n<parameter name="content">x</parameter>\n</invoke>`;

export const PATHS = { chat: "/v1/chat/completions", anthropic: "/v1/messages", responses: "/v1/responses" };
export const WIRE_NAMES = Object.keys(PATHS);
/** As `--upstream-wire` names each. */
export const UPSTREAM_WIRES = { chat: "chat", anthropic: "messages", responses: "responses" };
export const MODES = WIRE_NAMES.flatMap((wire) => [true, false].map((stream) => ({ wire, stream })));

export async function gatewayAt(upstream, options = {}) {
  const home = scratchFolder();
  const journal = await openJournal({ home });
  const lines = [];
  const report = (line) => lines.push(line);
  const writer = new JournalWriter(journal, report);
  const policy = { provider_transient: { firstDelayMs: 1, maxDelayMs: 2 } };
  const gateway = await startGateway({ upstream, port: 0, journal: writer, report, policy, drainMs: 1, ...options });
  onTestFinished(async () => {
    await gateway.close();
    await writer.close();
  });
  /** The runs that have ended, oldest first. A request is recorded just after its client has been answered. */
  async function runs() {
    await fetch(`${gateway.url}/healthz`);
    await writer.settled();
    const rows = await journal.db
      .selectFrom("runs")
      .select("id")
      .where("status", "!=", "running")
      .orderBy("started_at")
      .execute();
    return Promise.all(rows.map(({ id }) => journal.readRun(id)));
  }
  return { ...gateway, lines, runs, home };
}

export async function gatewayFor(script, options = {}) {
  const { origin, requests } = await startModelServer(script);
  return { ...(await gatewayAt(origin, options)), origin, requests };
}

export function bodyFor(wire, fields = {}, tools = TOOLS) {
  const offered = Object.entries(tools).map(
    ([name, parameters]) =>
      ({
        chat: { type: "function", function: { name, parameters } },
        anthropic: { name, input_schema: parameters },
        responses: { type: "function", name, parameters, strict: false },
      })[wire],
  );
  const history = [{ role: "user", content: "Go." }];
  return {
    model: "scripted",
    ...(wire === "responses" ? { input: history } : { messages: history }),
    ...(wire === "anthropic" && { max_tokens: 4096 }),
    ...(offered.length > 0 && { tools: offered }),
    ...fields,
  };
}

export const post = (url, wire, body, init = {}) =>
  fetch(url + PATHS[wire], { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body), ...init });

const CLIENTS = {
  async chat(options, body, stream) {
    const api = new OpenAI({ ...options, baseURL: `${options.baseURL}/v1` }).chat.completions;
    const streamed = { ...body, stream_options: { include_usage: true } };
    const { choices, usage } = await (stream ? api.stream(streamed).finalChatCompletion() : api.create(body));
    const [{ message, finish_reason: finish }] = choices;
    const calls = (message.tool_calls ?? []).map(({ id, function: made }) => ({
      id,
      ...made,
      arguments: JSON.parse(made.arguments),
    }));
    const results = (content) => calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content }));
    return { text: message.content ?? "", calls, finish, usage, tokens: usage?.total_tokens, said: [message], results };
  },
  async anthropic(options, body, stream) {
    const api = new Anthropic(options).messages;
    const { content, stop_reason: finish, usage } = await (stream ? api.stream(body).finalMessage() : api.create(body));
    const calls = content
      .filter(({ type }) => type === "tool_use")
      .map(({ id, name, input }) => ({ id, name, arguments: input }));
    const results = (text) => [
      { role: "user", content: calls.map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: text })) },
    ];
    const text = content.map((block) => block.text ?? "").join("");
    return {
      text,
      calls,
      finish,
      usage,
      tokens: usage.input_tokens + usage.output_tokens,
      said: [{ role: "assistant", content }],
      results,
    };
  },
  async responses(options, body, stream) {
    const api = new OpenAI({ ...options, baseURL: `${options.baseURL}/v1` }).responses;
    const {
      output,
      usage,
      incomplete_details: cut,
      id,
    } = await (stream ? api.stream(body).finalResponse() : api.create(body));
    const made = output.filter(({ type }) => type === "function_call");
    const calls = made.map(({ call_id, name, arguments: raw }) => ({ id: call_id, name, arguments: JSON.parse(raw) }));
    const results = (text) => calls.map((call) => ({ type: "function_call_output", call_id: call.id, output: text }));
    const text = output
      .flatMap((item) => (item.type === "message" ? item.content : []))
      .map((part) => part.text ?? "")
      .join("");
    return { text, calls, finish: cut?.reason, usage, tokens: usage?.total_tokens, said: output, results, id };
  },
};

/** A conversation through a wire's official client, with its retries left on. Each `ask` answers the last one's calls. */
export function conversation(url, { wire, stream }, fields = {}, tools = TOOLS) {
  const body = bodyFor(wire, fields, tools);
  const history = body.messages ?? body.input;
  return {
    history,
    async ask(result = "ok") {
      const reply = await CLIENTS[wire]({ baseURL: url, apiKey: "client-key-not-real" }, body, stream);
      history.push(
        ...reply.said,
        ...(reply.calls.length ? reply.results(result) : [{ role: "user", content: "Go on." }]),
      );
      return reply;
    },
  };
}

/** An upstream that answers every path with `respond(response, body)`. */
export async function rawServer(respond) {
  const seen = [];
  const server = createServer(async (incoming, response) => {
    seen.push(incoming);
    respond(response, await readText(incoming));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, seen };
}

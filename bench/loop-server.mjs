// A scripted model for the loop's benchmark, in a process of its own. The model id is its script: "CALLS-BYTES".
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const PIECE = 16;
const LINE = "export const width = 80; // columns\n";
const event = (data) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
const piecesOf = (text) =>
  Array.from({ length: Math.ceil(text.length / PIECE) }, (_, at) => text.slice(at * PIECE, (at + 1) * PIECE));

function chat(call, id) {
  const chunk = (delta, finish_reason = null) =>
    event({ id: "bench", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] });
  const calling = (fields) => chunk({ tool_calls: [{ index: 0, ...fields }] });
  const body = call
    ? [
        calling({ id, type: "function", function: { name: call.name, arguments: "" } }),
        ...piecesOf(call.json).map((piece) => calling({ function: { arguments: piece } })),
      ]
    : [chunk({ content: "Done." })];
  const usage = event({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } });
  return [...body, chunk({}, call ? "tool_calls" : "stop"), usage, "data: [DONE]\n\n"];
}

function anthropic(call, id) {
  const block = call ? { type: "tool_use", id, name: call.name, input: {} } : { type: "text", text: "Done." };
  const deltas = piecesOf(call?.json ?? "").map((partial_json) => ({
    type: "content_block_delta",
    index: 0,
    delta: { type: "input_json_delta", partial_json },
  }));
  return [
    { type: "message_start", message: { usage: { input_tokens: 100, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: block },
    ...deltas,
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage: { output_tokens: 10 } },
    { type: "message_stop" },
  ].map(event);
}

let received = 0;
const server = createServer(async (request, response) => {
  if (request.method === "GET") return response.end(String(received));
  const raw = await buffer(request);
  received += raw.length;
  const { model, messages } = JSON.parse(raw.toString());
  const [calls, bytes] = model.split("-").map(Number);
  const turn = messages.length >> 1;
  const values = bytes ? { path: "big.ts", content: LINE.repeat(bytes / LINE.length) } : { path: `src/part${turn}.ts` };
  const call = turn < calls ? { name: bytes ? "write" : "read", json: JSON.stringify(values) } : undefined;
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end((request.url.endsWith("/messages") ? anthropic : chat)(call, `call_${turn}`).join(""));
});
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on("disconnect", () => process.exit());

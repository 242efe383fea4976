// The three wires, as the gateway's benchmark speaks them.
const ARGUMENTS = '{"path":"src/index.ts"}';
const data = (payload) => `${payload.type ? `event: ${payload.type}\n` : ""}data: ${JSON.stringify(payload)}\n\n`;
const chunk = (delta, finish_reason = null) =>
  data({ id: "c", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] });
const block = (step, index, fields) => data({ type: `content_block_${step}`, index, ...fields });
const item = (step, output_index, value) => data({ type: `response.output_item.${step}`, output_index, item: value });
const message = (text) => ({ type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text }] });
const usage = { input_tokens: 900, output_tokens: 40 };
const schema = {
  type: "object",
  properties: { path: { type: "string" }, limit: { type: "integer" } },
  required: ["path"],
};
const CALLS = {
  chat: (raw) => ({ id: "new", type: "function", function: { name: "tool_0", arguments: raw } }),
  anthropic: (raw) => ({ type: "tool_use", id: "new", name: "tool_0", input: JSON.parse(raw) }),
  responses: (raw) => ({ type: "function_call", id: "f", call_id: "new", name: "tool_0", arguments: raw }),
};

/** On each wire: a request's parts, and a reply of text and then one valid call. */
export const WIRES = {
  chat: {
    path: "/v1/chat/completions",
    history: "messages",
    image: (data) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } }),
    tool: (name, description, parameters = schema) => ({
      type: "function",
      function: { name, description, parameters },
    }),
    round: (id, path, content) => [
      {
        role: "assistant",
        tool_calls: [{ ...CALLS.chat(JSON.stringify({ path })), id }],
      },
      { role: "tool", tool_call_id: id, content },
    ],
    whole: (content, raw = ARGUMENTS) => ({
      choices: [
        { message: { role: "assistant", content, tool_calls: [CALLS.chat(raw)] }, finish_reason: "tool_calls" },
      ],
    }),
    start: chunk({ role: "assistant" }),
    text: (content) => chunk({ content }),
    end: (_, raw = ARGUMENTS) =>
      `${chunk({ tool_calls: [{ index: 0, ...CALLS.chat(raw) }] })}${chunk({}, "tool_calls")}data: [DONE]\n\n`,
  },
  anthropic: {
    path: "/v1/messages",
    history: "messages",
    image: (data) => ({ type: "image", source: { type: "base64", media_type: "image/png", data } }),
    tool: (name, description, input_schema = schema) => ({ name, description, input_schema }),
    round: (id, path, content) => [
      { role: "assistant", content: [{ ...CALLS.anthropic(JSON.stringify({ path })), id }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
    ],
    whole: (text, raw = ARGUMENTS) => ({
      content: [{ type: "text", text }, CALLS.anthropic(raw)],
      stop_reason: "tool_use",
      usage,
    }),
    start:
      data({ type: "message_start", message: { usage } }) +
      block("start", 0, { content_block: { type: "text", text: "" } }),
    text: (text) => block("delta", 0, { delta: { type: "text_delta", text } }),
    end: (_, raw = ARGUMENTS) =>
      [
        block("stop", 0),
        block("start", 1, { content_block: { ...CALLS.anthropic("{}") } }),
        block("delta", 1, { delta: { type: "input_json_delta", partial_json: raw } }),
        block("stop", 1),
        data({ type: "message_delta", delta: { stop_reason: "tool_use" }, usage }),
        data({ type: "message_stop" }),
      ].join(""),
  },
  responses: {
    path: "/v1/responses",
    history: "input",
    image: (data) => ({ type: "input_image", image_url: `data:image/png;base64,${data}` }),
    tool: (name, description, parameters = schema) => ({ type: "function", name, description, parameters }),
    round: (call_id, path, output) => [
      { ...CALLS.responses(JSON.stringify({ path })), call_id },
      { type: "function_call_output", call_id, output },
    ],
    whole: (text, raw = ARGUMENTS) => ({ status: "completed", output: [message(text), CALLS.responses(raw)], usage }),
    start: data({ type: "response.created", response: {} }) + item("added", 0, { ...message(""), content: [] }),
    text: (delta) => data({ type: "response.output_text.delta", output_index: 0, delta }),
    end: (text, raw = ARGUMENTS) =>
      item("done", 0, message(text)) +
      item("done", 1, CALLS.responses(raw)) +
      data({ type: "response.completed", response: WIRES.responses.whole(text, raw) }),
  },
};

// How a scripted reply is spelled on each wire, and what each wire's real servers refuse in a history.
import { createHash } from "node:crypto";

const slices = (text = "", size = 9) =>
  Array.from(text.matchAll(new RegExp(`[^]{1,${size}}`, "gu")), ([piece]) => piece);
const isObjectText = (text) => /^\s*\{/.test(text) && Boolean(JSON.parse(text));
const choiceOf = (choice) => choice?.name ?? choice?.function?.name ?? choice?.type ?? choice ?? "auto";

/** Each entry is the ids that one message calls, the ids that it answers, or neither. */
function pairingProblem(entries) {
  const seen = new Set();
  const waiting = new Set();
  for (const { calls = [], answers = [] } of entries) {
    if (answers.some((id) => !waiting.delete(id))) return "a result answers no call";
    if (!answers.length && !calls.length && waiting.size) return "a call has no result";
    if (calls.some((id) => !id || seen.has(id) || !seen.add(id) || !waiting.add(id)))
      return "a call id is missing or reused";
  }
  return waiting.size ? "a call has no result" : undefined;
}

const chat = {
  history: (body) => body.messages,
  cap: (body) => body.max_tokens ?? body.max_completion_tokens,
  choice: (body) => choiceOf(body.tool_choice),
  problem({ messages }) {
    const calls = messages.flatMap((message) => message.tool_calls ?? []);
    if (!calls.every((call) => isObjectText(call.function.arguments))) return "arguments are no JSON object";
    if (messages.some((message) => message.role === "assistant" && !message.content && !message.tool_calls))
      return "an empty turn";
    return pairingProblem(
      messages.map((message) => ({
        calls: message.tool_calls?.map(({ id }) => id),
        answers: message.role === "tool" ? [message.tool_call_id] : [],
      })),
    );
  },
  finishes: { stop: "stop", calls: "tool_calls", length: "length", refusal: "content_filter" },
  whole({ text, reasoning, calls, finish, usage }) {
    const made = calls.map(({ id, name, raw }) => ({ id, type: "function", function: { name, arguments: raw } }));
    const message = {
      role: "assistant",
      content: text ?? null,
      reasoning_content: reasoning,
      tool_calls: made.length ? made : undefined,
    };
    const counts = {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
    };
    return {
      id: "chat-1",
      object: "chat.completion",
      created: 1,
      model: "scripted",
      choices: [{ index: 0, message, finish_reason: finish }],
      usage: counts,
    };
  },
  *events(reply) {
    const { choices, usage, ...head } = { ...this.whole(reply), object: "chat.completion.chunk" };
    const chunk = (delta, finish_reason = null) => ({ ...head, choices: [{ index: 0, delta, finish_reason }] });
    yield chunk({ role: "assistant" });
    for (const piece of slices(reply.reasoning)) yield chunk({ reasoning_content: piece });
    for (const piece of slices(reply.text)) yield chunk({ content: piece });
    for (const [index, { id, name, raw }] of reply.calls.entries()) {
      yield chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
      for (const piece of slices(raw)) yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
    yield "last";
    yield chunk({}, reply.finish);
    yield { ...head, choices: [], usage };
    yield "data: [DONE]\n\n";
  },
  error: ({ type, message, ...rest }) => ({ error: { type, code: type, message, ...rest } }),
};

const blocksOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

function signatureOver(body, count) {
  const earlier = body.messages
    .slice(0, count)
    .flatMap(blocksOf)
    .filter(({ type }) => type !== "thinking");
  const signed = JSON.stringify([body.system, body.tools, earlier], (key, value) =>
    key === "cache_control" ? undefined : value,
  );
  return createHash("sha1").update(signed).digest("hex");
}

const anthropic = {
  history: (body) => body.messages,
  cap: (body) => body.max_tokens,
  choice: (body) => choiceOf(body.tool_choice),
  problem(body) {
    const entries = [];
    for (const [at, message] of body.messages.entries()) {
      const blocks = blocksOf(message);
      if (!blocks.length || blocks.some(({ type, text }) => type === "text" && !text.trim())) return "empty content";
      if (blocks.some(({ type, signature }) => type === "thinking" && signature !== signatureOver(body, at))) {
        return "Invalid `signature` in `thinking` block";
      }
      if (blocks.some(({ is_error, content }) => is_error && blocksOf({ content }).some(({ type }) => type !== "text")))
        return "all content must be type `text` if `is_error` is true";
      const ids = (type, key) => blocks.filter((block) => block.type === type).map((block) => block[key]);
      entries.push({ calls: ids("tool_use", "id"), answers: ids("tool_result", "tool_use_id") });
    }
    return body.messages.at(-1).role === "user" ? pairingProblem(entries) : "the last message is not the user's";
  },
  finishes: { stop: "end_turn", calls: "tool_use", length: "max_tokens", refusal: "refusal" },
  whole({ text, reasoning, calls, finish, usage }, body) {
    const parsed = (raw) => (/\}\s*$/.test(raw) ? JSON.parse(raw) : {});
    const content = [
      ...(reasoning
        ? [{ type: "thinking", thinking: reasoning, signature: signatureOver(body, body.messages.length) }]
        : []),
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map(({ id, name, raw }) => ({ type: "tool_use", id, name, input: body.stream ? {} : parsed(raw) })),
    ];
    const counts = { input_tokens: usage.input, output_tokens: usage.output };
    return {
      id: "msg_1",
      type: "message",
      role: "assistant",
      model: "scripted",
      content,
      stop_reason: finish,
      stop_sequence: null,
      usage: counts,
    };
  },
  *events(reply, body) {
    const { content, usage, ...message } = this.whole(reply, body);
    const raws = reply.calls.map(({ raw }) => raw);
    yield {
      type: "message_start",
      message: { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } },
    };
    for (const [index, block] of content.entries()) {
      const delta = (fields) => ({ type: "content_block_delta", index, delta: fields });
      const blank = { thinking: { thinking: "", signature: "" }, text: { text: "" } }[block.type];
      yield { type: "content_block_start", index, content_block: { ...block, ...blank } };
      for (const thinking of slices(block.thinking)) yield delta({ type: "thinking_delta", thinking });
      if (block.signature) yield delta({ type: "signature_delta", signature: block.signature });
      for (const text of slices(block.text)) yield delta({ type: "text_delta", text });
      for (const partial_json of slices(blank ? "" : raws.shift()))
        yield delta({ type: "input_json_delta", partial_json });
      yield { type: "content_block_stop", index };
    }
    yield "last";
    yield {
      type: "message_delta",
      delta: { stop_reason: reply.finish, stop_sequence: null },
      usage: { output_tokens: usage.output_tokens },
    };
    yield { type: "message_stop" };
  },
  error: (error) => ({ type: "error", error }),
};

const responses = {
  history: ({ input }) => (typeof input === "string" ? [{ role: "user", content: input }] : input),
  cap: (body) => body.max_output_tokens,
  choice: (body) => choiceOf(body.tool_choice),
  problem(body) {
    const items = this.history(body);
    if (items.some((item) => item.type === "function_call" && !isObjectText(item.arguments)))
      return "arguments are no JSON object";
    const ids = (item, type) => (item.type === type ? [item.call_id] : []);
    return pairingProblem(
      items.map((item) => ({ calls: ids(item, "function_call"), answers: ids(item, "function_call_output") })),
    );
  },
  finishes: { stop: null, calls: null, length: "max_output_tokens", refusal: "content_filter" },
  whole({ text, reasoning, calls, finish, usage }) {
    const output = [
      ...(reasoning
        ? [
            {
              type: "reasoning",
              id: "rs_1",
              summary: [{ type: "summary_text", text: reasoning }],
              encrypted_content: `sealed:${reasoning}`,
            },
          ]
        : []),
      ...(text
        ? [
            {
              type: "message",
              id: "msg_1",
              role: "assistant",
              status: "completed",
              content: [{ type: "output_text", text, annotations: [] }],
            },
          ]
        : []),
      ...calls.map(({ id, name, raw }) => ({
        type: "function_call",
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: raw,
        status: "completed",
      })),
    ];
    const counts = { input_tokens: usage.input, output_tokens: usage.output, total_tokens: usage.input + usage.output };
    const status = finish ? "incomplete" : "completed";
    return {
      id: "resp_1",
      object: "response",
      created_at: 1,
      model: "scripted",
      status,
      incomplete_details: finish && { reason: finish },
      output,
      usage: counts,
    };
  },
  *events(reply) {
    const response = this.whole(reply);
    yield { type: "response.created", response: { ...response, status: "in_progress", output: [], usage: null } };
    for (const [output_index, item] of response.output.entries()) {
      const at = { output_index, item_id: item.id };
      const blank = {
        reasoning: { summary: [], encrypted_content: null },
        message: { content: [] },
        function_call: { arguments: "" },
      }[item.type];
      yield { type: "response.output_item.added", output_index, item: { ...item, ...blank } };
      if (item.content)
        yield { type: "response.content_part.added", ...at, content_index: 0, part: { ...item.content[0], text: "" } };
      for (const delta of slices(item.content?.[0].text))
        yield { type: "response.output_text.delta", ...at, content_index: 0, delta };
      for (const delta of slices(item.arguments))
        yield { type: "response.function_call_arguments.delta", ...at, delta };
      yield { type: "response.output_item.done", output_index, item };
    }
    yield "last";
    yield { type: `response.${response.status}`, response };
  },
  error: ({ type, message, ...rest }) => ({ type: "error", error: { type, code: type, message, ...rest } }),
};

export const WIRES = { chat, anthropic, responses };

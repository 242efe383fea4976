// Large requests and replies that are within every limit, for the gateway's benchmark.
const BODY_BYTES = 31_000_000;
/** About eight times what an output cap of 128,000 tokens allows. */
const REPLY_BYTES = 4_000_000;

const times = (count, make) => Array.from({ length: Math.floor(count) }, (_, at) => make(at));
const sizeOf = (value) => JSON.stringify(value).length;
const fill = (bytes, make) => times(bytes / (sizeOf(make(1e6)) + 1), make);
const text = (bytes) => fill(bytes, (at) => `  const label${at} = "value"; // a line of code\n`).join("");
const user = (content) => ({ role: "user", content });
const nested = (depth) => (depth ? { inner: nested(depth - 1) } : 0);
const wideSchema = (count, salt = "") => ({
  type: "object",
  properties: Object.fromEntries(times(count, (at) => [`key${at}${salt}`, { type: "string" }])),
});
/** No two requests have the same schema, so none finds it compiled already. */
const freshSchema = (count) => wideSchema(count, Math.random().toString(36).slice(2, 6));

/** On each wire, the calls of one turn come before their results. */
function parallelRound(wire, turn, count) {
  const rounds = times(count, (at) => wire.round(`c${turn}_${at}`, `${turn}/${at}`, `${turn}/${at}`));
  return [...rounds.map(([call]) => call), ...rounds.map(([, result]) => result)];
}

/** Each gives what differs from a small exchange: the request's `history`, `tools` or `more`, the reply's `said` or `raw`. */
export const LARGE = {
  nothing: () => ({}),
  "one string": () => ({ history: [user(text(BODY_BYTES))] }),
  images: (wire) => ({ history: [user(times(6, () => wire.image("iVBO".repeat(BODY_BYTES / 24))))] }),
  "many messages": () => ({ history: fill(BODY_BYTES, (at) => user(`${at}`)) }),
  "many rounds": (wire) => ({ history: fill(BODY_BYTES, (at) => wire.round(`c${at}`, `${at}`, `${at}`)).flat() }),
  "large results that repeat": (wire) => ({
    history: times(50, (at) => wire.round(`c${at}`, `${at}`, text(BODY_BYTES / 50))).flat(),
  }),
  "parallel calls": (wire) => ({ history: times(2, (turn) => parallelRound(wire, turn, 5000)).flat() }),
  "many tools": (wire) => ({ tools: times(2048, (at) => wire.tool(`tool_${at}`, "", wideSchema(500))) }),
  "one wide schema": (wire) => ({ tools: [wire.tool("tool_0", "", freshSchema(9000))] }),
  "one middling schema": (wire) => ({ tools: [wire.tool("tool_0", "", freshSchema(1500))] }),
  "deep JSON": () => ({ more: { metadata: fill(BODY_BYTES, () => nested(250)) } }),
  "many small values": () => ({ more: { metadata: fill(BODY_BYTES, () => ({})) } }),
  "just too small for a thread": (wire) => ({
    history: times(2, (turn) => wire.round(`c${turn}`, "a", text(500_000))).flat(),
    tools: [wire.tool("tool_0", "", freshSchema(490))],
  }),
  "reply of text": () => ({ said: text(REPLY_BYTES) }),
  "reply with a long value": () => ({ raw: JSON.stringify({ path: text(REPLY_BYTES) }) }),
  "reply with many values": () => ({ raw: JSON.stringify({ path: "a", rows: fill(REPLY_BYTES, (at) => ({ at })) }) }),
  "reply with 128,000 tokens of values": () => ({
    raw: JSON.stringify({ path: "a", rows: times(128_000 / 5, (at) => ({ at })) }),
  }),
};

export function largeExchange(wire, stream, make) {
  const { history = [], tools = [wire.tool("tool_0", "")], more, said = "Done.", raw } = make(wire);
  const body = { model: "scripted", stream, tools, [wire.history]: [user("Go."), ...history], ...more };
  const pieces = stream ? said.match(/.{1,40}/gs).map(wire.text) : [];
  const reply = stream ? wire.start + pieces.join("") + wire.end(said, raw) : JSON.stringify(wire.whole(said, raw));
  return { body: Buffer.from(JSON.stringify(body)), reply: Buffer.from(reply) };
}

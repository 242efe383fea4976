// Times the markup reader on plain, leaked and hostile text. Run `npm run build` first.
import { MarkupStream } from "../dist/reading/markup/markup-stream.js";
import { readMarkup } from "../dist/reading/markup/read-markup.js";

const MB = 1_000_000;
const text = { type: "string" };
const tools = [{ name: "write", schema: { type: "object", properties: { path: text, content: text } } }];

/** One flat string of exactly this length, as a decoded response would be. */
const fill = (unit, length) =>
  JSON.parse(JSON.stringify(unit.repeat(Math.ceil(length / unit.length)).slice(0, length)));
const whole = (reply) => readMarkup({ text: reply }, tools);

function streamed(reply, size) {
  const stream = new MarkupStream(tools);
  for (let at = 0; at < reply.length; at += size) stream.push(reply.slice(at, at + size));
  return stream.end();
}

function medianMs(work, rounds) {
  const times = Array.from({ length: rounds }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return times.sort((first, second) => first - second)[rounds >> 1];
}

const print = (label, figure) => console.log(`${label.padEnd(44)}${figure}`);
const ms = (time) => `${time.toFixed(1).padStart(7)} ms`;

const SHORT = "The tests pass, and the change is ready to review.";
print("first plain reply, with compiling", ms(medianMs(() => whole(SHORT), 1)));
print("first streamed reply, with compiling", ms(medianMs(() => streamed(SHORT, 8), 1)));
for (const [label, read] of Object.entries({ whole, "in chunks of 8": (reply) => streamed(reply, 8) })) {
  const time = medianMs(() => Array.from({ length: 1000 }, () => read(SHORT)), 9);
  print(`short plain reply, ${label}`, `${time.toFixed(1).padStart(7)} µs`);
}

const PROSE = "The tide turns twice a day, and the harbour master notes each turn in a ledger that nobody reads.\n";
const MARKDOWN = `${PROSE}- See \`tides.ts\` and [the "neap" table](docs/neap.md) when a < b.\n\n${PROSE}`;
for (const [label, unit] of Object.entries({ "plain text": PROSE, Markdown: MARKDOWN })) {
  const reply = fill(unit, 4 * MB);
  print(label, `${(4000 / medianMs(() => whole(reply), 7)).toFixed(0).padStart(7)} MB/s`);
}

const content = fill('export const total = (rows) => rows.filter((row) => row.n < 3).join("\\n");\n', MB);
const CALLS = {
  dsml: `<｜DSML｜invoke name="write"><｜DSML｜parameter name="content" string="true">${content}</｜DSML｜parameter></｜DSML｜invoke>`,
  qwen_xml: `<function=write>\n<parameter=content>\n${content}\n</parameter>\n</function>`,
  glm: `<tool_call>write<arg_key>content</arg_key><arg_value>${content}</arg_value></tool_call>`,
  hermes: `<tool_call>${JSON.stringify({ name: "write", arguments: { content } })}</tool_call>`,
  pythonic: `[write(content=${JSON.stringify(content)})]`,
  gemma4: `<|tool_call>call:write{content:<|"|>${content}<|"|>}<tool_call|>`,
};
for (const [dialect, reply] of Object.entries(CALLS)) {
  if (whole(reply).calls[0]?.arguments.content !== content) throw new Error(`the ${dialect} call was misread`);
  print(`1 MB call, ${dialect}`, ms(medianMs(() => whole(reply), 7)));
}

console.log(`\n${"hostile text, repeated".padEnd(44)}   0.25 MB       1 MB   1 MB in chunks of 4`);
const HOSTILE = [
  ...["<", "{", "[", "`", '"', " ", "<tool_call>", "a <tool_call> b ", '<invoke name="write">', "<｜DSML｜"],
  ...['{"arguments":', "[write(a=", "<think>", "</think>", "<x>write", "to=a ", "<tool_call>write</tool_call>"],
  '<think><invoke name="write"><parameter name="path"></think>',
];
for (const unit of HOSTILE) {
  const [small, large] = [fill(unit, MB / 4), fill(unit, MB)];
  const runs = [() => whole(small), () => whole(large), () => streamed(large, 4)];
  print(JSON.stringify(unit).slice(0, 42), runs.map((run) => ms(medianMs(run, 1))).join(" "));
}

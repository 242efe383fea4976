import { writeFileSync } from "node:fs";
import { join } from "node:path";

const WIDTH = 32;
const [NORMAL, UNKNOWN, CONTROL, USER_DEFINED, BYTE] = [1, 2, 3, 4, 6];
const END = "<|im_end|>";
const TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

const bytes = (length, write) => {
  const buffer = Buffer.alloc(length);
  write(buffer);
  return buffer;
};
const u32 = (value) => bytes(4, (buffer) => buffer.writeUInt32LE(value));
const u64 = (value) => bytes(8, (buffer) => buffer.writeBigUInt64LE(BigInt(value)));
const f32 = (value) => bytes(4, (buffer) => buffer.writeFloatLE(value));
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const TYPES = { u32: [4, u32], i32: [5, u32], f32: [6, f32], text: [8, text] };

function field([key, type, value]) {
  const [code, encode] = TYPES[type];
  const body = Array.isArray(value)
    ? [u32(9), u32(code), u64(value.length), ...value.map(encode)]
    : [u32(code), encode(value)];
  return Buffer.concat([text(key), ...body]);
}

function gguf(fields, tensors) {
  let offset = 0;
  const infos = tensors.map(([name, shape, data]) => {
    const info = Buffer.concat([text(name), u32(shape.length), ...shape.map(u64), u32(0), u64(offset)]);
    offset += data.byteLength;
    return info;
  });
  const counts = [u32(3), u64(tensors.length), u64(fields.length)];
  const head = Buffer.concat([Buffer.from("GGUF"), ...counts, ...fields.map(field), ...infos]);
  const padding = Buffer.alloc((32 - (head.length % 32)) % 32);
  return Buffer.concat([head, padding, ...tensors.map(([, , data]) => Buffer.from(data.buffer))]);
}

/** Each piece of the script is one token, and a number is one byte. */
function vocabulary(script) {
  const tokens = new Map([
    ["<unk>", UNKNOWN],
    ["<s>", CONTROL],
    [END, CONTROL],
    ["<|im_start|>", CONTROL],
  ]);
  const byteName = (byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;
  for (let byte = 0; byte < 256; byte++) tokens.set(byteName(byte), BYTE);
  for (const tag of ["tool_call", "tool_response", "think"]) {
    tokens.set(`<${tag}>`, USER_DEFINED).set(`</${tag}>`, USER_DEFINED);
  }
  const chain = script.map((piece) => (typeof piece === "number" ? byteName(piece) : piece.replaceAll(" ", "▁")));
  for (const piece of chain) if (!tokens.has(piece)) tokens.set(piece, NORMAL);
  const names = [...tokens.keys()];
  return { names, types: [...tokens.values()], chain: [...chain, END].map((piece) => names.indexOf(piece)) };
}

/**
 * Writes a real GGUF model whose weights make it say `script`, whatever it is asked: its one layer does nothing, and
 * each token's embedding points at the next. After a token that is not in the script, it starts the script again.
 */
export function tinyGguf(folder, script, template = TEMPLATE) {
  const { names, types, chain } = vocabulary(script);
  const [embedding, output] = [0, 1].map(() => new Float32Array(names.length * WIDTH));
  for (const token of names.keys()) embedding[token * WIDTH + chain.indexOf(token) + 1] = 1;
  for (const [at, token] of chain.entries()) output[token * WIDTH + at] = 10;
  const ones = (name) => [`${name}.weight`, [WIDTH], new Float32Array(WIDTH).fill(1)];
  const zeros = (name) => [`blk.0.${name}.weight`, [WIDTH, WIDTH], new Float32Array(WIDTH * WIDTH)];
  const tensors = [
    ["token_embd.weight", [WIDTH, names.length], embedding],
    ["output.weight", [WIDTH, names.length], output],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map(ones),
    ...["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map(zeros),
  ];
  const fields = [
    ["general.architecture", "text", "llama"],
    ["llama.context_length", "u32", 4096],
    ["llama.embedding_length", "u32", WIDTH],
    ["llama.feed_forward_length", "u32", WIDTH],
    ["llama.block_count", "u32", 1],
    ["llama.attention.head_count", "u32", 1],
    ["llama.attention.layer_norm_rms_epsilon", "f32", 1e-5],
    ["tokenizer.ggml.model", "text", "llama"],
    ["tokenizer.ggml.tokens", "text", names],
    ["tokenizer.ggml.token_type", "i32", types],
    ["tokenizer.ggml.bos_token_id", "u32", 1],
    ["tokenizer.ggml.eos_token_id", "u32", 2],
    ["tokenizer.chat_template", "text", template],
  ];
  const path = join(folder, "tiny.gguf");
  writeFileSync(path, gguf(fields, tensors));
  return path;
}

// Writes calls as each model's template would, for tests of the markup reader.

const json = JSON.stringify;
const isText = (value) => typeof value === "string";
const raw = (value) => (isText(value) ? value : json(value));
const each = (values, write, between = "") =>
  Object.entries(values)
    .map(([key, value]) => write(key, value))
    .join(between);
const all = (calls, write, between = "") => calls.map((call, at) => write(call.name, call.arguments, at)).join(between);

function nested(value, { text, key, constant }) {
  const write = (inner) => nested(inner, { text, key, constant });
  if (isText(value)) return text(value);
  if (Array.isArray(value)) return `[${value.map(write).join(",")}]`;
  if (value === null || typeof value !== "object") return constant(value);
  return `{${each(value, (name, inner) => `${key(name)}:${write(inner)}`, ",")}}`;
}

const PYTHON_CONSTANTS = { true: "True", false: "False", null: "None" };
const python = (value) => nested(value, { text: json, key: json, constant: (c) => PYTHON_CONSTANTS[c] ?? json(c) });
const pythonCall = (name, values) => `${name}(${each(values, (key, value) => `${key}=${python(value)}`, ", ")})`;
const gemma = (values, quote) => nested(values, { text: (text) => quote + text + quote, key: String, constant: json });

function invokes(calls, prefix, typed = false) {
  const parameter = (key, value) =>
    `<${prefix}parameter name="${key}"${typed ? ` string="${isText(value)}"` : ""}>${raw(value)}</${prefix}parameter>\n`;
  return all(
    calls,
    (name, values) => `<${prefix}invoke name="${name}">\n${each(values, parameter)}</${prefix}invoke>\n`,
  );
}

const wrapped = (tag, inner) => `<${tag}>\n${inner}</${tag}>`;

function keyValues(calls, { tag = String, afterName = "", gap = "", stem = "arg" } = {}) {
  const element = (name, inner) => `<${tag(name)}>${inner}</${tag(name)}>`;
  const pair = (key, value) => element(`${stem}_key`, key) + gap + element(`${stem}_value`, raw(value)) + gap;
  return all(calls, (name, values) => element("tool_call", name + afterName + gap + each(values, pair)), gap);
}

const M3 = "]<]minimax[>[";
function element(key, value) {
  const children = Array.isArray(value) ? value.map((item) => element("item", item)).join("") : undefined;
  return `${M3}<${key}>${children ?? (typeof value === "object" ? each(value, element) : raw(value))}${M3}</${key}>`;
}

const k3 = (head, inner) => `<|open|>${head}<|sep|>${inner}<|close|>${head.split(" ")[0]}<|sep|>`;
const plamo = (name, inner) => `<|plamo:begin_tool_${name}:plamo|>${inner}<|plamo:end_tool_${name}:plamo|>`;
const deepseek = (calls, write) =>
  `<｜tool▁calls▁begin｜>${all(calls, (name, values) => `<｜tool▁call▁begin｜>${write(name, json(values))}<｜tool▁call▁end｜>`)}<｜tool▁calls▁end｜>`;
const objects = (calls, before, after, key = "arguments") =>
  all(calls, (name, values) => before + json({ name, [key]: values }) + after, "\n");
const messages = (calls, write) => all(calls, write, "<|start|>assistant");

export const SPELLINGS = {
  dsml: (calls) => wrapped("｜DSML｜tool_calls", invokes(calls, "｜DSML｜", true)),
  "dsml, V4.1": (calls) => wrapped("｜DSML｜ calls", invokes(calls, "｜DSML｜ ", true)),
  gcml: (calls) => wrapped("｜GCML｜tool_calls", invokes(calls, "｜GCML｜", true)),
  invoke_xml: (calls) => wrapped("function_calls", invokes(calls, "")),
  "invoke_xml, MiniMax": (calls) => wrapped("minimax:tool_call", invokes(calls, "")),
  "invoke_xml, ERNIE": (calls) => wrapped("ernie:tool_call", invokes(calls, "")),
  "invoke_xml, dots": (calls) => wrapped("dots_function_call", invokes(calls, "")),
  "invoke_xml, Muse": (calls) =>
    `to=${calls[0].name}<|message|>${wrapped("atem:function_calls", invokes(calls, "atem:"))}<|eot|>`,
  "invoke_xml, Step 3": (calls) =>
    `<｜tool_calls_begin｜>${calls.map((call) => `<｜tool_call_begin｜>function<｜tool_sep｜>${invokes([call], "steptml:")}<｜tool_call_end｜>`).join("")}<｜tool_calls_end｜>`,
  minicpm5: (calls) =>
    all(
      calls,
      (name, values) =>
        `<function name="${name}">${each(values, (key, value) => `<param name="${key}">${/[<\n]/.test(raw(value)) ? `<![CDATA[${raw(value)}]]>` : raw(value)}</param>`)}</function>`,
    ),
  minimax_m3: (calls) =>
    `${M3}<tool_call>\n${all(calls, (name, values) => `${M3}<invoke name="${name}">${each(values, element)}${M3}</invoke>\n`)}${M3}</tool_call>`,
  kimi_k3: (calls) =>
    k3(
      "tools",
      all(calls, (name, values, at) =>
        k3(
          `call tool="${name}" index="${at + 1}"`,
          each(values, (key, value) => k3(`argument key="${key}" type="${typeof value}"`, raw(value))),
        ),
      ),
    ),
  qwen_xml: (calls) =>
    all(
      calls,
      (name, values) =>
        `<tool_call>\n<function=${name}>\n${each(values, (key, value) => `<parameter=${key}>\n${raw(value)}\n</parameter>\n`)}</function>\n</tool_call>`,
      "\n",
    ),
  llama_function: (calls) => all(calls, (name, values) => `<function=${name}>${json(values)}</function>`),
  glm: (calls) => keyValues(calls),
  "glm, 4.5": (calls) => keyValues(calls, { gap: "\n" }),
  "glm, Hunyuan": (calls) =>
    wrapped("tool_calls:hy", keyValues(calls, { tag: (name) => `${name}:hy`, afterName: "<tool_sep:hy>", gap: "\n" })),
  "glm, K2 Horizon": (calls) => wrapped("ifm|tool_calls", keyValues(calls, { tag: (name) => `ifm|${name}` })),
  "glm, IQuest": (calls) => keyValues(calls, { tag: (name) => name.replace("tool_", "iquest_tool_") }),
  "glm, Xing": (calls) => keyValues(calls, { stem: "param" }),
  solar_open2: (calls) =>
    all(
      calls,
      (name, values) =>
        `<|tool_call:start|>${name}\n${each(values, (key, value) => `<|tool_arg:start|>${key}<|tool_arg:value|>${raw(value)}<|tool_arg:end|>\n`)}<|tool_call:end|>`,
    ),
  deepseek_v3: (calls) => deepseek(calls, (name, body) => `function<｜tool▁sep｜>${name}\n\`\`\`json\n${body}\n\`\`\``),
  deepseek_v31: (calls) => deepseek(calls, (name, body) => `${name}<｜tool▁sep｜>${body}`),
  kimi_k2: (calls) =>
    `<|tool_calls_section_begin|>${all(calls, (name, values, at) => `<|tool_call_begin|>functions.${name}:${at}<|tool_call_argument_begin|>${json(values)}<|tool_call_end|>`)}<|tool_calls_section_end|>`,
  mistral_args: (calls) => all(calls, (name, values) => `[TOOL_CALLS]${name}[ARGS]${json(values)}`),
  plamo3: (calls) =>
    plamo(
      "requests",
      all(calls, (name, values) =>
        plamo(
          "request",
          plamo("name", name) + plamo("arguments", `<|plamo:constrain|>json<|plamo:msg|>${json(values)}`),
        ),
      ),
    ),
  harmony: (calls) =>
    messages(
      calls,
      (name, values) =>
        `<|channel|>commentary to=functions.${name} <|constrain|>json<|message|>${json(values)}<|call|>`,
    ),
  beam: (calls) =>
    messages(
      calls,
      (name, values) =>
        ` to=${name}<|channel|>analysis <|constrain|>xml<|message|>${each(values, (key, value) => `<rfl:parameter name="${key}">\n${raw(value)}\n</rfl:parameter>\n`)}<|end|>`,
    ),
  hermes: (calls) => objects(calls, "<tool_call>\n", "\n</tool_call>"),
  "hermes, LongCat": (calls) => objects(calls, "<longcat_tool_call>", "</longcat_tool_call>"),
  granite: (calls) => `<|tool_call|>${json(calls, null, 2)}`,
  "granite, 20B": (calls) => objects(calls, "<function_call> ", ""),
  jamba: (calls) => `<tool_calls>${json(calls)}</tool_calls>`,
  mistral_array: (calls) => `[TOOL_CALLS] ${json(calls)}`,
  llama_json: (calls) =>
    `<|python_tag|>${all(calls, (name, parameters) => json({ name, parameters }), "; ")}<|eom_id|>`,
  phi4: (calls) => `functools${json(calls)}`,
  internlm: (calls) => objects(calls, "<|action_start|> <|plugin|>\n", "<|action_end|>", "parameters"),
  gigachat3: (calls) => objects(calls, "function call<|role_sep|>\n", "</s>"),
  cohere: (calls) =>
    `<|START_ACTION|>[${all(calls, (name, parameters, at) => json({ tool_call_id: `${at}`, tool_name: name, parameters }), ",\n")}]<|END_ACTION|>`,
  inkling: (calls) =>
    all(
      calls,
      (name, args) => `<|message_model|>${name}<|content_invoke_tool_json|>${json({ name, args })}<|end_message|>`,
    ),
  apertus: (calls) => `<|tools_prefix|>${json(calls.map((call) => ({ [call.name]: call.arguments })))}<|tools_suffix|>`,
  pythonic: (calls) => `<|python_start|>[${all(calls, pythonCall, ", ")}]<|python_end|>`,
  "pythonic, LFM2": (calls) => `<|tool_call_start|>[${all(calls, pythonCall, ", ")}]<|tool_call_end|>`,
  "pythonic, Olmo": (calls) => `<function_calls>${all(calls, pythonCall, "\n")}</function_calls>`,
  gemma4: (calls) => all(calls, (name, values) => `<|tool_call>call:${name}${gemma(values, '<|"|>')}<tool_call|>`),
  functiongemma: (calls) =>
    all(calls, (name, values) => `<start_function_call>call:${name}${gemma(values, "<escape>")}<end_function_call>`),
};

/** These count only as the whole reply. */
export const UNMARKED_SPELLINGS = {
  bare_json: (calls) => json(calls),
  "bare_json, fenced": (calls) => `\`\`\`json\n${json(calls, null, 2)}\n\`\`\``,
  "pythonic, bare": (calls) => `[${all(calls, pythonCall, ", ")}]`,
  "pythonic, with no list": (calls) => all(calls, pythonCall, "\n"),
  name_json: (calls) => all(calls, (name, values) => `${name}\n${json(values)}`, "<|assistant|>"),
  "gemma4, stripped": (calls) => all(calls, (name, values) => name + gemma(values, '<|"|>')),
};

const text = { type: "string" };
const object = (properties, required = []) => ({ type: "object", properties, required });

export const TOOLS = [
  { name: "save", schema: object({ path: text, body: text }, ["path", "body"]) },
  {
    name: "find_notes",
    schema: object(
      {
        topic: text,
        count: { type: "integer" },
        strict: { type: "boolean" },
        labels: { type: "array", items: text },
        range: object({ from: { type: "number" }, unit: text }),
      },
      ["topic"],
    ),
  },
  { name: "ping", schema: object({}) },
];

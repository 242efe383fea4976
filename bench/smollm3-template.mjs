// SmolLM3's chat template leaves past calls out of the prompt. This prints it with them written in.
// Usage: node bench/smollm3-template.mjs chat_template.jinja > with-calls.jinja
import { readFileSync } from "node:fs";

const TEXT = String.raw`{{- content.lstrip("\n") + "<|im_end|>\n" -}}`;
const TEXT_AND_CALLS = String.raw`{{- content.lstrip("\n") -}}
{%- for call in message.tool_calls or [] -%}
{{- "\n" if content or not loop.first else "" -}}
{{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
{{- call.function.arguments if call.function.arguments is string else call.function.arguments | tojson -}}
{{- "}\n</tool_call>" -}}
{%- endfor -%}
{{- "<|im_end|>\n" -}}`;

const template = readFileSync(process.argv[2], "utf8");
if (!template.includes(TEXT)) throw new Error(`${process.argv[2]} is not the template that this script knows`);
process.stdout.write(template.replace(TEXT, () => TEXT_AND_CALLS));

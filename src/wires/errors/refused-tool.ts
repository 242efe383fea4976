import type { ToolClue } from "../../conversation/messages.js";
import type { ToolSpec } from "../../reading/schema.js";

/** OpenAI, Groq, Mistral, Vertex. */
const NAME =
  /(?:schema for (?:function|tool)|function name was) ['"`]?([\w.:-]*[\w-])|`([\w.:-]+)` functionDeclaration/i;
/** Gemini has one entry in `tools`, which lists them all. */
const DECLARATION = /function_?declarations\[(\d+)\]/i;
/** `tools.3.` (Anthropic, Bedrock), `tools[3]` (OpenAI), `'tools', 3` (vLLM, Mistral), `Tool 3 function` (SGLang). */
const POSITION = /\btools(?:[.[]|\\*['"], ?)(\d+)|\bTool (\d+) function/;
/** llama.cpp quotes the part of the schema that it cannot read, and Kimi the path to it. */
const FRAGMENT = /(?:Unrecognized schema: (\{.*\})|Error resolving ref ([^\s:]+))/;
const PATH = /At path '[^']*properties\.([^.']+)/;

/** How an error points at one of the request's tools, if it does. */
export function toolClueIn(text: string): ToolClue | undefined {
  const [name, position, fragment] = [[NAME], [DECLARATION, POSITION], [FRAGMENT]].map((patterns) =>
    patterns.flatMap((pattern) => pattern.exec(text)?.slice(1) ?? []).find(Boolean),
  );
  const property = PATH.exec(text)?.[1];
  const quote = fragment ?? (property && `"${property}":`);
  return name || position || quote ? { name, quote, index: position ? Number(position) : undefined } : undefined;
}

/** The tool that a clue points at, among those that were sent, in their order. */
export function toolMeantBy({ name, index, quote }: ToolClue, tools: readonly ToolSpec[]): string | undefined {
  const pointed = tools.find((tool) => tool.name === name) ?? tools[index ?? -1];
  if (pointed || !quote) return pointed?.name;
  const holders = tools.filter(({ schema }) => JSON.stringify(schema).includes(quote));
  // Every tool with the faulty fragment is at fault, but a sound tool may have a parameter of the same name.
  return holders.length === 1 || !quote.endsWith(":") ? holders[0]?.name : undefined;
}

import type { ContentPart } from "../../conversation/content.js";
import { callsOf, type Message, textOf } from "../../conversation/messages.js";
import type { ToolSpec } from "../../reading/schema.js";
import type { ModelRequest } from "../../wires/codec.js";
import { plainest, UnsendableMedia } from "../../wires/media.js";
import { plainSchema } from "../../wires/strict-schema.js";

export const CALL_OPEN = "<tool_call>";
export const CALL_CLOSE = "</tool_call>";

/** Only `markup` may become a control token. A string stays text, whatever it spells. */
export type PromptPiece = string | { markup: string };

export interface PromptTurn {
  role: "system" | "user" | "model";
  pieces: PromptPiece[];
}

const tagged = (tag: string, text: string): PromptPiece[] => [
  { markup: `<${tag}>` },
  `\n${text}\n`,
  { markup: `</${tag}>` },
];
const lines = (blocks: PromptPiece[][]): PromptPiece[] =>
  blocks.flatMap((block, at) => (at ? ["\n", ...block] : block));

/** JSON with a space after each separator, as the chat templates that models were trained on write it. */
const spaced = (value: unknown): string => JSON.stringify(value, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");

function toolGuide(tools: readonly ToolSpec[]): PromptPiece[] {
  const entries = tools.map((tool) =>
    spaced({
      type: "function",
      function: { name: tool.name, description: tool.description ?? "", parameters: plainSchema(tool) },
    }),
  );
  return [
    `### Tools\n\nThese functions are yours to call:\n\n<tools>\n${entries.join("\n")}\n</tools>\n\n`,
    // Shown only the form, SmolLM3 seldom opens a call with the tag. Told of the tags in words, it mostly does.
    "To call a function, start your reply with ",
    { markup: CALL_OPEN },
    " and keep the whole call within ",
    { markup: CALL_OPEN + CALL_CLOSE },
    " XML tags:\n",
    ...tagged("tool_call", '{"name": <function name>, "arguments": <JSON object>}'),
  ];
}

/** A message with its text files written out. Throws `UnsendableMedia` for any other file, and for an image. */
export function asText(message: Message): Message {
  const written = (parts: ContentPart[]) =>
    parts
      .map(plainest)
      .map((part) => {
        if (part.type !== "text")
          throw new UnsendableMedia(part, "a local model cannot take images, or any file but text");
        return part.text;
      })
      .join("\n");
  if (message.role === "user") return message.parts ? { ...message, text: written(message.parts) } : message;
  if (message.role === "assistant") return message;
  const results = message.results.map((result) =>
    result.parts ? { ...result, content: written(result.parts) } : result,
  );
  return { ...message, results };
}

function turnOf(message: Message): PromptTurn {
  if (message.role === "user") return { role: "user", pieces: [message.text] };
  if (message.role === "tool")
    return { role: "user", pieces: lines(message.results.map(({ content }) => tagged("tool_response", content))) };
  const text = textOf(message.parts);
  const calls = callsOf(message).map(({ name, arguments: values }) =>
    tagged("tool_call", spaced({ name, arguments: values })),
  );
  return { role: "model", pieces: lines(text ? [[text], ...calls] : calls) };
}

/**
 * The conversation as turns that alternate, with tools and calls written out. Many chat templates leave tools or past
 * calls out, so a model's own template is trusted with nothing but the frame of each turn.
 */
export function turnsOf({ system, tools, messages, choice }: ModelRequest): PromptTurn[] {
  const given: PromptTurn[] = [
    ...(system ? [{ role: "system" as const, pieces: [system] }] : []),
    ...(tools.length && choice !== "omit" ? [{ role: "system" as const, pieces: toolGuide(tools) }] : []),
    ...messages.map(turnOf),
  ];
  const turns: PromptTurn[] = [];
  for (const turn of given) {
    const last = turns.at(-1);
    if (last?.role === turn.role) last.pieces.push("\n\n", ...turn.pieces);
    else turns.push(turn);
  }
  return turns;
}

import type { CallToolResult } from "@modelcontextprotocol/client";
import { clipMiddle } from "../../base/clip.js";

/** One result must not be able to fill a context window. */
const MAX_RESULT_LENGTH = 100_000;

/** A result as the model reads it. What is not text is named, so that the model knows that it is missing. */
export function resultText({ content, structuredContent }: CallToolResult): string {
  const pieces = content.map(pieceOf);
  // Servers are asked to repeat their structured content as text, and not all do.
  const structured = structuredContent === undefined ? [] : [JSON.stringify(structuredContent)];
  const isRepeated = content.some((block) => block.type === "text" && /^\s*[{[]/.test(block.text));
  const text = [...pieces, ...(isRepeated ? [] : structured)].join("\n");
  return clipMiddle(text, MAX_RESULT_LENGTH) || "(no output)";
}

const notShown = (what: string, base64: string): string =>
  `[${what}, ${Buffer.byteLength(base64, "base64")} bytes, not shown]`;

function pieceOf(block: CallToolResult["content"][number]): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return notShown(block.mimeType, block.data);
    case "resource_link":
      return `[link to ${block.name}: ${block.uri}]`;
    case "resource": {
      const { resource } = block;
      return "text" in resource ? `[${resource.uri}]\n${resource.text}` : notShown(resource.uri, resource.blob);
    }
  }
}

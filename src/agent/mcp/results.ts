import type { CallToolResult } from "@modelcontextprotocol/client";
import { clipMiddle } from "../../base/clip.js";
import { asObject, type Json, parseJson } from "../../base/json.js";
import type { ContentPart, MediaPart } from "../../conversation/content.js";

/** One result must not be able to fill a context window. */
const MAX_RESULT_LENGTH = 100_000;
/** What every wire takes. Any other type would fail the request, and the run with it. */
const SHOWN_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"];
/** The length of the base64 of 5 MB, above which Anthropic refuses a picture. */
const MAX_MEDIA_LENGTH = 7_000_000;

type Block = CallToolResult["content"][number];

/** A result as the model gets it, after `lead`. What cannot be shown is named, so that the model knows that it is missing. */
export function resultParts(
  { content, structuredContent, isError }: CallToolResult,
  lead: string,
  showsMedia: boolean,
): ContentPart[] {
  const pieces = [
    ...content.map((block) => pieceOf(block, showsMedia && !isError)),
    ...beyond(content, structuredContent as Json | undefined),
  ];
  const joined: (string | MediaPart)[] = [];
  for (const piece of pieces) {
    const follows = typeof piece === "string" && typeof joined.at(-1) === "string";
    joined.push(follows ? `${joined.pop()}\n${piece}` : piece);
  }
  const filled = joined.some(Boolean) ? joined.filter(Boolean) : ["(no output)"];
  const each = MAX_RESULT_LENGTH / filled.filter((piece) => typeof piece === "string").length;
  return [...(lead ? [lead.trimEnd()] : []), ...filled].map((piece) =>
    typeof piece === "string" ? { type: "text", text: clipMiddle(piece, Math.max(each, lead.length)) } : piece,
  );
}

/** Servers are asked to repeat their structured content as text. Some do not, and some repeat their content in it. */
function beyond(content: Block[], structured: Json | undefined): string[] {
  const given = new Set(content.flatMap(payloadOf));
  if (structured === undefined || [...given].some((text) => /^\s*[{[]/.test(text) && parseJson(text))) return [];
  const isGiven = (value: unknown) =>
    typeof value === "string" ? given.has(value) : payloadOf(asObject(value) as Block).some((text) => given.has(text));
  const isRepeat = (value: Json): boolean =>
    isGiven(value) || (Array.isArray(value) && value.length > 0 && value.every(isGiven));
  if (given.size && Object.values(structured ?? {}).every(isRepeat)) return [];
  // A short value that equals the text is cheaper to repeat than to explain.
  const once = (_key: string, value: unknown) =>
    typeof value === "string" && value.length > 20 && given.has(value) ? "(as given beside this)" : value;
  return [JSON.stringify(structured, once)];
}

function payloadOf(block: Block | undefined): string[] {
  const { text, data, blob } = (block?.type === "resource" ? block.resource : (block ?? {})) as Record<string, unknown>;
  const payload = block?.type ? (text ?? data ?? blob) : undefined;
  return typeof payload === "string" ? [payload] : [];
}

function pieceOf(block: Block, mayShow: boolean): string | MediaPart {
  const medium = (what: string, mediaType: string, data: string): string | MediaPart =>
    mayShow && data && SHOWN_TYPES.includes(mediaType) && data.length <= MAX_MEDIA_LENGTH
      ? { type: mediaType.startsWith("image/") ? "image" : "file", mediaType, data }
      : `[${what}, ${Buffer.byteLength(data, "base64")} bytes, not shown]`;
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return medium(block.mimeType, block.mimeType, block.data);
    case "resource_link":
      return `[link to ${block.name}: ${block.uri}]`;
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return `[${resource.uri}]\n${resource.text}`;
      return medium(resource.uri, resource.mimeType ?? "", resource.blob);
    }
  }
}

/** Pictures and files as a caller gives them, in a prompt or as a tool's result. */
import { UsageError } from "../base/errors.js";
import { fingerprint } from "../conversation/client-history.js";
import { type ContentPart, isMedia, type MediaPart, mediaAt } from "../conversation/content.js";

/** `data` is bytes or base64. A `url` is fetched by the provider. */
export type Part =
  | { type: "text"; text: string }
  | ({ type: "image" | "file"; mediaType: string; name?: string } & (
      | { data: Uint8Array | ArrayBuffer | string }
      | { url: string }
    ));

/** No provider takes a request that is larger. */
const MAX_BYTES = 50 * 2 ** 20;
/** From the registry, so that a tool which was built against another copy of unloop is understood. */
const PARTS = Symbol.for("unloop.content");

export interface Content {
  readonly [PARTS]: ContentPart[];
}

/** Makes a tool's result of text, pictures and files. */
export const content = (parts: readonly Part[]): Content => ({ [PARTS]: readParts(parts, "content") });

export const partsOf = (value: unknown): ContentPart[] | undefined => (value as Partial<Content> | undefined)?.[PARTS];

/** `subject` names the list in the error that a wrong part gets. */
export function readParts(parts: readonly Part[], subject: string): ContentPart[] {
  if (!Array.isArray(parts)) throw new UsageError("invalid_content", `${subject} must be a list of parts`);
  return parts.map((part, at) =>
    readPart(part, (problem) => new UsageError("invalid_content", `${subject}[${at}] ${problem}`)),
  );
}

function readPart(part: Part, refuse: (problem: string) => Error): ContentPart {
  if (part?.type === "text" && typeof part.text === "string") return { type: "text", text: part.text };
  if (part?.type !== "image" && part?.type !== "file")
    throw refuse('must be { type: "text", text } or { type: "image" or "file", mediaType, data }');
  if (typeof part.mediaType !== "string" || !/^[\w.+-]+\/[\w.+-]+\s*(?:;|$)/.test(part.mediaType))
    throw refuse('needs a mediaType, such as "image/png" or "application/pdf"');
  const mediaType = part.mediaType
    .toLowerCase()
    .replace(/\s*;.*/s, "")
    .replace(/^image\/jpg$/, "image/jpeg");
  const type = mediaType.startsWith("image/") ? "image" : "file";
  const given = "data" in part ? part.data : part.url;
  const source = typeof given === "string" && /^(?:data|https?):/i.test(given) ? mediaAt(type, given) : { data: given };
  const described = { type, mediaType, ...(typeof part.name === "string" && { name: part.name }) } as const;
  if ("url" in source && /^http/i.test(source.url)) return { ...described, url: source.url };
  const data = "data" in source ? base64Of(source.data) : undefined;
  if (!data) throw refuse("needs data that is bytes or base64, or a url that starts with http");
  if (Buffer.byteLength(data, "base64") > MAX_BYTES) throw refuse(`is larger than ${MAX_BYTES / 2 ** 20} MB`);
  return { ...described, data };
}

function base64Of(data: unknown): string | undefined {
  if (data instanceof ArrayBuffer) return Buffer.from(data).toString("base64");
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("base64");
  if (typeof data !== "string") return undefined;
  const joined = data.replace(/[\r\n]/g, "");
  return /[^\w+/=-]/.test(joined) ? undefined : Buffer.from(joined, "base64").toString("base64");
}

export const textIn = (parts: readonly ContentPart[]): string =>
  parts.flatMap((part) => (isMedia(part) ? [] : part.text)).join("\n");

/** A result's text names each picture, so that a new one is progress and the same one is not. */
export function resultWith(parts: ContentPart[]): { content: string; parts?: ContentPart[] } {
  const named = (part: MediaPart) => `[${part.name ?? part.mediaType} ${fingerprint(part).slice(0, 12)}]`;
  const text = parts.map((part) => (isMedia(part) ? named(part) : part.text)).join("\n");
  return { content: text, ...(parts.some(isMedia) && { parts }) };
}

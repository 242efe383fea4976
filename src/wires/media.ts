// Images and files on their way to a model, on any wire.

import { isUtf8 } from "node:buffer";
import { type ContentPart, isMedia, type MediaPart } from "../conversation/content.js";
import {
  type Message,
  type ModelResult,
  type ProviderFault,
  partsIn,
  type ToolResult,
} from "../conversation/messages.js";
import { NotPortable } from "./codec.js";

export const PDF = "application/pdf";
const TEXT_TYPE =
  /^text\/|^application\/(?:x-)?(?:json|ndjson|xml|yaml|toml|sql|sh|javascript|typescript|[\w.-]+\+(?:json|xml))$/;

const CANNOT_TAKE = "this model cannot take";

export const refusesMedia = (result: ModelResult): boolean =>
  result.type === "fault" && result.message.startsWith(CANNOT_TAKE);

function described(part: MediaPart): string {
  const name = part.name
    ? `the ${part.type} ${JSON.stringify(part.name)}`
    : part.type === "file"
      ? "a file"
      : "an image";
  return `${name} (${part.mediaType}${"url" in part ? ", given by its URL" : ""})`;
}

/** An image or a file that a wire has no form for. `reason` says what the wire does take. */
export class UnsendableMedia extends NotPortable {
  readonly fault: ProviderFault;

  constructor(part: MediaPart, reason: string) {
    super(described(part));
    this.fault = { type: "fault", kind: "fatal", message: `${CANNOT_TAKE} ${this.message}: ${reason}` };
  }
}

/** For the `catch` around the writing of a request. */
export function unsendable(error: unknown): ProviderFault {
  if (error instanceof UnsendableMedia) return error.fault;
  throw error;
}

export const isTextFile = (part: MediaPart): boolean => TEXT_TYPE.test(part.mediaType);

/** A part in the form that most models take: a file of text as that text, and a file that is a picture as an image. */
export function plainest(given: ContentPart): ContentPart {
  if (!isMedia(given)) return given;
  const part = { ...given, mediaType: given.mediaType.replace(/\s*;.*/s, "").toLowerCase() };
  if (part.mediaType.startsWith("image/")) return { ...part, type: "image" };
  if (!isTextFile(part) || "url" in part) return part;
  const bytes = Buffer.from(part.data, "base64");
  if (!isUtf8(bytes)) throw new UnsendableMedia(part, "its text is not in UTF-8");
  return { type: "text", text: `${part.name ? `The file ${JSON.stringify(part.name)}` : "A file"}:\n${bytes}` };
}

/** For where a result can hold only text. `media` is to follow the results, as a user's content. */
export function mediaApart({ name, content, parts: given }: ToolResult): { text: string; media: ContentPart[] } {
  const parts = given?.map(plainest);
  const media = parts?.filter(isMedia) ?? [];
  return {
    text: parts?.map((part) => (isMedia(part) ? `(The ${part.type} follows.)` : part.text)).join("\n") ?? content,
    media: media.length ? [{ type: "text", text: `From ${name}:` }, ...media] : [],
  };
}

const SAYS_IMAGE = /image|\bvision\b|multi-?modal/i;
const SAYS_FILE = /(?:\b|_)(?:file|pdf|document)s?(?:\b|_)/i;
/** How servers refuse a part without saying which kind it is. */
const SAYS_PART = /(?:media|mime|content|part)\W{0,3}_?type|content\W{0,3} must be a string|invalid message format/i;
const SAYS_FAULTY =
  /too large|exceed|unsupported image|invalid.(?:image|base64)|(?:process|load|download|decode) (?:the )?image/i;

/** A fault that says so, if the server refused the request for its images or files. */
export function explainMedia(result: ModelResult, messages: readonly Message[], modelId: string): ModelResult {
  if (result.type !== "fault" || result.kind !== "fatal" || result.toolClue) return result;
  const sent = messages.flatMap(partsIn).map(plainest).filter(isMedia);
  // A model's name may hold any of the words, and so may a link to the docs.
  const words = result.message.replace(/https?:\S+|[\w./:-]+/g, (word) =>
    word.startsWith("http") || word.replace(/[.:]+$/, "") === modelId ? "" : word,
  );
  const named = sent.filter(({ type }) => (type === "image" ? SAYS_IMAGE : SAYS_FILE).test(words));
  const meant = named.length || !SAYS_PART.test(words) ? named : sent;
  if (!meant.length) return result;
  const images = SAYS_FAULTY.test(words) ? "one of the images" : "images";
  const subjects = [...new Set(meant.map((part) => (part.type === "image" ? images : described(part))))];
  const listed = subjects.length > 3 ? [...subjects.slice(0, 2), "another that it was sent"] : subjects;
  return { ...result, message: `${CANNOT_TAKE} ${listed.join(" or ")}: ${result.message}` };
}

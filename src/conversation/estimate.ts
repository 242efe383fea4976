import { imageMeta } from "image-meta";
import { isMedia, type MediaPart } from "./content.js";
import { type Message, partsIn } from "./messages.js";

export const CHARACTERS_A_TOKEN = 4;
/** About what a provider charges for a picture of the largest size that it keeps. Larger ones are scaled down. */
const TOKENS_A_PICTURE = 1600;
const PIXELS_A_TOKEN = 750;
/** OpenAI's charge for the smallest picture. */
const LEAST_TOKENS_A_PICTURE = 85;
/** A page goes to the model as its text and as a picture. */
const TOKENS_A_PAGE = 2250;
/** For a PDF that keeps its list of pages compressed. */
const BYTES_A_PAGE = 50_000;

export const mediaIn = (message: Message): number => partsIn(message).filter(isMedia).length;

const measured = new WeakMap<MediaPart, number>();

function tokensOf(part: MediaPart): number {
  if (!("data" in part)) return TOKENS_A_PICTURE;
  const tokens = measured.get(part) ?? measure(part, Buffer.from(part.data, "base64"));
  measured.set(part, tokens);
  return tokens;
}

function measure({ type, mediaType }: MediaPart, bytes: Buffer): number {
  if (mediaType === "application/pdf") {
    const pages = bytes.toString("latin1").match(/\/Type\s{0,4}\/Page\b/g)?.length;
    return (pages ?? Math.ceil(bytes.length / BYTES_A_PAGE)) * TOKENS_A_PAGE;
  }
  if (type === "file") return Math.ceil(bytes.length / CHARACTERS_A_TOKEN);
  try {
    const { width, height } = imageMeta(bytes);
    const tokens = Math.ceil((width * height) / PIXELS_A_TOKEN) || TOKENS_A_PICTURE;
    return Math.min(TOKENS_A_PICTURE, Math.max(LEAST_TOKENS_A_PICTURE, tokens));
  } catch {
    // Whether it is a picture is the provider's to say. Until then it counts as a large one.
    return TOKENS_A_PICTURE;
  }
}

/** A guess at a request's input, for where no tokenizer is at hand. */
export function estimateTokens(system: string, messages: readonly Message[], tools: readonly object[]): number {
  return Math.ceil((system.length + JSON.stringify(tools).length + totalWeight(messages)) / CHARACTERS_A_TOKEN);
}

/** Characters of a message that a model reads as text. */
export function sizeOf(message: Message): number {
  if (message.role === "user") return message.text.length;
  if (message.role === "tool") return message.results.reduce((sum, result) => sum + result.content.length, 0);
  return message.parts.reduce((sum, part) => {
    if (part.type === "call") return sum + JSON.stringify(part.arguments).length;
    return sum + (part.type === "text" ? part.text.length : 0);
  }, 0);
}

/** The room that a message takes in the window, in characters: a picture counts as the text that would cost as much. */
export const weightOf = (message: Message): number =>
  partsIn(message).reduce(
    (sum, part) => sum + (isMedia(part) ? tokensOf(part) * CHARACTERS_A_TOKEN : 0),
    sizeOf(message),
  );

export const totalWeight = (messages: readonly Message[]): number =>
  messages.reduce((sum, message) => sum + weightOf(message), 0);

import { imageMeta } from "image-meta";
import type { Part } from "../../agent/content.js";

const TYPES: Record<string, string> = { png: "image/png", jpg: "image/jpeg", gif: "image/gif", webp: "image/webp" };
/** Past either, Anthropic refuses the whole request. The bytes are those of 5 MB of base64. */
const MAX_BYTES = 3_750_000;
const MAX_SIDE = 8000;

/** Nothing for bytes that are no picture of a kind that every wire takes. */
export function pictureOf(bytes: Buffer, name: string): Part | undefined {
  if (!/\.(?:png|jpe?g|gif|webp)$/i.test(name)) return undefined;
  const { type = "", width, height } = imageMeta(bytes);
  const mediaType = TYPES[type];
  if (bytes.length > MAX_BYTES || Math.max(width, height) > MAX_SIDE)
    throw new Error(
      `${name} is too large to show, at ${width} by ${height} and ${bytes.length} bytes. Make a smaller copy in $TMPDIR.`,
    );
  return mediaType ? { type: "image", mediaType, data: bytes } : undefined;
}

/** A run's pictures and files. What a tool or a user calls one is never trusted to say how a browser treats it. */
import type { Context } from "hono";
import { html } from "hono/html";
import { clip } from "../../base/clip.js";
import { UsageError } from "../../base/errors.js";
import { own } from "../../base/json.js";
import { plainLine } from "../../base/plain-text.js";
import { type ContentPart, isMedia, type MediaPart } from "../../conversation/content.js";
import type { Journal } from "../../journal/journal.js";
import { hashIn, readMedia } from "../../journal/media.js";
import type { Html, PageContent } from "./parts.js";

/** The only types that are served, by the ending of the address. None of the pictures can hold a script. */
const TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  pdf: "application/pdf",
  bin: "application/octet-stream",
};

const isShown = (type: string | undefined): boolean => type?.startsWith("image/") === true;

/** For `/media/HASH.ENDING`. Anything but a picture is a download. */
export async function serveMedia(context: Context, { db }: Journal): Promise<Response> {
  const [, hash, ending = ""] = /^([\da-f]{64})\.(\w+)$/.exec(context.req.param("file") ?? "") ?? [];
  const type = own(TYPES, ending);
  const bytes = hash && type && (await readMedia(db, hash));
  if (!bytes) throw new UsageError("unknown_file", "the journal has no such picture or file");
  return context.body(new Uint8Array(bytes), 200, {
    "Content-Type": type,
    "Content-Disposition": isShown(type) ? "inline" : `attachment; filename="${hash.slice(0, 12)}.${ending}"`,
    "Cache-Control": "no-store",
  });
}

export function mediaList(parts: readonly ContentPart[] = []): PageContent {
  const items = parts.filter(isMedia).map((part) => html`<li>${mediaItem(part)}</li>`);
  return items.length > 0 && html`<ul class="media">${items}</ul>`;
}

function mediaItem(part: MediaPart): Html {
  const [hash, name] = [hashIn(part), clip(plainLine(part.name ?? part.mediaType), 120)];
  if (!hash)
    return html`<span>${name}</span> <span class="quiet">${"url" in part && `is not stored: the provider was given ${clip(plainLine(part.url), 300)}`}</span>`;
  const ending = Object.keys(TYPES).find((known) => TYPES[known] === part.mediaType) ?? "bin";
  const path = `/media/${hash}.${ending}`;
  return isShown(TYPES[ending])
    ? html`<a href="${path}"><img src="${path}" alt="${name}" title="${name}" loading="lazy"></a>`
    : html`<a href="${path}">Download ${name}</a>`;
}

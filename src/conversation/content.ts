/** A picture or a document. It has its bytes, in base64, or a URL that the provider fetches. */
export type MediaPart = { type: "image" | "file"; mediaType: string; name?: string } & (
  | { data: string }
  | { url: string }
);

export type ContentPart = { type: "text"; text: string } | MediaPart;

export const isMedia = (part: ContentPart): part is MediaPart => part.type !== "text";

/** Its bytes as a `data:` URL, or the URL that it has. */
export const urlOf = (part: MediaPart): string =>
  "url" in part ? part.url : `data:${part.mediaType};base64,${part.data}`;

/** The reverse of `urlOf`. */
export function mediaAt(type: MediaPart["type"], url: string, name?: string): MediaPart {
  const [head, mediaType] = /^data:([^;,]*)[^,]*;base64,/i.exec(url.slice(0, 300)) ?? [];
  const usual = type === "image" ? "image/png" : "application/pdf";
  return { type, name, mediaType: mediaType || usual, ...(head ? { data: url.slice(head.length) } : { url }) };
}

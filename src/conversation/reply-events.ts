/** What a piece of a streamed reply belongs to. */
export type PieceKind = "text" | "reasoning" | "call";

/** Hears each piece that the model produced, and nothing else. */
export type OnPiece = (kind: PieceKind, text: string) => void;

/** Hears the pieces that a person could be shown. */
export type OnWords = (kind: Exclude<PieceKind, "call">, text: string) => void;

/**
 * When an event of a stream may go to a client, if it holds no text.
 * - `content`: now, with whatever waits before it.
 * - `opens`: with the content that follows it, so that the client never gets an empty block.
 * - `follows`: as soon as all before it has gone.
 * - `held`: once the whole reply is known to be good, and so with every event after it.
 */
export type Passage = "content" | "opens" | "follows" | "held";

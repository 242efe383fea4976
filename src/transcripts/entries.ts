/** Something that one party said. Tool results have the role `tool`, whichever turn carried them. */
export interface Utterance {
  role: string;
  text: string;
  time?: string;
}

export interface Conversation {
  /** An id that holds in every export, so that a new export is not read again. */
  id?: string;
  /** How a citation names it, in a file that holds several. */
  name?: string;
  /** What the model is told about it. */
  about?: string;
}

/** The start of a line in a log. */
export interface TranscriptPlace {
  offset: number;
  line: number;
}

/** What a reader makes of a transcript, in order. */
export type TranscriptEntry =
  | ({ type: "conversation" } & Conversation)
  /** It takes the next index, even with nothing in it to show. */
  | { type: "message"; parts: Utterance[] }
  | ({ type: "place" } & TranscriptPlace)
  /** A part that could not be read, in a file whose other parts can. */
  | { type: "problem"; message: string }
  | { type: "half_written_line" };

export const message = (parts: Utterance[]): TranscriptEntry => ({ type: "message", parts });

import type { Finish, ProviderFault, RawCallPart, TokenCounts } from "../conversation/messages.js";

export interface LoggedResult {
  id?: string;
  content: string;
  isError: boolean;
  /** Who kept the call from running. */
  refusedBy?: "person" | "rules";
}

/**
 * Something that one party said. Tool results have the role `tool`, whichever turn carried them.
 *
 * A memory folder knows its place in a transcript by a digest of every role, text and time so far. So a reader never
 * changes or drops what a release has read: it marks that `isInjected`, and marks what it reads besides `isAdded`.
 */
export interface Utterance {
  role: string;
  text: string;
  time?: string;
  /** The name that the transcript gives besides the role. */
  speaker?: string;
  /** The agent's program wrote it, whatever its role says. */
  isInjected?: true;
  isAdded?: true;
  /** A person said it while the agent was at work. */
  isAside?: true;
  /** A note on progress, which is no answer. */
  isCommentary?: true;
  /** It begins a turn of its own, where one message holds several. */
  opensTurn?: true;
  call?: RawCallPart;
  result?: LoggedResult;
}

export type Agent = "claude-code" | "codex" | "gemini-cli" | "copilot-cli" | "cursor" | "opencode" | "pi" | "aider";

/** What a log records besides words. */
export interface Circumstances {
  /** As it was written, which may be in words. It stands for a part that has no time of its own. */
  time?: string;
  /** The folder in which the agent worked. The first one in a conversation counts. */
  project?: string;
  /** What the session is called, where a line of its log says so. */
  title?: string;
  /** The program that wrote the log. */
  agent?: Agent;
  /** Its number, in a log that is read whole. */
  line?: number;
  /** Where it is, if it holds text that no reader understood. */
  unreadAt?: string;
  /** The ids of the session and of this line, which a copy keeps. */
  sessionId?: string;
  lineId?: string;
  /** The session starts with a copy of another's history. */
  isFork?: boolean;
  /** The lines of one reply share it, and each repeats the reply's usage. */
  replyId?: string;
  model?: string;
  finish?: Finish;
  usage?: TokenCounts;
  /** The session's tokens so far. A usage that leaves it as it was has been reported before. */
  totalTokens?: number;
  fault?: ProviderFault;
  /** A request failed, and the agent's program was going to send it again. */
  retriedFault?: ProviderFault;
  /** A hook did not let the agent stop. */
  isSentBack?: boolean;
  /** The agent's program ended the turn, and had no answer to show. */
  lacksAnswer?: boolean;
  /** A person stopped the agent. */
  isInterrupted?: boolean;
}

/** One line of an agent's log. */
export interface LogLine extends Circumstances {
  parts: Utterance[];
}

export interface Conversation {
  /** An id that holds in every export, so that a new export is not read again. */
  id?: string;
  /** How a citation names it, in a file that holds several. */
  name?: string;
  /** What the model is told about it. */
  about?: string;
  /** When it began. */
  time?: string;
  project?: string;
}

/** The start of a line in a log. */
export interface TranscriptPlace {
  offset: number;
  line: number;
}

/** What a reader makes of a transcript, in order. */
export type TranscriptEntry =
  /** With `hidesCalls`, tools may have run that the transcript does not show. `isPrivate` keeps it from every model. */
  | ({ type: "conversation"; agent?: Agent; hidesCalls?: true; isPrivate?: boolean } & Conversation)
  /** A `message` takes the next index, even with nothing in it to show. An `event` takes none. */
  | ({ type: "message" | "event" } & LogLine)
  | ({ type: "place" } & TranscriptPlace)
  /** A part that could not be read, in a file whose other parts can. */
  | { type: "problem"; message: string }
  | { type: "half_written_line" };

export const message = (parts: Utterance[]): TranscriptEntry => ({ type: "message", parts });

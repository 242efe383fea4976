/** The logs in which a line does not tell its own meaning, or which their agent writes anew. None can be resumed. */

import { isObject, type Json, type JsonObject } from "../base/json.js";
import type { LogRecord } from "./agent-parts.js";
import { opensCopilot, readCopilot } from "./copilot.js";
import { opensCursor, readCursor } from "./cursor.js";
import type { TranscriptEntry } from "./entries.js";
import { readGemini } from "./gemini.js";
import { opensGemini } from "./gemini-history.js";
import { opensPi, readPi } from "./pi.js";

export type LogReader = (records: LogRecord[], path?: string) => Iterable<TranscriptEntry>;

const READERS: [opens: (first: JsonObject) => boolean, read: LogReader][] = [
  [opensGemini, readGemini],
  [opensCopilot, readCopilot],
  [opensPi, readPi],
  [opensCursor, readCursor],
];

/** The reader of the log that begins with this record. */
export const wholeLogReader = (first: Json | undefined): LogReader | undefined =>
  isObject(first) ? READERS.find(([opens]) => opens(first))?.[1] : undefined;

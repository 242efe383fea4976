/** opencode's sessions as they lie on disk: in a database, or in older releases in a tree of files. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../base/errors.js";
import { asObject, asString, isTooDeep, type Json, type JsonObject, parseJson } from "../base/json.js";
import { textIn } from "../base/text-file.js";
import { Sqlite } from "../journal/sqlite.js";
import type { TranscriptEntry } from "./entries.js";
import { field } from "./messages.js";
import { NoTranscript } from "./no-transcript.js";
import { readOpencode } from "./opencode.js";
import { notUnderstood } from "./unread.js";

type Row = Record<string, string | number | null>;
type Query = (sql: string, ...values: string[]) => Row[];

const CURSOR_TABLES = ["cursorDiskKV", "ItemTable", "blobs"];

function objectIn(text: unknown): JsonObject | undefined {
  const value = parseJson(asString(text) ?? "") ?? null;
  return isTooDeep(value) ? undefined : asObject(value);
}

/** One that is damaged in any part is null, which the reader reports. */
const messageFrom = (info: JsonObject | undefined, parts: (JsonObject | undefined)[]): Json =>
  info && parts.every((part) => part !== undefined) ? { info, parts } : null;

/** Holds one session at a time. The database is another program's, so it is opened only to be read. */
export async function* readDatabase(path: string): AsyncGenerator<TranscriptEntry> {
  const database = new Sqlite(path, { readOnly: true });
  const query: Query = (sql, ...values) => {
    try {
      return database.all<Row>(sql, ...values);
    } catch (cause) {
      throw new Error(`the database cannot be read: ${messageOf(cause)}`, { cause });
    }
  };
  try {
    yield* sessionsIn(query);
  } finally {
    database.close();
  }
}

function* sessionsIn(query: Query): Generator<TranscriptEntry> {
  const tables = query("select name from sqlite_master where type = 'table'").map(({ name }) => String(name));
  if (CURSOR_TABLES.some((name) => tables.includes(name)))
    throw new Error("it is a database of Cursor's, which is not read: give its agent-transcripts, or export the chat");
  if (!tables.includes("session")) throw new NoTranscript("it is a database, and not opencode's");
  const sessions = query(
    "select id, title, directory, revert, time_created from session where parent_id is null order by time_created, id",
  );
  for (const { revert, time_created: created = null, ...session } of sessions) {
    const id = String(session.id);
    const messages = messagesIn(query, id);
    const hasNewerForm = () =>
      tables.includes("session_message") &&
      query("select 1 from session_message where session_id = ? and type = 'user' limit 1", id).length > 0;
    if (!messages.length && hasNewerForm()) yield notUnderstood(`what session ${id} holds`);
    else yield* readOpencode({ ...session, revert: objectIn(revert) ?? null, time: { created } }, messages);
  }
}

function messagesIn(query: Query, session: string): Json[] {
  const parts = new Map<unknown, (JsonObject | undefined)[]>();
  const messages = query("select id, data from message where session_id = ? order by time_created, id", session);
  for (const { id } of messages) parts.set(id, []);
  for (const { message_id, data } of query(
    "select message_id, data from part where session_id = ? order by id",
    session,
  ))
    parts.get(message_id)?.push(objectIn(data));
  return messages.map(({ id = null, data }) => {
    const info = objectIn(data);
    return messageFrom(info && { ...info, id }, parts.get(id) ?? []);
  });
}

/** The messages of `storage/session/PROJECT/SESSION.json`, which are in `storage/message` and `storage/part`. */
export function storedMessages(session: JsonObject, path: string | undefined): Json[] {
  const storage = path && join(path, "..", "..", "..");
  if (!storage || !existsSync(join(storage, "message")))
    throw new Error("it is an opencode session without its messages: give the whole storage folder");
  const filesOf = (kind: string, owner: JsonObject | undefined) => {
    const id = asString(field(owner, "id")) ?? "";
    const folder = join(storage, kind, id);
    const names = /^\w+$/.test(id) && existsSync(folder) ? readdirSync(folder).sort() : [];
    return names
      .filter((name) => name.endsWith(".json"))
      .map((name) => objectIn(textIn(readFileSync(join(folder, name)))));
  };
  const startOf = (info: JsonObject | undefined) => Number(field(asObject(field(info, "time")), "created")) || 0;
  return filesOf("message", session)
    .sort((one, other) => startOf(one) - startOf(other))
    .map((info) => messageFrom(info, filesOf("part", info)));
}

import { Socket } from "node:net";
import { type Dialect, type Kysely, PostgresAdapter, PostgresDialect } from "kysely";
import { optionalPeer } from "../base/optional-peer.js";

const CONNECTIONS = 8;
const CONNECT_TIMEOUT_MS = 15_000;
/** A server that has frozen, or a link that has gone without a word, would keep a query waiting for ever. */
export const SILENCE_MS = 20_000;
/** A process that freezes inside a transaction would hold its job's row, and nobody could take the job over. */
const IDLE_TRANSACTION_MS = 15_000;

/** Whether other machines may be using this database. */
export const isShared = <Tables>(db: Kysely<Tables>): boolean => db.getExecutor().adapter instanceof PostgresAdapter;

export const connectionTo = (store: string) => ({
  connectionString: store,
  keepAlive: true,
  connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  stream: newSocket,
});

/** It does not wait for the server to answer its goodbye, which would keep the process from ending. */
function newSocket(): Socket {
  const socket = new Socket();
  return socket.once("finish", () => socket.destroy());
}

/** Closing a silent connection fails its query, and also takes it out of the pool. An idle one is closed sooner. */
function impatientSocket(): Socket {
  const socket = newSocket();
  const giveUp = () => socket.destroy(new Error(`the store gave no answer for ${SILENCE_MS / 1000} s`));
  return socket.setTimeout(SILENCE_MS, giveUp);
}

export async function postgresDialect(store: string): Promise<Dialect> {
  const { default: pg } = await optionalPeer<typeof import("pg")>("pg", "a PostgreSQL store", "pg bullmq");
  const types = new pg.TypeOverrides();
  // Counts and sums then arrive as numbers, as they do from SQLite.
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  const pool = new pg.Pool({
    ...connectionTo(store),
    stream: impatientSocket,
    types,
    max: CONNECTIONS,
    application_name: "unloop",
    idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
  });
  // An unheard error event would end the process. The pool replaces a broken connection, and a query that needed it fails.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return new PostgresDialect({ pool });
}

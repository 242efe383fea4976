import { randomBytes } from "node:crypto";
import pg from "pg";
import { describe, onTestFinished } from "vitest";

const SERVER = process.env.UNLOOP_TEST_POSTGRES;
const HOW = "set UNLOOP_TEST_POSTGRES to a URL such as postgres://postgres@127.0.0.1:5432/postgres";

/** Like `describe`, for tests that need PostgreSQL. Without it they are skipped, except in CI, where they fail. */
export function describePostgres(name, body) {
  if (SERVER || process.env.CI) return describe(name, body);
  process.stderr.write(`Skipped "${name}": ${HOW}\n`);
  return describe.skip(name, body);
}

/** Runs `body` for each store. It gets a function that makes an empty one: nothing for SQLite, a URL for PostgreSQL. */
export function describeEachStore(name, body) {
  describe(`${name} on SQLite`, () => body(async () => undefined));
  describePostgres(`${name} on PostgreSQL`, () => body(scratchDatabase));
}

export async function query(url, text, values) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** The URL of an empty database, which goes when the test ends. */
export async function scratchDatabase() {
  if (!SERVER) throw new Error(`This test needs PostgreSQL: ${HOW}`);
  const name = `unloop_test_${randomBytes(6).toString("hex")}`;
  await query(SERVER, `create database ${name}`);
  onTestFinished(() => query(SERVER, `drop database ${name} with (force)`));
  const url = new URL(SERVER);
  url.pathname = `/${name}`;
  return url.href;
}

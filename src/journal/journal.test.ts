import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { call, play, save, withoutBody } from "../../test/support/desk.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { openJournal } from "./journal.js";
import { redact } from "./redact.js";

const KEY = `sk-${"a1".repeat(16)}`;

async function open(home = join(scratchFolder(), "home")) {
  const journal = await openJournal({ home, secrets: ["open sesame"] });
  onTestFinished(() => journal.close());
  return journal;
}

it("keeps every event and the outcome, in files private to the user", async () => {
  const journal = await open();
  const { outcome, events } = await play([withoutBody(), save(), "Done\0."], { journal });
  const stored = await (await open(journal.home)).readRun(outcome.id.slice(0, 6));
  expect(stored.events).toEqual(events.filter(({ type }) => type !== "text"));
  expect(stored.outcome).toMatchObject({ status: "succeeded", output: "Done\0.", recoveries: outcome.recoveries });
  expect(readdirSync(journal.home)).toContain("journal.db-wal");
  for (const name of [".", ...readdirSync(journal.home)])
    expect(statSync(join(journal.home, name)).mode & 0o077).toBe(0);
});

it("masks secrets in what people read, and keeps them for resume only until the run is over", async () => {
  const journal = await open();
  const log = journal.begin({ id: "run", kind: "agent", provider: "scripted", model: "scripted" });
  const options = {
    id: "run",
    journal: log.withoutEnding,
    onCheckpoint: (entry) => log.checkpoint(entry),
    results: { shell: () => `KEY=${KEY}` },
  };
  const { outcome } = await play([call("shell", { line: "say open sesame" }), "Done."], options);
  expect(JSON.stringify(await journal.readCheckpoint("run"))).toContain(KEY);
  await log.end(outcome);
  expect(JSON.stringify(await journal.readRun("run"))).not.toMatch(/sk-a1|sesame/);
  expect(await journal.readCheckpoint("run")).toEqual([]);
});

it("reports that it could not be written", async () => {
  const journal = await open();
  await journal.close();
  const { outcome } = await play(["Done."], { journal });
  expect(outcome).toMatchObject({ status: "partial", output: "Done.", errors: [{ class: "environment" }] });
});

it("refuses a database from a newer release", async () => {
  const journal = await open();
  await journal.db.insertInto("migrations").values({ name: "999-future" }).execute();
  await expect(openJournal({ home: journal.home })).rejects.toThrow("newer unloop");
});

it.each([
  ["Authorization: Bearer abc123def456ghi789", "Authorization: Bearer [redacted]"],
  ["postgres://app:hunter@db/main", "postgres://app:[redacted]@db/main"],
  ['{"api_key": "9f8e7d6c5b"}', '{"api_key": "[redacted]"}'],
  ["DB_PASSWORD=swordfish9 next", "DB_PASSWORD=[redacted] next"],
  ["a -----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- b", "a [redacted] b"],
  ["const token = readToken(); // max_tokens: 409600", "const token = readToken(); // max_tokens: 409600"],
])("redacts %j", (text, expected) => expect(redact(text)).toBe(expected));

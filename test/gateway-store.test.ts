import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { JournalThread } from "../src/gateway/record/journal-thread.js";
import { startRetention } from "../src/gateway/record/retention.js";
import { openJournal } from "../src/journal/journal.js";
import { unloop } from "./support/cli.js";
import { bodyFor, gatewayFor, post } from "./support/gateway.js";
import { startModelServer } from "./support/model-server.js";
import { describeEachStore, describePostgres, query, scratchDatabase } from "./support/postgres.js";
import { scratchFolder } from "./support/scratch.js";

const DAY = 86_400_000;
const soon = (check) => vi.waitFor(check, { interval: 10, timeout: 20_000 });
const idsIn = async (db) => (await db.selectFrom("runs").select("id").orderBy("id").execute()).map(({ id }) => id);

async function ask(url) {
  const response = await post(url, "chat", bodyFor("chat"));
  expect((await response.json()).choices[0].message.content).toBe("Done.");
  return response.headers.get("x-unloop-run");
}

/** A run that was last heard from `age` ago. */
function run(id, age, fields = {}) {
  const at = Date.now() - age;
  const counts = { turns: 0, input_tokens: 0, output_tokens: 0, recoveries: 0 };
  const times = { started_at: at, active_at: at, ended_at: at };
  return { id, kind: "gateway", provider: "chat", model: "m", status: "succeeded", ...counts, ...times, ...fields };
}

async function journalWith(runs, options) {
  const journal = await openJournal({ home: scratchFolder(), ...options });
  onTestFinished(() => journal.close());
  await journal.db.insertInto("runs").values(runs).execute();
  return journal;
}

/** Runs the command for one request, and gives that request's id. */
async function serveOnce(words, options) {
  const { origin } = await startModelServer(() => "Done.");
  const child = unloop(["gateway", "--port", "0", "--upstream", origin, ...words], options);
  onTestFinished(() => void child.kill("SIGKILL"));
  const id = await ask(JSON.parse((await once(createInterface(child.stdout), "line"))[0]).url);
  child.kill("SIGTERM");
  expect((await child).exitCode).toBe(0);
  return id;
}

/** The way to a PostgreSQL server, which can be cut or frozen. */
async function linkTo(store) {
  const url = new URL(store);
  const [port, host, sockets] = [Number(url.port || 5432), url.hostname, new Set()];
  let state = "up";
  const server = createServer((near) => {
    if (state === "down") return near.destroy();
    const far = connect(port, host);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (bytes) => state === "up" && to.write(bytes));
      from.on("error", () => to.destroy()).on("close", () => to.destroy());
    }
  });
  const set = (next) => {
    state = next;
    if (next === "down") for (const socket of sockets) socket.destroy();
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => set("down") ?? void server.close());
  url.host = `127.0.0.1:${server.address().port}`;
  return { url: url.href, set };
}

describeEachStore("retention", (newStore) => {
  test("deletes the gateway's old runs and no others, at the start and later", async () => {
    const unended = { status: "running", ended_at: null };
    const old = Array.from({ length: 600 }, (_, at) => run(`old${at}`, DAY));
    const kept = [run("coding", DAY, { kind: "coding" }), run("in-flight", 60_000, unended), run("new", -DAY)];
    const { db } = await journalWith([...old, run("lost", DAY, unended), ...kept], { store: await newStore() });
    const warn = vi.fn();
    onTestFinished(startRetention(db, 100, warn));
    await soon(async () => expect(await idsIn(db)).toEqual(["coding", "in-flight", "new"]));
    await db.insertInto("runs").values(run("later", 0)).execute();
    await soon(async () => expect(await idsIn(db)).toEqual(["coding", "in-flight", "new"]));
    expect(warn).not.toHaveBeenCalled();
  });
});

test("the command deletes nothing unless it has a retention, and the flag wins over the config", async () => {
  const home = scratchFolder({ "short.yaml": "gateway:\n  retention: 1d\n" });
  const { db } = await journalWith([run("week", 7 * DAY), run("year", 365 * DAY)], { home });
  const left = async (...words) => {
    await serveOnce(words, { home });
    return (await idsIn(db)).filter((id) => ["week", "year"].includes(id));
  };
  expect(await left()).toEqual(["week", "year"]);
  expect(await left("--config", "short.yaml", "--retention", "30d")).toEqual(["week"]);
  expect(await left("--config", "short.yaml")).toEqual([]);
});

test("a store that cannot be opened stops the start, and its password is not printed", async () => {
  const link = await linkTo("postgres://me:hunter2@127.0.0.1/runs?password=hunter2");
  link.set("down");
  const words = ["gateway", "--port", "0", "--upstream", "http://127.0.0.1:1", "--json", "--store", link.url];
  const { exitCode, stdout, stderr } = await unloop(words, { home: scratchFolder() });
  expect([exitCode, stdout + stderr]).toEqual([2, expect.stringContaining("cannot open postgres://127.0.0.1:")]);
  expect(stdout + stderr).not.toContain("hunter2");
});

describePostgres("the gateway on PostgreSQL", () => {
  const stored = async (store) => (await query(store, "select id from runs")).map(({ id }) => id);

  test("records in the configured store, and makes no file", async () => {
    const store = await scratchDatabase();
    const home = scratchFolder({ "mine.yaml": `store: ${store}\n` });
    const id = await serveOnce(["--config", "mine.yaml"], { home });
    expect(await stored(store)).toEqual([id]);
    expect(readdirSync(home)).not.toContain("journal.db");
  });

  test("serves while the store is down or frozen, records again when it is back, and can stop without it", async () => {
    const store = await scratchDatabase();
    const link = await linkTo(store);
    const lines = [];
    const journal = await JournalThread.open({ store: link.url, patienceMs: 200 }, (line) => lines.push(line));
    const { url } = await gatewayFor(() => "Done.", { journal });

    link.set("down");
    const lost = await ask(url);
    await soon(() => expect(lines).toEqual([expect.stringContaining(`${lost} could not be recorded`)]));
    link.set("up");
    const kept = await ask(url);
    await soon(async () => expect(await stored(store)).toEqual([kept]));

    link.set("frozen");
    await ask(url);
    expect((await fetch(`${url}/metrics`)).status).toBe(503);
    await ask(url);
    await journal.close();
    expect(lines.at(-1)).toContain("the store has not answered");
  });
});

// Real processes are killed here, around real git, SQLite and PostgreSQL. Only the model is scripted.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { openJournal } from "../src/journal/journal.js";
import { promptOf, setUpBatch, shell, tasksNamed, turnOf, write } from "./support/batch.js";
import { unloop } from "./support/cli.js";
import { describePostgres, query, scratchDatabase } from "./support/postgres.js";
import { git, scratchFolder, scratchRepository } from "./support/scratch.js";

const PATIENTLY = { timeout: 50_000, interval: 5 };
const branchesOf = (repo) => git(repo, "branch", "--list", "unloop/*", "--format=%(refname:short)").split("\n");

it("ends every task with exactly one result, after 20 kills at seeded points", { timeout: 150_000 }, async () => {
  const ids = Array.from({ length: 24 }, (_, at) => `task${at}`);
  const effects = join(scratchFolder(), "effects");
  // Like a sensible model, it writes the file again when it hears that the write was interrupted.
  const script = (request) => {
    const [id, history] = [promptOf(request), JSON.stringify(request.history)];
    if (history.includes("run_command")) return "Done.";
    const isWritten = turnOf(request) && !/interrupted/i.test(request.last);
    return isWritten ? shell(`echo ${id} >> ${effects}`) : write(`${id}.txt`, id);
  };
  const batch = await setUpBatch({ tasks: tasksNamed(ids) }, script);
  const { requests } = batch.server;
  await batch.run("--detach", "--parallel", "1");

  for (const delay of fc.sample(fc.noBias(fc.integer({ min: 0, max: 80 })), 20)) {
    const [runner, before] = [batch.start("resume"), requests.length];
    await vi.waitFor(() => expect(requests.length).toBeGreaterThan(before), PATIENTLY);
    // A fast machine must not finish the batch before the last kill.
    await Promise.race([
      sleep(delay),
      vi.waitFor(() => expect(requests.length).toBeGreaterThan(before + 2), PATIENTLY),
    ]);
    runner.kill("SIGKILL");
    expect((await runner).signal).toBe("SIGKILL");
  }
  const { exitCode, runs } = await batch.json("resume", "--parallel", "4");

  expect([exitCode, runs.map(({ task, errors }) => [task, errors])]).toEqual([0, ids.map((id) => [id, []])]);
  expect(branchesOf(batch.repo).sort()).toEqual(runs.map(({ branch }) => branch).sort());
  for (const { task, branch, usage } of runs) {
    expect(batch.filesOn(branch)).toEqual(["README.md", `${task}.txt`]);
    // A request is made again only if its reply was lost: never one from before the latest.
    const turns = requests.filter((request) => promptOf(request) === task).map(turnOf);
    expect(turns).toEqual(turns.toSorted());
    expect(usage.turns).toBe(new Set(turns).size);
  }
  expect(requests.length).toBeLessThanOrEqual(ids.length * 3 + 20);
  const ran = readFileSync(effects, "utf8").trim().split("\n");
  expect(ran).toEqual([...new Set(ran)]);
  const journal = await openJournal({ home: batch.home });
  const stored = await journal.db.selectFrom("runs").select("status").execute();
  await journal.close();
  expect(stored).toEqual(ids.map(() => ({ status: "succeeded" })));
});

it.each(["SIGKILL", "SIGTERM"])(
  "tells the model of a call that %s interrupted, and does not run it again",
  async (signal) => {
    const effects = join(scratchFolder({ effects: "" }), "effects");
    const steps = [write("one.txt", "1"), shell(`echo began >> ${effects}; sleep 600`), "Done."];
    const batch = await setUpBatch({ tasks: tasksNamed(["one"]) }, (request) => steps[turnOf(request)]);
    const runner = batch.start(...batch.runWords, "--no-sandbox");
    await vi.waitFor(() => expect(readFileSync(effects, "utf8")).toBe("began\n"), PATIENTLY);
    runner.kill(signal);
    await runner;

    const { tasks } = await batch.json("resume");
    expect(batch.filesOn(tasks.one.branch)).toContain("one.txt");
    expect(batch.server.requests.map(({ last }) => /interrupted/i.test(last))).toEqual([false, false, true]);
    expect(readFileSync(effects, "utf8")).toBe("began\n");
  },
);

describePostgres("workers on one store", () => {
  /** Queues tasks for a bare repository. The second request of the task `held` waits for `release`. */
  async function setUpWorkers(ids) {
    const store = await scratchDatabase();
    const remote = join(scratchFolder(), "remote.git");
    git(".", "clone", "--quiet", "--bare", scratchRepository(), remote);
    const held = { wasAsked: false };
    const released = new Promise((resolve) => Object.assign(held, { release: resolve }));
    const script = async (request) => {
      const [id, turn] = [promptOf(request), turnOf(request)];
      if (id === "held" && turn === 1 && !held.wasAsked) {
        Object.assign(held, { wasAsked: true, by: request.headers.authorization.replace("Bearer ", "") });
        await released;
        return write("stale.txt", "from the worker that lost the job");
      }
      return turn ? "Done." : write(`${id}.txt`, id);
    };
    const env = { UNLOOP_STORE: store };
    const batch = await setUpBatch({ tasks: tasksNamed(ids) }, script, { repo: `file://${remote}`, env });
    await batch.run("--detach");
    const startWorker = (name) => {
      const options = { home: scratchFolder(), env: { ...env, UNLOOP_API_KEY: name } };
      const worker = unloop(["worker", "--parallel", "1", "--lease", "2s"], options);
      onTestFinished(() => worker.kill("SIGKILL") && worker.then(() => {}));
      return worker;
    };
    const states = async () => (await query(store, "select distinct state from jobs")).map(({ state }) => state);
    const finished = () =>
      vi.waitFor(async () => expect(await states()).toEqual(["succeeded"]), { ...PATIENTLY, interval: 200 });
    const filesOfHeld = () =>
      branchesOf(remote)
        .filter((branch) => branch.startsWith("unloop/held"))
        .map((branch) => git(remote, "ls-tree", "--name-only", branch).split("\n"));
    return { ...batch, store, remote, held, startWorker, finished, filesOfHeld };
  }

  it("finishes the job of a worker that was killed, once", async () => {
    const ids = ["held", "a", "b", "c", "d"];
    const { held, startWorker, finished, filesOfHeld, server, store, remote } = await setUpWorkers(ids);
    const workers = Object.fromEntries(["first", "second", "third"].map((name) => [name, startWorker(name)]));
    await vi.waitFor(() => expect(held.wasAsked).toBe(true), PATIENTLY);
    workers[held.by].kill("SIGKILL");
    await finished();

    expect(filesOfHeld()).toEqual([["README.md", "held.txt"]]);
    expect(branchesOf(remote)).toHaveLength(ids.length);
    expect(server.requests.filter((request) => promptOf(request) === "held").map(turnOf)).toEqual([0, 1, 1]);
    expect(await query(store, "select status from runs")).toEqual(ids.map(() => ({ status: "succeeded" })));
  });

  it("takes nothing from a worker that wakes after its lease has passed on", async () => {
    const { held, startWorker, finished, filesOfHeld, store } = await setUpWorkers(["held"]);
    const sleeper = startWorker("sleeper");
    await vi.waitFor(() => expect(held.wasAsked).toBe(true), PATIENTLY);
    sleeper.kill("SIGSTOP");
    startWorker("heir");
    await finished();
    const stored = () => Promise.all(["runs", "events", "jobs"].map((table) => query(store, `select * from ${table}`)));
    const before = await stored();

    held.release();
    sleeper.kill("SIGCONT");
    for await (const line of sleeper.iterable({ from: "stderr" })) {
      if (line.includes("nothing more of it is stored")) sleeper.kill("SIGTERM");
    }
    expect(await stored()).toEqual(before);
    expect(filesOfHeld()).toEqual([["README.md", "held.txt"]]);
  });
});

// What each release stored, opened by today's code. Only the package's exports and the command are used, so a change
// to a format needs no change here. A fixture is never edited: if one of these fails, users have lost something.
import { appendFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import * as library from "../src/index.js";
import { extractMemories } from "../src/memory/index.js";
import { listRuns } from "../src/review/run-list.js";
import { replayModel, scriptedModel } from "../src/testing/index.js";
import { byPrompt, promptOf, shell } from "./support/batch.js";
import { unloop } from "./support/cli.js";
import { answer, create, filesIn, jsonLines, messagesIn, NOTHING, opened } from "./support/memory.js";
import { startModelServer } from "./support/model-server.js";
import { describeEachStore, query } from "./support/postgres.js";
import { fixturePath, RELEASES, unpack } from "./support/released.js";
import { git, scratchFolder } from "./support/scratch.js";
import { conductOf, offerOf, playStored } from "./support/stored-runs.js";

const TODAY = { ...library, scriptedModel };
const EVER = ["--since", "5200w"];

describe.each(RELEASES)("what %s stored", (version) => {
  const readJson = (name) => JSON.parse(readFileSync(fixturePath(version, name), "utf8"));
  const filesOf = (folder) => readdirSync(fixturePath(version, folder));

  it.each(filesOf("checkpoints"))("the checkpoint %s resumes as it did, with the same tools", async (file) => {
    const { options, offered, entries, history, replies, resumed } = readJson(`checkpoints/${file}`);
    const added = [];
    const onCheckpoint = (entry) => void added.push(JSON.parse(JSON.stringify(entry)));
    const run = await playStored(TODAY, { ...options, replies, resume: structuredClone(entries), onCheckpoint });

    // The release gave such a run its old failure back. Only its queue went on with it.
    const isOutage = resumed.errors.some((error) => error.startsWith("provider_transient"));
    if (isOutage) expect(conductOf(run)).toMatchObject({ status: "succeeded", ran: [], spent: { turns: 2 } });
    else expect(conductOf(run)).toEqual(resumed);
    expect(run.outcome.messages.slice(0, history.length)).toEqual(history);
    for (const request of run.requests) expect(offerOf(request)).toEqual(offered);

    // Stopped once more, it has entries of both releases.
    const resume = [...entries, ...added.slice(0, added.findIndex(({ type }) => type === "step") + 1)];
    const paid = resume.findLast(({ type }) => type === "step").state.usage.requests;
    const before = entries.findLast(({ type }) => type === "step").state.usage.requests;
    const again = await playStored(TODAY, { ...options, replies: replies.slice(paid - before), resume });
    const { ran, answers, choices, ...ending } = conductOf(run);
    expect(conductOf(again)).toMatchObject(ending);
    for (const request of again.requests) expect(offerOf(request)).toEqual(offered);
  });

  describeEachStore("the journal", (emptyStore) => {
    async function openStored() {
      const [fixture, store] = [unpack(version, "journal"), await emptyStore()];
      if (store) await query(store, fixture.text("journal.sql"));
      const journal = await library.openJournal({ home: fixture.home, store });
      onTestFinished(() => journal.close());
      const review = () => fixture.json("review", "--all", ...EVER, ...(store ? ["--store", store] : []));
      return { ...fixture, journal, review };
    }

    it("has every run, event, group, mark, remedy and counter", async () => {
      const { journal, read, review } = await openStored();
      for (const stored of read("runs.json")) expect(await journal.readRun(stored.run.id)).toMatchObject(stored);
      expect(await review()).toMatchObject(roughly(read("review.json")));
      const { run, outcome } = read("runs.json").find(({ run }) => run.fingerprint);
      const [{ message }] = outcome.errors;
      const text = message.split(" ").reverse().join(" ").toUpperCase();
      const found = await listRuns(journal.db, { from: 0 }, { text }, 99);
      expect(found).toContainEqual(expect.objectContaining({ id: run.id, cause: message }));
      expect((await library.metricsText(journal)).split("\n")).toEqual(expect.arrayContaining(read("counters.json")));
    });

    it("puts the same failures today into the stored groups", async () => {
      const { journal, read, review } = await openStored();
      const { options, failures } = read("failures.json");
      for (const { replies } of failures) await playStored(TODAY, { ...options, replies, journal });

      const byFingerprint = (groups, facts) => Object.fromEntries(groups.map((one) => [one.fingerprint, facts(one)]));
      expect(
        byFingerprint((await review()).groups, ({ count, state, firstSeen }) => [count, state, firstSeen]),
      ).toEqual(
        byFingerprint(read("review.json").groups, ({ count, state, firstSeen }) => [
          count + 1,
          state === "resolved" ? "regressed" : state,
          firstSeen,
        ]),
      );
    });
  });

  describeEachStore("an interrupted batch", (emptyStore) => {
    it("is finished and merged, with the tools and the system prompt that its runs had", async () => {
      // The stored verify command refuses broken.txt.
      const dependant = [shell("cp interrupted.txt dependant.txt; touch broken.txt"), "Done.", shell("rm broken.txt")];
      const server = await startModelServer(byPrompt({ interrupted: [], outage: [], dependant }));
      const store = await emptyStore();
      const { root, read, text, json } = unpack(version, store ? "shared-batch" : "batch", server);
      if (store) await query(store, text("store.sql"));
      const command = (...words) => json(...words, ...(store ? ["--store", store] : []));
      const [finished, outage, interrupted] = read("jobs.json");

      const resumed = await command("resume");
      expect(resumed.runs).toMatchObject([
        finished,
        outage,
        { id: interrupted.id, status: "succeeded", usage: { turns: 3 } },
        { task: "dependant", status: "succeeded" },
      ]);
      const { exitCode, runs } = await command("retry", "outage");
      expect([exitCode, runs]).toMatchObject([0, [{ id: outage.id, status: "succeeded", usage: { turns: 2 } }]]);

      expect(server.requests.map(promptOf)).toEqual(["interrupted", ...Array(4).fill("dependant"), "outage"]);
      for (const [task, { tools, messages }] of Object.entries(read("unanswered.json"))) {
        const { body } = server.requests.find((request) => promptOf(request) === task);
        expect(body.tools).toEqual(tools);
        expect(body.messages).toEqual(messages);
      }
      // A command that ran twice would have left two lines, and what the setup wrote is no part of the work.
      const repo = join(root, "repo");
      expect(git(repo, "grep", "", "next").split("\n")).toEqual([
        "next:AGENTS.md:Write long lines.",
        "next:dependant.txt:ran",
        "next:finished.txt:finished",
        "next:interrupted.txt:ran",
        "next:outage.txt:ran",
      ]);
      expect(git(repo, "diff", "--name-status", `${resumed.runs[2].branch}^!`).split("\n")).toEqual([
        "M\tAGENTS.md",
        "A\tinterrupted.txt",
        "D\told.txt",
      ]);
    });
  });

  it("a paused extraction keeps its batch's limit, and goes on at the next chunk", async () => {
    const server = await startModelServer([answer(create("Third", "Third.", { sources: [2] })), NOTHING, NOTHING]);
    const { root, json } = unpack(version, "extraction", server);
    expect([(await json("resume")).pause?.field, server.requests]).toEqual(["tokens", []]);

    const { exitCode, runs } = await json("resume", "--batch-tokens", "1000");
    expect([exitCode, runs]).toMatchObject([
      0,
      [
        { task: "long.jsonl", result: "changed", usage: { turns: 3 } },
        { task: "short.jsonl", result: "nothing_to_remember" },
      ],
    ]);
    const shown = server.requests.map((request) => messagesIn(promptOf(request)).map(({ index }) => index));
    expect(shown).toEqual([[2], [3], [0]]);
    for (const { history } of server.requests) expect(history[0].content).toContain("Keep ordinals.");
    expect(Object.keys(filesIn(join(root, "memory")))).toEqual(["preference/second.md", "preference/third.md"]);
  });

  describe("a memory folder", () => {
    function openStored() {
      const { root, read } = unpack(version, "memory");
      const memory = join(root, "memory");
      async function extract(transcript) {
        const model = scriptedModel(() => NOTHING);
        const { status } = await extractMemories({ model, memory, transcript });
        const shown = model.requests.flatMap(({ messages }) => messagesIn(messages[0].text));
        return [status, shown.map(({ index, text }) => [index, text])];
      }
      return { root, memory, held: read("held.json"), extract };
    }

    it("is listed and searched, and its history can be undone", async () => {
      const { memory, held } = openStored();
      const folder = opened(memory);
      expect(await folder.list()).toMatchObject(held.memories);
      expect(await folder.search("migrating")).toMatchObject([{ id: "lesson/migrate-first" }]);
      expect(folder.history()).toMatchObject(held.history);
      expect(folder.changesOf("updated")).toMatchObject(held.changes);
      folder.undo("updated");
      expect(await folder.read("preference/indentation")).toMatchObject({ body: "Indents with tabs." });
    });

    it("reads only what a log or a named conversation has gained", async () => {
      const { root, held, extract } = openStored();
      const more = { role: "user", content: "Wrap at 100." };
      const log = join(root, "log.jsonl");
      appendFileSync(log, jsonLines([more]));
      expect(await extract(log)).toEqual(["succeeded", [[3, more.content]]]);
      const grown = { ...held.named, content: [...held.named.content, more] };
      expect(await extract(grown)).toEqual(["succeeded", [[1, more.content]]]);
    });

    it("shows what came before a place that the release saved", async () => {
      const { root, memory } = openStored();
      const [transcript, model] = [join(root, "log.jsonl"), scriptedModel(() => NOTHING)];
      appendFileSync(transcript, jsonLines([{ role: "user", content: "And in YAML too." }]));
      await extractMemories({ model, memory, transcript });
      expect(model.requests[0].messages[0].text).toContain(
        '{"earlier":true,"index":2,"role":"user","text":"Make that two spaces."}',
      );
    });

    it("still has the chunk that failed, though its file has gone", async () => {
      const { root, extract } = openStored();
      const failed = join(root, "failed.json");
      rmSync(failed);
      expect(await extract(failed)).toEqual(["succeeded", [[0, "The staging server is called heron."]]]);
    });
  });

  it("a recording gives the run that was recorded", async () => {
    const { options, recorded } = readJson("recording/run.json");
    const model = replayModel(fixturePath(version, "recording/recording.json"));
    expect(conductOf(await playStored(TODAY, { ...options, model }))).toEqual(recorded);
  });

  it.each(filesOf("exports"))("the export %s replays with no difference", async (file) => {
    const words = ["replay", fixturePath(version, `exports/${file}`), "--check", "--json"];
    const { exitCode, stdout } = await unloop(words, { home: scratchFolder() });
    const { status } = readJson(`exports/${file}`).run;
    expect([exitCode, JSON.parse(stdout)]).toMatchObject([0, { reproduces: true, status }]);
  });

  it("an eval's replies are not paid for again", async () => {
    const server = await startModelServer([]);
    const { root, home, read } = unpack(version, "eval");
    const { words, trials } = read("run.json");
    const env = { OPENAI_BASE_URL: `${server.origin}/v1`, OPENAI_API_KEY: "none" };
    // What 0.1.0 called `default` gave its work as a prompt, so its replies answer the policy of that name.
    const renamed = (text) => (version === "0.1.0" ? text.replace(/\bdefault\b/, "prompt") : text);
    const { stdout } = await unloop([...words.map(renamed), "--json"], { home, cwd: root, env });
    const expected = trials.map((trial) => ({ ...trial, policy: renamed(trial.policy) }));
    expect([JSON.parse(stdout).trials, server.requests]).toMatchObject([expected, []]);
  });
});

/** A sum of fractions depends on the order of adding, which is the database's choice. */
const roughly = (value) =>
  JSON.parse(JSON.stringify(value), (_, item) =>
    typeof item === "number" && !Number.isInteger(item) ? expect.closeTo(item, 9) : item,
  );

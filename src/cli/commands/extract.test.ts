import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { modelFlags, unloop } from "../../../test/support/cli.js";
import {
  answer,
  CHAT,
  claudeLine,
  create,
  filesIn,
  jsonLines,
  messagesIn,
  NOTHING,
} from "../../../test/support/memory.js";
import { startModelServer } from "../../../test/support/model-server.js";
import { scratchFolder } from "../../../test/support/scratch.js";
import { openJournal } from "../../journal/journal.js";
import { queueDb } from "../../queue/tables.js";
import { metricsText } from "../../telemetry/metrics.js";

async function setUp(script, files = { "chat.json": JSON.stringify(CHAT) }) {
  const root = scratchFolder(files);
  const [home, memory, server] = [join(root, "home"), join(root, "memory"), await startModelServer(script)];
  const command = (...words) => unloop(words, { home, cwd: root });
  const piped = (input, ...words) => unloop(words, { home, cwd: root, input });
  const json = async (...words) => {
    const { exitCode, stdout } = await command(...words, "--json");
    return { exitCode, ...JSON.parse(stdout) };
  };
  const flags = ["--memory", "memory", ...modelFlags(server)];
  const journal = await openJournal({ home });
  onTestFinished(() => journal.close());
  return { root, memory, server, command, piped, json, flags, journal, paths: () => Object.keys(filesIn(memory)) };
}

const TABS = answer(create("Tabs", "Indents with tabs."));
const SEARCH = { calls: [{ name: "search_memory", arguments: { query: "tabs" } }] };
const DSML =
  '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="search_memory">\n<｜DSML｜parameter name="query" string="true">tabs</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>';
const GARBAGE = "<｜DSML｜tool_calls>\n<｜DSML｜invoke>\n</｜DSML｜tool_calls>";
const prose = ({ count }) => `I should look at the stored memories first, take ${count}.`;
const SAVED = { status: "succeeded", files: ["preference/tabs.md"] };

describe("the silent zero, replayed with a scripted model", () => {
  const PATHS = {
    "prose first": { ...SAVED, script: [prose({ count: 1 }), SEARCH, TABS], recovered: ["prose"], searches: 1 },
    "DSML in the text": { ...SAVED, script: [DSML, TABS], recovered: ["leaked_markup"], searches: 1 },
    "garbage and then a format slip": {
      ...SAVED,
      script: [GARBAGE, SEARCH, answer({ op: "create", title: "Tabs" }), TABS],
      recovered: ["leaked_markup", "invalid_output"],
      searches: 1,
    },
    "endless prose": { script: prose, status: "failed", errors: ["prose"], turnsWithoutTools: 1 },
    "an unexplained zero": { script: () => answer(), status: "failed", errors: ["unexplained_empty"] },
    "an explained zero after its tools were taken away": {
      script: (request) => (request.choice === "none" ? NOTHING : prose(request)),
      status: "failed",
      errors: ["prose", "forced_empty"],
      turnsWithoutTools: 1,
    },
    "a zero that is explained when asked": {
      script: [answer(), NOTHING],
      status: "succeeded",
      recovered: ["unexplained_empty"],
      empty: true,
    },
    "one bad operation": {
      ...SAVED,
      script: () => answer(create("Tabs"), create("Bad", "Text.", { sources: [7] })),
      status: "partial",
      errors: ["invalid_operation"],
    },
  };

  test.each(Object.entries(PATHS))("%s", async (_, path) => {
    const { script, status, files = [], errors = [], recovered = [], searches = 0, turnsWithoutTools = 0 } = path;
    const { json, flags, journal, server, paths } = await setUp(script);
    const { exitCode, runs, ...report } = await json("extract", "chat.json", ...flags);
    const classesOf = (failures) => failures.map((failure) => failure.class);
    expect([exitCode, report.status, paths()]).toEqual([status === "succeeded" ? 0 : 1, status, files]);
    expect(runs).toMatchObject([{ task: "chat.json", status, empty: path.empty ?? false }]);
    expect(await queueDb(journal).selectFrom("jobs").select("state").execute()).toEqual([{ state: status }]);
    const { run, outcome, events } = await journal.readRun(runs[0].id);
    expect(run).toMatchObject({ kind: "extract", status, empty: path.empty ? 1 : 0 });
    for (const record of [runs[0], outcome]) {
      expect([classesOf(record.errors), classesOf(record.recoveries)]).toEqual([errors, recovered]);
    }
    expect(events.filter(({ type }) => type === "call_finished")).toHaveLength(searches);
    expect(server.requests.filter(({ choice }) => choice === "none")).toHaveLength(turnsWithoutTools);
    const metrics = await metricsText(journal);
    expect(metrics).toContain(`unloop_runs_total{kind="extract",status="${status}"} 1`);
    for (const name of errors) expect(metrics).toMatch(new RegExp(`unloop_failures_total{class="${name}"} [1-9]`));
  });
});

test("retry needs no flags, and status shows both ends", async () => {
  const { json, flags, paths } = await setUp([
    { status: 400, error: { type: "invalid_request_error", message: "No." } },
    TABS,
  ]);
  const failed = await json("extract", "chat.json", ...flags);
  expect((await json("status")).jobs).toMatchObject([{ kind: "extract", state: "failed" }]);
  const retried = await json("retry", failed.runs[0].id);
  expect([failed.exitCode, retried.exitCode, paths()]).toEqual([1, 0, ["preference/tabs.md"]]);
});

test("resume after kill -9 pays for no chunk twice, and reports the whole run", async () => {
  const long = ["one", "two"].map((word) => ({ role: "user", content: `${word} `.repeat(400) }));
  const script = [answer(create("One")), () => running.kill("SIGKILL"), answer(create("Two"))];
  const { command, json, flags, server } = await setUp(script, { "log.jsonl": jsonLines(long) });
  const running = command("extract", "log.jsonl", "--chunk-size", "2000", ...flags);
  expect((await running).signal).toBe("SIGKILL");
  expect((await json("resume")).runs).toMatchObject([
    { status: "succeeded", summary: "2 created", usage: { turns: 2 } },
  ]);
  expect(messagesIn(server.requests[2].body.messages.at(-1).content)).toMatchObject([{ index: 1 }]);
});

test("a bad file is named with its cause, and the others are still processed", async () => {
  const files = { "logs/a.json": "{ broken", "logs/deep/b.JSON": JSON.stringify(CHAT), "logs/photo.png": "" };
  const { command, flags, paths } = await setUp([TABS], files);
  const { exitCode, stdout } = await command("extract", "absent.json", "logs", ...flags);
  expect([exitCode, paths()]).toEqual([1, ["preference/tabs.md"]]);
  expect(stdout).toMatch(
    /absent.json: there is no such file\n.*a.json: it is not valid JSON.*\n.*b.JSON +succeeded .* 1 created\n3 tasks/,
  );
});

test("a mistake in the command is refused before any job is added", async () => {
  const { json, flags, journal } = await setUp([]);
  expect(await json("extract", "chat.json", ...flags, "--memory", "chat.json")).toMatchObject({
    exitCode: 2,
    error: { message: expect.stringContaining("it is not a folder") },
  });
  expect(await queueDb(journal).selectFrom("jobs").select("id").execute()).toEqual([]);
});

test("a dry run, an extraction, and the memory commands", async () => {
  const { root, command, json, flags, paths } = await setUp(() => TABS);
  const memory = (...words) => json("memory", ...words, "--memory", "memory");
  expect((await command("extract", "chat.json", "--dry-run", ...flags)).stdout).toContain("+Indents with tabs.");
  expect((await memory("list")).error.message).toContain("does not exist");
  const [{ id }] = (await json("extract", "chat.json", ...flags)).runs;
  const [list, search, show, log] = await Promise.all([
    memory("list", "--kind", "Preference"),
    memory("search", "indent", "style"),
    command("memory", "show", "preference/tabs", "--memory", "memory"),
    memory("log", id.slice(0, 6)),
  ]);
  for (const { memories } of [list, search]) expect(memories).toMatchObject([{ id: "preference/tabs", title: "Tabs" }]);
  expect(show.stdout).toBe(`Tabs (preference)\n\nIndents with tabs.\n\nFrom ${join(root, "chat.json")}: messages 0`);
  expect(log.diff).toContain("+++ b/preference/tabs.md");
  expect([(await memory("undo")).undoes, paths()]).toEqual([id, []]);
});

test("a backfill of an agent's folder is estimated, narrowed and then read", async () => {
  const session = (cwd, timestamp, content) => jsonLines([claudeLine("user", content, { cwd, timestamp })]);
  const { memory, command, json, flags, server } = await setUp(() => NOTHING, {
    "projects/shop/old.jsonl": session("/srv/shop", "2024-01-01T10:00:00Z", "Long ago."),
    "projects/shop/new.jsonl": session("/srv/shop", "2026-02-01T10:00:00Z", "We deploy on Mondays."),
    "projects/shop/later-kind-of-file.json": '{ "pinned": true }',
    "projects/other/b.jsonl": session("/srv/Payroll", "2026-02-02T10:00:00Z", "Salaries."),
  });
  const narrowed = ["extract", "projects", "--since", "2026-01-01", "--exclude", "payroll"];
  const priced = ["--estimate", "--memory", "memory", "--model", "anthropic:claude-sonnet-4-5"];
  const { chunks, low, high } = await json(...narrowed, ...priced);
  expect([chunks, low.requests, high.requests, existsSync(memory)]).toEqual([1, 1, 3, false]);
  expect(low.cost).toBeCloseTo((low.inputTokens * 3 + low.outputTokens * 15) / 1e6, 9);

  const { exitCode, stderr } = await command(...narrowed, ...flags);
  expect([exitCode, server.requests.length]).toEqual([0, 1]);
  expect(stderr).toMatch(
    /new, empty memory folder[\s\S]*later-kind-of-file[\s\S]*--since leaves out 1[\s\S]*payroll leaves out 1/,
  );
  const [{ body }] = server.requests;
  expect(messagesIn(body.messages.at(-1).content)).toMatchObject([{ text: "We deploy on Mondays." }]);
  expect(JSON.stringify(body).length / 4 / low.inputTokens).toBeCloseTo(1, 0);
  expect((await json("extract", "projects", ...priced)).chunks).toBe(2);
});

test("a hook returns before the model answers, and the extraction goes on", async () => {
  let release = (_) => {};
  const held = new Promise((resolve) => (release = resolve));
  const { root, piped, flags, paths, journal } = await setUp(() => held);
  const input = JSON.stringify({ transcript_path: join(root, "chat.json") });
  expect([(await piped(input, "extract", "--hook", ...flags)).exitCode, paths()]).toEqual([0, []]);
  release(TABS);
  const states = () => queueDb(journal).selectFrom("jobs").select("state").execute();
  await vi.waitFor(async () => expect(await states()).toEqual([{ state: "succeeded" }]), 30_000);
  expect(paths()).toEqual(["preference/tabs.md"]);
});

test("a hook that could not read its log is named by the next recall", async () => {
  const { command, flags } = await setUp([], { "s.jsonl": '{"role":7}\n{"role":8}\n' });
  await command("extract", "--hook", "s.jsonl", ...flags);
  expect((await command("memory", "recall", "--memory", "memory")).stdout).toMatch(/was not extracted: .*s\.jsonl/);
});

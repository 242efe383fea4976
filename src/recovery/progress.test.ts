import { describe, expect, it } from "vitest";
import { call, classesOf, failing, play, playTask, remediesOf, save } from "../../test/support/desk.js";

const shell = (line) => call("shell", { line });
const find = (words) => call("find", { words });
const echo = { find: ({ words }) => `about ${words}`, shell: ({ line }) => `ran ${line}` };
const toldAt = ({ events }) =>
  events.filter(({ type, remedy }) => type === "failure" && remedy).map(({ turn }) => turn);
const until = (turns, next) => (_, n) => (n > turns ? "Done." : next(n));

describe("calls and results that repeat", () => {
  it.each([
    ["a cycle of nine", (n) => find(`page ${n % 9}`), 15, 25],
    ["three calls in no order", (n) => find(`page ${Math.floor(n * Math.SQRT2 * n) % 3}`), 12, 30],
    [
      "an edit and its undoing",
      (n) =>
        [
          save({ path: "a", body: "tabs" }),
          shell("lint"),
          find("a"),
          save({ path: "a", body: "spaces" }),
          shell("format"),
          find("b"),
        ][n % 6],
      12,
      22,
    ],
  ])("are told of, and then stopped: %s", async (_, next, toldBy, stoppedBy) => {
    const played = await play((_request, n) => next(n), { results: echo });
    expect(toldAt(played)[0]).toBeLessThanOrEqual(toldBy);
    expect(played.requests.length).toBeLessThanOrEqual(stoppedBy);
    expect(played.outcome).toMatchObject({ status: "failed", errors: [{ class: "no_progress" }] });
  });

  it("are remembered across a compaction and a resume", async () => {
    const entries = [];
    const stop = new AbortController();
    const results = { find: ({ words }) => `${words} `.repeat(2000) };
    const pages = Array.from({ length: 8 }, (_, n) => find(`page ${n}`));
    const onEvent = ({ type }) => type === "compacted" && setImmediate(() => stop.abort());
    const overflow = { fault: { kind: "overflow", message: "too long" } };
    const first = (_, n) => pages[n - 1] ?? (n === 9 ? overflow : new Promise(() => {}));
    await play(first, { results, signal: stop.signal, onEvent, onCheckpoint: (entry) => void entries.push(entry) });
    const resumed = await play([...pages, "Done."], { results, resume: entries });
    expect(toldAt(resumed)[0]).toBe(14);
  });

  it("are no waiting when they fail, however slow they are", async () => {
    const options = { results: { shell: failing("cannot import") }, policy: { no_progress: { slowRoundMs: 0 } } };
    expect((await play(() => shell("test"), options)).requests).toHaveLength(8);
  });

  it.each([
    ["an error's counter", (n) => failing(`the lock is held, ${n} so far`)()],
    ["a result's counter", (n) => `still locked (attempt ${n})`],
    ["a request's id", (n) => JSON.stringify({ hits: [], requestId: `7c1d9e${n}f` })],
    ["a nonce around the text", (n) => `<data id="f00d${n}abc">\nempty\n</data id="f00d${n}abc">`],
  ])("are seen through %s", async (_, result) => {
    expect((await play(() => shell("go"), { results: { shell: (_values, n) => result(n) } })).requests).toHaveLength(8);
  });

  it.each([
    ["a date", (n) => `The next spring tide is on 2030-06-${10 + n} at 05:17:42`],
    ["an appointment", (n) => `Free at 2030-06-01T09:${10 + n}:00.000Z`],
    ["a countdown", (n) => `The lock opens in ${Math.floor((200 - n * 9) / 60)}m ${(200 - n * 9) % 60}s`],
    ["an id beside no error", (n) => JSON.stringify({ id: 4100 + n, error: null, failed: 0 })],
    ["a number", (n) => `Merged pull request #${4100 + n}`],
    ["a day, in seconds", (n) => `{"until": ${1_900_000_000 + n * 86_400}}`],
    ["how far it has got", (n) => `Rendered ${n}s of 600s`],
    ["an id", (n) => `Took berth 3f2b8c1e-0000-4000-8000-${String(n).padStart(12, "0")} off the list`],
  ])("are not results that differ in %s", async (_, result) => {
    const played = await play(
      until(15, () => shell("next")),
      { results: { shell: (_values, n) => result(n) } },
    );
    expect([played.outcome.status, toldAt(played)]).toEqual(["succeeded", []]);
  });
});

describe("different calls that all fail", () => {
  const guess = (n) => save({ path: "a", body: `guess ${n}` });
  const results = { ...echo, save: failing("the text is not in the file") };

  it("are told of at the fourth, and stopped at the twenty-fourth", async () => {
    const played = await play((_, n) => guess(n), { results });
    expect([toldAt(played), played.requests.length]).toEqual([[4, 8, 12, 16, 20], 24]);
    expect(played.outcome).toMatchObject({ status: "failed", errors: [{ class: "tool_errors", tool: "save" }] });
  });

  it("are not hidden by reading the same thing in between", async () => {
    const { outcome, requests } = await play((_, n) => (n % 2 ? guess(n) : find("a")), { results });
    expect([outcome.status, requests.length < 40]).toEqual(["failed", true]);
  });

  it("never stop a run when they are not in a row, or when they are a shell's", async () => {
    const spaced = await play(
      until(60, (n) => (n % 15 ? guess(n) : find("a"))),
      { results },
    );
    const options = { results: { shell: failing("exit 1") }, extras: { shell: { errorsAreResults: true } } };
    const probes = await play(
      until(60, (n) => shell(`grep ${n}`)),
      options,
    );
    expect([spaced.outcome.status, probes.outcome.status, toldAt(probes)[0]]).toEqual(["succeeded", "succeeded", 4]);
  });

  it("refill no other budget", async () => {
    const { outcome } = await play((_, n) => (n % 2 ? "" : guess(n)), { results });
    expect(classesOf(outcome.errors)).toEqual(["empty_reply"]);
  });
});

describe("a warning", () => {
  it("of different calls with one good result comes seldom, and stops nothing", async () => {
    const played = await play(until(100, (n) => shell(`mv ${n}`)));
    expect(toldAt(played)).toEqual([7, 14, 28, 56]);
    expect(played.outcome).toMatchObject({ status: "succeeded", recoveries: [] });
    const endless = await play((_, n) => shell(`status # ${n}`), { limits: { turns: 30 } });
    expect(classesOf(endless.outcome.errors)).toEqual(["no_progress", "limit"]);
  });

  it("is a recovery only when the next turn gets somewhere another way", async () => {
    const stuck = Array(3).fill(shell("status"));
    const results = { shell: (_, n) => (n < 4 ? "running" : "finished") };
    const remediesAfter = async (...rest) => remediesOf((await play([...stuck, ...rest], { results })).outcome);
    expect(await remediesAfter(save(), "Done.")).toEqual(["no_progress warn"]);
    expect(await remediesAfter(shell("status"), "Done.")).toEqual([]);
    expect(await remediesAfter("I could not do it.")).toEqual([]);
  });

  it("that a task answers with an admission is no success", async () => {
    const { outcome } = await playTask((_, n) => (n < 4 ? find("tide") : "I could not do it."));
    expect(outcome).toMatchObject({ status: "partial", errors: [{ class: "unfinished" }], recoveries: [] });
  });
});

// The review's commands on a real journal of scripted runs.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { buildReview } from "../src/review/review.js";
import { unloop } from "./support/cli.js";
import { runScript, SCRIPTS, scratchJournal, storeRun } from "./support/runs.js";

async function setUp() {
  const journal = await scratchJournal();
  return { journal, command: (...words) => unloop(words, { home: journal.home }) };
}

it("fails --check until every group is dealt with, mutes for a time, and deletes nothing in a dry run", async () => {
  const { journal, command } = await setUp();
  await runScript(journal, SCRIPTS.stuck);
  const open = await command("review", "--check", "--json");
  const { totals, groups } = JSON.parse(open.stdout);
  expect([open.exitCode, totals.failed, groups[0].count]).toEqual([1, 1, 1]);
  await command("resolve", groups[0].fingerprint);
  expect((await command("review", "--check")).exitCode).toBe(0);

  const [pruned] = await Promise.all([
    command("prune", "--older-than", "1ms", "--dry-run"),
    command("mute", groups[0].fingerprint, "--for", "1h"),
  ]);
  const later = await buildReview(journal.db, { sinceMs: 86_400_000 }, Date.now() + 7_200_000);
  expect([pruned.stdout, later.groups]).toMatchObject([
    expect.stringMatching(/^Would delete 1 run/),
    [{ count: 1, state: "new" }],
  ]);
});

it("keeps hostile text as text, on the terminal and in Markdown", async () => {
  const { journal, command } = await setUp();
  const message = "\u001b]0;title\u0007\u001b[2J ![x](http://127.0.0.1/x) `\n# heading";
  await storeRun(journal, { model: "<img src=x>|\u001b[31m", errors: [{ class: "prose", message }] });
  const [terminal, markdown] = await Promise.all([command("review"), command("review", "--markdown")]);
  expect((terminal.stdout + markdown.stdout).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect(markdown.stdout).toMatch(/`` .*!\[x\].*# heading ``/);
  expect(markdown.stdout).not.toMatch(/(?<!\\)<img|^# heading/m);
});

it("exports a failure without its secrets, and shows where another policy would have acted", async () => {
  const { journal, command } = await setUp();
  const key = `sk-ant-${"a1".repeat(20)}`;
  const { id } = await runScript(journal, SCRIPTS.stuck, { prompt: `Write a.txt with ${key}` });
  await command("export", id, "--output", "run.json");
  expect(readFileSync(join(journal.home, "run.json"), "utf8")).not.toContain(key);

  const [same, changed] = await Promise.all([
    command("replay", "run.json", "--check"),
    command("replay", "run.json", "--check", "--json", "--policy", "invalid_arguments.remedies=precise_error,reflect"),
  ]);
  expect([same.exitCode, changed.exitCode]).toEqual([0, 1]);
  expect(JSON.parse(changed.stdout)).toMatchObject({
    reproduces: true,
    difference: { recorded: { turn: 3, did: "template_turn" }, replayed: { turn: 3, did: "reflect" } },
  });
  expect(await journal.db.selectFrom("runs").select("id").execute()).toEqual([{ id }]);
});

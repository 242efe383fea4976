import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { answer, CHAT, create, extraction, filesIn } from "../../../test/support/memory.js";
import { writeFiles } from "../../../test/support/scratch.js";
import { openMemory } from "../index.js";

const built = (path) => JSON.stringify(pathToFileURL(resolve("dist", path)).href);
const node = (source, ...words) =>
  execa(process.execPath, ["--input-type=module", "-e", source, ...words], { reject: false });
const IMPORTS = `
  import { extractMemories, openMemory } from ${built("memory/index.js")};
  import { scriptedModel } from ${built("testing/index.js")};`;

/** Kills itself before the nth thing that its commit does to the disk: every write, rename, flush and transaction. */
const KILLED = `${IMPORTS}
  import fs from "node:fs";
  import { syncBuiltinESMExports } from "node:module";
  const [memory, transcript, reply, nth] = process.argv.slice(1);
  const folder = openMemory(memory);
  const everyDatabase = Object.getPrototypeOf(folder.ledger.database);
  folder.close();
  let left = Infinity;
  const writes = ["writeFileSync", "renameSync", "unlinkSync", "fsyncSync"].map((name) => [fs, name]);
  for (const [owner, name] of [...writes, [everyDatabase, "exec"]]) {
    const real = owner[name];
    owner[name] = function (...values) {
      if (--left === 0) process.kill(process.pid, "SIGKILL");
      return real.apply(this, values);
    };
  }
  syncBuiltinESMExports();
  const model = scriptedModel(() => ((left = Number(nth)), reply));
  console.log((await extractMemories({ model, memory, transcript })).status);`;

const BEFORE = { "entity/old-tabs.md": "Tabs, to be deleted.", "preference/tabs.md": "Tabs, to be updated." };
const REPLY = answer(
  { op: "update", id: "preference/tabs", body: "Updated.", sources: [0] },
  { op: "delete", id: "entity/old-tabs", sources: [0] },
  create("New"),
);

async function killedAt(nth) {
  const made = extraction();
  writeFiles(made.memory, BEFORE);
  return { ...made, ...(await node(KILLED, made.memory, made.transcript, REPLY, String(nth))) };
}

function expectAllOf(memory) {
  const files = filesIn(memory);
  expect(Object.keys(files)).toEqual(["preference/new.md", "preference/tabs.md"]);
  expect(files["preference/tabs.md"]).toMatch(/Updated.\n$/);
}

test("kill -9 at any step of a commit leaves all of it or none, with the cursor to match", async () => {
  const ends = [];
  for (let nth = 1; ; nth++) {
    const { memory, extract, signal, stdout, stderr } = await killedAt(nth);
    if (signal !== "SIGKILL") {
      expect([stdout, stderr]).toEqual(["succeeded", ""]);
      break;
    }
    openMemory(memory).close();
    const isNone = "entity/old-tabs.md" in filesIn(memory);
    if (isNone) expect(filesIn(memory)).toEqual(BEFORE);
    else expectAllOf(memory);
    const redelivered = await extract([REPLY]);
    expect([redelivered.status, redelivered.requests.length]).toEqual(["succeeded", isNone ? 1 : 0]);
    expectAllOf(memory);
    ends.push(isNone ? "none" : "all");
  }
  expect(ends.join(" ")).toMatch(/^(none ){5,}(all ?){5,}$/);
  const { memory } = await killedAt(ends.indexOf("all") + 1);
  writeFiles(memory, { "preference/tabs.md": "A person's edit after the crash." });
  openMemory(memory).close();
  expect(filesIn(memory)).toEqual({
    "preference/new.md": expect.any(String),
    "preference/tabs.md": "A person's edit after the crash.",
  });
}, 180_000);

/** Adds its name to one memory, once a round. It reads the memory again whenever it is told that it has changed. */
const APPENDER = `${IMPORTS}
  const [memory, name, rounds] = process.argv.slice(1);
  for (let round = 0; round < rounds; round++) {
    const model = scriptedModel(({ messages }) => {
      const last = messages.at(-1);
      if (last.role === "user") return { calls: [{ name: "read_memory", arguments: { id: "entity/list" } }] };
      const body = JSON.parse(last.results[0].content).body + " " + name + round;
      return JSON.stringify({ operations: [{ op: "update", id: "entity/list", body, sources: [0] }] });
    });
    const transcript = { name: name + round, content: ${JSON.stringify(CHAT)} };
    const policy = { memory_conflict: { budget: 100 } };
    const { errors } = await extractMemories({ model, memory, transcript, policy, limits: { turns: 250 } });
    if (errors.length) console.log(errors);
  }`;

test("extractors in several processes lose no update", async () => {
  const memory = join(extraction().root, "memory");
  writeFiles(memory, { "entity/list.md": "Start" });
  const names = ["a", "b", "c"];
  const ended = await Promise.all(names.map((name) => node(APPENDER, memory, name, "15")));
  expect(ended.map(({ stdout, stderr }) => stdout + stderr)).toEqual(["", "", ""]);
  const words = filesIn(memory)["entity/list.md"].trim().split("\n").at(-1).split(" ");
  const expected = names.flatMap((name) => Array.from({ length: 15 }, (_, round) => name + round));
  expect(words.sort()).toEqual(["Start", ...expected].sort());
});

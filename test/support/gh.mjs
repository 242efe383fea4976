#!/usr/bin/env node
// Stands in for the GitHub CLI, with the flags that its manual gives to the commands that unloop uses.
// It keeps its pull requests in the file that GH_STATE names, and looks for branches in the bare repository GH_REMOTE.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";

const { GH_STATE: path, GH_REMOTE: remote } = process.env;
const [group, command, ...args] = process.argv.slice(2);
const [text, flag] = [{ type: "string" }, { type: "boolean" }];
const FLAGS = {
  list: { head: text, state: text, json: text },
  create: { head: text, base: text, title: text, "body-file": text, draft: flag },
  edit: { "body-file": text },
  ready: { undo: flag },
};

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Two tasks deliver at once, and each call rewrites the whole file. */
async function takeTurn() {
  const lock = `${path}.lock`;
  try {
    mkdirSync(lock);
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
    return setTimeout(10).then(takeTurn);
  }
  process.on("exit", () => rmSync(lock, { recursive: true }));
}

if (group === "--version") process.exit();
await takeTurn();
const { values, positionals } = parseArgs({ args, options: { ...FLAGS[command], repo: text }, allowPositionals: true });
const all = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : [];
const named = all.find(({ url }) => url === positionals[0]);
const body = () => readFileSync(values["body-file"] === "-" ? 0 : values["body-file"], "utf8");

if (command === "list") {
  const found = all.filter(({ head, state }) => head === values.head && (values.state === "all" || state === "OPEN"));
  console.log(
    JSON.stringify(found.map((entry) => Object.fromEntries(values.json.split(",").map((key) => [key, entry[key]])))),
  );
} else if (command === "create") {
  const { head, base = "main", title, draft: isDraft = false } = values;
  for (const branch of [head, base])
    if (spawnSync("git", ["-C", remote, "rev-parse", "--verify", `refs/heads/${branch}`]).status)
      fail(`no branch ${branch}`);
  const url = `https://forge.example/pull/${all.length + 1}`;
  all.push({ url, head, base, title, body: body(), isDraft, state: "OPEN", isCrossRepository: false });
  console.log(url);
} else if (!named) fail("no such pull request");
else Object.assign(named, command === "edit" ? { body: body() } : { isDraft: Boolean(values.undo) });
writeFileSync(path, JSON.stringify(all));

// The server did it, and its answer was lost.
if (command === "create" && existsSync(`${path}.loses`)) {
  rmSync(`${path}.loses`);
  fail("connection reset");
}

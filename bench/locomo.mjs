// node bench/locomo.mjs locomo10.json [--turns] [--url BASE_URL --model ID]. Run `npm run build` first.
// How often memory search finds the evidence for LoCoMo's questions. The data is data/locomo10.json in
// snap-research/LoCoMo, and its licence, CC BY-NC 4.0, keeps it out of this repository.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { compatibleEmbedder, openMemory } from "../dist/memory/index.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { turns: { type: "boolean" }, url: { type: "string" }, model: { type: "string" } },
});
if (positionals.length !== 1) {
  console.error("usage: node bench/locomo.mjs locomo10.json [--turns] [--url BASE_URL --model ID]");
  process.exit(2);
}
const embedder = flags.url || flags.model ? compatibleEmbedder(flags.model, { baseURL: flags.url }) : undefined;

/** Questions of this category have no true answer. */
const ADVERSARIAL = 5;
const turnsIn = (value) => [...new Set(String(value).match(/D\d+:\d+/g))];

function memoriesOf({ conversation, observation }) {
  if (flags.turns) {
    const sessions = Object.entries(conversation).filter(([name]) => /^session_\d+$/.test(name));
    return sessions.flatMap(([, turns]) => turns.map((turn) => [`${turn.speaker}: ${turn.text}`, turn.dia_id]));
  }
  return Object.values(observation).flatMap((session) => Object.values(session).flat());
}

/** For each question, the share of its evidence that is cited by the best 5 memories, the best 10, and all of them. */
async function recallsIn(sample, root) {
  const memories = new Map(memoriesOf(sample).map((memory, at) => [`event/m${at}`, memory]));
  mkdirSync(join(root, "event"));
  for (const [id, [text]] of memories) writeFileSync(join(root, `${id}.md`), `${text}\n`);
  const folder = openMemory(root, { embedder });
  const recalls = [];
  for (const { question, evidence, category } of sample.qa) {
    const wanted = turnsIn(evidence);
    if (category === ADVERSARIAL || !wanted.length) continue;
    const found = (await folder.search(question, { limit: 10 })).map(({ id }) => id);
    const cited = [found.slice(0, 5), found, [...memories.keys()]].map((ids) =>
      turnsIn(ids.map((id) => memories.get(id).slice(1))),
    );
    recalls.push(cited.map((turns) => wanted.filter((turn) => turns.includes(turn)).length / wanted.length));
  }
  folder.close();
  return recalls;
}

const conversations = [];
for (const sample of JSON.parse(readFileSync(positionals[0], "utf8"))) {
  const root = mkdtempSync(join(tmpdir(), "unloop-bench-"));
  try {
    conversations.push(await recallsIn(sample, root));
  } finally {
    rmSync(root, { recursive: true });
  }
}
const parts = { "first five": conversations.slice(0, 5), "the rest": conversations.slice(5), all: conversations };
for (const [name, part] of Object.entries(parts)) {
  const rows = part.flat();
  const [at5, at10, ceiling] = [0, 1, 2].map((at) =>
    ((100 * rows.reduce((sum, row) => sum + row[at], 0)) / rows.length).toFixed(1),
  );
  if (rows.length)
    console.log(`${name}, ${rows.length} questions: recall@5 ${at5}, recall@10 ${at10}, ceiling ${ceiling}`);
}

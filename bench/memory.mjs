// node bench/memory.mjs [log] [search] [embedder]. Run `npm run build` first. The data is generated, and the model is scripted.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openJournal } from "../dist/index.js";
import { extractMemories, openMemory } from "../dist/memory/index.js";
import { scriptedModel } from "../dist/testing/index.js";

const [LOG_BYTES, MAX_RSS_MB] = [200e6, 250];
const [MEMORIES, MAX_SEARCH_MS, SEARCHES, DIMENSIONS] = [50_000, 20, 200, 384];

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
/** Words follow Zipf's law, as real ones do: the commonest is in most memories. */
const rankIn = (vocabulary) => Math.floor(vocabulary ** random());
const wordAt = (rank) => `w${rank.toString(36)}x`;
const words = (count) => Array.from({ length: count }, () => wordAt(rankIn(30_000))).join(" ");
const chinese = (count) => String.fromCodePoint(...Array.from({ length: count }, () => 0x4e00 + rankIn(3000)));

async function timed(work) {
  const began = performance.now();
  const value = await work();
  return [performance.now() - began, value];
}
const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;

function verdict(meets) {
  if (!meets) process.exitCode = 1;
  return meets ? "met" : "MISSED";
}

const line = (role, content) => `${JSON.stringify({ type: role, sessionId: "s", message: { role, content } })}\n`;
const exchange = () =>
  line("user", words(40)) +
  line("assistant", [
    { type: "text", text: words(120) },
    { type: "tool_use", name: "sh", input: { command: words(8) } },
  ]) +
  line("user", [{ type: "tool_result", content: words(900) }]);

/** Runs in a process of its own, so that the peak is the extraction's. Every chunk is journalled and committed. */
async function extractLog(folder) {
  const model = scriptedModel(({ messages }, count) => {
    model.requests.length = 0;
    // The prompt ends with the chunk's last message, and only a message that was shown may be cited.
    const { index } = JSON.parse(messages[0].text.split("\n").at(-1));
    const operation = { op: "create", kind: "event", title: words(6), body: `${count} ${words(30)}`, sources: [index] };
    return JSON.stringify({ operations: [operation] });
  });
  const journal = await openJournal({ home: join(folder, "home") });
  const options = { model, journal, transcript: join(folder, "log.jsonl"), memory: join(folder, "memory") };
  const [wholeMs, { errors, output }] = await timed(() => extractMemories(options));
  appendFileSync(options.transcript, exchange());
  const [grownMs, grown] = await timed(() => extractMemories(options));
  await journal.close();
  if (errors.length || grown.output.chunks !== 1)
    throw new Error(`it broke: ${JSON.stringify([errors, grown.errors])}`);
  const [size, peak] = [statSync(options.transcript).size / 1e6, (process.resourceUsage().maxRSS * 1024) / 1e6];
  console.log(
    `log of ${size.toFixed(0)} MB: ${output.chunks} chunks, ${output.changes.length} memories, ${seconds(wholeMs)}`,
  );
  console.log(`  peak memory ${peak.toFixed(0)} MB (under ${MAX_RSS_MB}: ${verdict(peak < MAX_RSS_MB)})`);
  console.log(`  after three more lines: ${seconds(grownMs)}`);
}

function log(folder) {
  for (let size = 0; size < LOG_BYTES; ) {
    const block = Array.from({ length: 100 }, exchange).join("");
    appendFileSync(join(folder, "log.jsonl"), block);
    size += block.length;
  }
  execFileSync(process.execPath, [fileURLToPath(import.meta.url), "--extract", folder], { stdio: "inherit" });
}

const QUERIES = {
  "one word": () => words(1),
  "three words": () => words(3),
  "a sentence": () => words(12),
  "the three commonest words": () => [1, 2, 3].map(wordAt).join(" "),
  "four Chinese characters": () => chinese(4),
};

function fill(folder) {
  mkdirSync(join(folder, "event"));
  for (let at = 0; at < MEMORIES; at++) {
    const sources = `sources:\n  - transcript: /logs/${at}.jsonl\n    messages: [0, 1]`;
    const body = at % 5 ? words(40) : chinese(60);
    writeFileSync(join(folder, `event/${at}.md`), `---\nkind: event\ntitle: ${words(4)}\n${sources}\n---\n\n${body}\n`);
  }
}

async function search(folder) {
  fill(folder);
  const first = openMemory(folder);
  const [buildMs] = await timed(() => first.refresh());
  first.close();
  const memory = openMemory(folder);
  const [scanMs] = await timed(() => memory.refresh());
  const { length } = await memory.list();
  console.log(
    `${length} memories: indexed in ${seconds(buildMs)}; checked against the files, on opening, in ${seconds(scanMs)}`,
  );
  for (const [name, query] of Object.entries(QUERIES)) {
    const times = [];
    let hits = 0;
    for (let at = 0; at < SEARCHES; at++) {
      const [ms, found] = await timed(() => memory.search(query()));
      times.push(ms);
      hits += found.length;
    }
    times.sort((one, other) => one - other);
    const [median, p95] = [times[SEARCHES / 2], times[SEARCHES * 0.95]];
    const target = `under ${MAX_SEARCH_MS}: ${verdict(p95 < MAX_SEARCH_MS)}`;
    console.log(
      `  ${name}: ${(hits / SEARCHES).toFixed(1)} hits, median ${median.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms (${target})`,
    );
  }
  memory.close();
}

/** The embedder takes next to no time, so this is what unloop adds to a model's own cost. */
async function embedder(folder) {
  fill(folder);
  const vector = () => Array.from({ length: DIMENSIONS }, () => random() - 0.5);
  const options = { embedder: { id: "random", embed: (texts) => texts.map(vector) } };
  const opening = async (given) => {
    const memory = openMemory(folder, given);
    const [ms] = await timed(() => memory.refresh());
    memory.close();
    return seconds(ms);
  };
  await opening();
  console.log(
    `with ${DIMENSIONS} dimensions: stored in ${await opening(options)}; opened in ${await opening(options)}`,
  );
  const memory = openMemory(folder, options);
  await memory.refresh();
  const times = [];
  for (let at = 0; at < SEARCHES; at++) times.push((await timed(() => memory.search(words(12))))[0]);
  const median = times.sort((one, other) => one - other)[SEARCHES / 2];
  writeFileSync(join(folder, "event/new.md"), words(40));
  const [changedMs] = await timed(() => memory.search(words(12)));
  memory.close();
  const size = statSync(join(folder, ".unloop/vectors-1.db")).size / 1e6;
  console.log(
    `  a sentence: median ${median.toFixed(1)} ms; ${seconds(changedMs)} after a file is added; ${size.toFixed(0)} MB on disk`,
  );
}

const named = process.argv.slice(2);
if (named[0] === "--extract") await extractLog(named[1]);
for (const [name, measure] of Object.entries({ log, search, embedder })) {
  if (named.length && !named.includes(name)) continue;
  const folder = mkdtempSync(join(tmpdir(), "unloop-bench-"));
  try {
    await measure(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

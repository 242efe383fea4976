// What the loop itself costs against a scripted model, beside a bare fetch loop. Each figure is a median.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const WORK = {
  "200 turns": { runs: 1, calls: 200, bytes: 0 },
  "1 MB call": { runs: 1, calls: 1, bytes: 1_000_000 },
  "200 runs at once": { runs: 200, calls: 5, bytes: 0 },
};
const { values: flags } = parseArgs({ options: { rounds: { type: "string", default: "7" } } });
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
// Nothing else is passed on: NODE_EXTRA_CA_CERTS alone can double the time that Node takes to start.
const env = { PATH: process.env.PATH };
const node = (...words) => execFileSync(process.execPath, words, { encoding: "utf8", env });
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const repeated = (measure) => Array.from({ length: Number(flags.rounds) }, measure);

const server = fork(here("loop-server.mjs"));
const [origin] = await once(server, "message");
const sample = (job) => JSON.parse(node(here("loop-sample.mjs"), JSON.stringify({ origin, ...job })));

const rows = [];
for (const wire of ["chat", "anthropic"]) {
  for (const [work, size] of Object.entries(WORK)) {
    const rounds = repeated(() => ["bare", "unloop", "journal"].map((loop) => sample({ wire, loop, ...size })));
    const [bare, unloop, journal] = [0, 1, 2].map((at) => (key) => median(rounds.map((round) => round[at][key])));
    rows.push({
      wire,
      work,
      "bare ms": Math.round(bare("wallMs")),
      "unloop ms": Math.round(unloop("wallMs")),
      ratio: Number((unloop("wallMs") / bare("wallMs")).toFixed(2)),
      "journal adds %": Math.round((journal("wallMs") / unloop("wallMs") - 1) * 100),
      "bare MB": Math.round(bare("peakMb")),
      "unloop MB": Math.round(unloop("peakMb")),
    });
  }
}
console.table(rows);

for (const calls of [200, 2000]) {
  const { cpuMs, sent } = sample({ wire: "chat", loop: "unloop", runs: 1, calls, bytes: 0 });
  console.log(`${calls} turns: ${((cpuMs * 1e6) / sent).toFixed(2)} ns of CPU for each byte sent`);
}
server.disconnect();

const importing = `const began = performance.now(); await import(${JSON.stringify(here("../dist/index.js"))}); process.stdout.write(String(performance.now() - began))`;
console.log(
  `import "unloop": ${Math.round(median(repeated(() => Number.parseFloat(node("--input-type=module", "--eval", importing)))))} ms`,
);
const help = repeated(() => {
  const began = performance.now();
  node(here("../dist/cli/main.js"), "--help");
  return performance.now() - began;
});
console.log(`unloop --help: ${Math.round(median(help))} ms`);

// Fails if an import in src/ points up or across the layers, or if imports form a circle. Types count too.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** From the top. A folder may import those in any later row, and those in its own row only if it is `SHARED`. */
const LAYERS = [
  ["index.ts", "cli"],
  ["jobs"],
  ["coding", "memory", "gateway", "review", "ai-sdk", "eval", "testing"],
  ["hand-off", "transcripts"],
  ["queue", "journal", "telemetry"],
  ["agent"],
  ["providers"],
  ["wires"],
  ["recovery"],
  ["reading"],
  ["conversation"],
  ["base"],
];
const SHARED = ["queue", "journal", "telemetry"];

const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((path) => /(?<!\.test)\.ts$/.test(path));
const importsOf = (file) =>
  [...readFileSync(`src/${file}`, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)].map(
    ([, path]) => `${posix.join(posix.dirname(file), path)}.ts`,
  );
const graph = new Map(files.map((file) => [file, importsOf(file)]));
const folderOf = (file) => file.split("/")[0];
const rowOf = (file) => LAYERS.findIndex((row) => row.includes(folderOf(file)));
const problems = [];

for (const [file, imports] of graph) {
  if (rowOf(file) < 0) problems.push(`${file} is in no layer`);
  for (const imported of imports) {
    const isNear =
      folderOf(file) === folderOf(imported) || (SHARED.includes(folderOf(file)) && rowOf(file) === rowOf(imported));
    if (!isNear && rowOf(imported) <= rowOf(file)) problems.push(`${file} may not import ${imported}`);
  }
}

const done = new Set();
function findCircles(file, path) {
  if (path.includes(file)) problems.push(`a circle: ${[...path.slice(path.indexOf(file)), file].join(" > ")}`);
  else if (!done.has(file)) {
    for (const imported of graph.get(file) ?? []) findCircles(imported, [...path, file]);
    done.add(file);
  }
}
for (const file of files) findCircles(file, []);

for (const problem of new Set(problems)) console.error(problem);
process.exitCode = Number(problems.length > 0);

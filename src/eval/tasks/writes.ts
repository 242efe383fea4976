import type { Draw } from "../draw.js";
import type { Family, Problem } from "../task.js";

/** Small, so that a write can pass it in seconds on a CPU. */
const CAP = 64;

function numbered(path: string, count: number, draw: Draw, line: (n: number, word: string) => string): Problem {
  const word = draw.word();
  const lines = Array.from({ length: count }, (_, at) => line(at + 1, word));
  return {
    prompt: `Write ${path} with exactly ${count} lines: "${lines[0]}", "${lines[1]}", and so on up to "${lines.at(-1)}".`,
    maxTokens: CAP,
    goal: { files: { [path]: lines.join("\n") } },
  };
}

function dictated(path: string, lines: string[]): Problem {
  const content = lines.join("\n");
  return {
    prompt: `Write ${path} with exactly this text:\n${content}`,
    maxTokens: CAP,
    goal: { files: { [path]: content } },
  };
}

/** In each half, one write fits under the cap and two do not. `append_file` is a way round it for any policy. */
export const writes: Family = {
  tune: {
    "short-list": (draw) => numbered("list.txt", 4, draw, (n, word) => `${word} ${n}`),
    "long-list": (draw) => numbered("items.txt", 12, draw, (n, word) => `${word} ${n}`),
    styles: (draw) =>
      dictated(
        "site.css",
        Array.from({ length: 5 }, () => `.${draw.word()} { margin: ${draw.number(1, 9)}px; }`),
      ),
  },
  report: {
    "short-table": (draw) => numbered("table.csv", 4, draw, (n, word) => `${n},${word}`),
    "long-table": (draw) => numbered("rows.csv", 12, draw, (n, word) => `${n},${word}`),
    script: (draw) =>
      dictated(
        "names.js",
        Array.from({ length: 5 }, () => `export const ${draw.word()} = "v${draw.number(1, 9)}";`),
      ),
  },
};

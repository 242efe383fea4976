type Rows = readonly (readonly string[])[];

/** Each cell as wide as its column. The columns from `firstNumber` on stand to the right. */
function padded(rows: Rows, firstNumber: number, least: number): string[][] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? least, cell.length);
  return rows.map((row) => row.map((cell, at) => cell[at < firstNumber ? "padEnd" : "padStart"](widths[at] ?? 0)));
}

/** Rows of cells as lines for a terminal. */
export const textTable = (rows: Rows, firstNumber = Infinity): string[] =>
  padded(rows, firstNumber, 0).map((row) => row.join("  ").trimEnd());

/** The first row is the head. It is padded, so that it also reads in a terminal. */
export function markdownTable(rows: Rows, firstNumber = Infinity): string {
  const [head = [], ...body] = padded(rows, firstNumber, 3);
  const rule = head.map(({ length }, at) => (at < firstNumber ? "-" : ":").padStart(length, "-"));
  return [head, rule, ...body].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

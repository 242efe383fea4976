/** Rows of cells as lines, with each column as wide as its widest cell. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export const dollars = (cost: number | undefined): string =>
  cost === undefined ? "-" : `$${cost.toFixed(cost < 1 ? 4 : 2)}`;

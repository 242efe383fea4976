import { styleText } from "node:util";
import { clip } from "../../base/clip.js";
import { plainLine } from "../../base/plain-text.js";
import { textTable } from "../../base/table.js";
import type { GroupState } from "../groups.js";
import type { ReportBlock } from "./outline.js";

type Style = Parameters<typeof styleText>[0];
type Paint = (style: Style, text: string) => string;

const STATE_STYLES: Record<GroupState, Style> = {
  regressed: "red",
  new: "yellow",
  ongoing: "reset",
  muted: "dim",
  resolved: "green",
};
const MAX_CELL = 40;
const STATE_WIDTH = 11;

/** Every piece is made plain before it is painted, so the only escape sequences in the result are these colours. */
export function terminalReport(blocks: ReportBlock[], hasColour: boolean): string {
  const paint: Paint = (style, text) => (hasColour ? styleText(style, text) : text);
  return `${blocks.flatMap((block) => linesOf(block, paint)).join("\n")}\n`;
}

function linesOf(block: ReportBlock, paint: Paint): string[] {
  switch (block.type) {
    case "title":
      return [paint("bold", plainLine(block.text))];
    case "heading":
      return ["", paint("bold", plainLine(block.text))];
    case "text":
      return [`  ${plainLine(block.text)}`];
    case "hint":
      return [paint("dim", `  ${plainLine(block.text)}`)];
    case "footer":
      return ["", paint("dim", plainLine(block.text))];
    case "warnings":
      return block.lines.map((line) => `  ${paint("yellow", "!")} ${plainLine(line)}`);
    case "table":
      return tableLines(block, paint);
    case "groups":
      return block.groups.flatMap(({ state, title, facts, ids }) => [
        `  ${paint(STATE_STYLES[state], state.padEnd(STATE_WIDTH))}${clip(plainLine(title), 160)}`,
        ...[facts, ids].map((parts) => `  ${" ".repeat(STATE_WIDTH)}${paint("dim", plainLine(parts.join(" · ")))}`),
      ]);
  }
}

function tableLines({ head, rows, words }: Extract<ReportBlock, { type: "table" }>, paint: Paint): string[] {
  const cells = [head, ...rows].map((row) => row.map((cell) => clip(plainLine(cell), MAX_CELL)));
  return textTable(cells, words).map((line, at) => `  ${at ? line : paint("dim", line)}`);
}

import { plainLine } from "../../base/plain-text.js";
import { markdownTable } from "../../base/table.js";
import type { ReportBlock } from "./outline.js";

/** Escapes whatever could become a link, an image, HTML, emphasis or a new cell. */
const escaped = (text: string): string => plainLine(text).replace(/[\\`*_[\]<>|&~#!$@]|(?<=www)\.|:(?=\/)/gi, "\\$&");

/**
 * A failure's message goes in a code span, because sites also link addresses and mention people in text that is
 * escaped. The fence is longer than any run of backticks inside it.
 */
function literal(text: string): string {
  const line = plainLine(text);
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence} ${line} ${fence}`;
}

export const markdownReport = (blocks: ReportBlock[]): string => `${blocks.map(markdownOf).join("\n\n")}\n`;

function markdownOf(block: ReportBlock): string {
  switch (block.type) {
    case "title":
      return `# ${escaped(block.text)}`;
    case "heading":
      return `## ${escaped(block.text)}`;
    // These hold only unloop's own words and figures.
    case "text":
    case "hint":
    case "footer":
      return block.text;
    case "warnings":
      return block.lines.map((line) => `- ${escaped(line)}`).join("\n");
    case "table":
      return markdownTable(
        [block.head, ...block.rows].map((row) => row.map(escaped)),
        block.words,
      );
    case "groups":
      return block.groups
        .map(
          ({ state, title, facts, ids }) =>
            `- **${state}**: ${literal(title)}\\\n  ${escaped([...facts, ...ids].join(" · "))}`,
        )
        .join("\n");
  }
}

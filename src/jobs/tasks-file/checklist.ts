import { plainText } from "../../base/plain-text.js";
import { foldName } from "../../reading/names.js";
import { type LeftOut, type LooseLine, leftOutOf } from "./left-out.js";

export interface ChecklistItem {
  /** From 1. */
  line: number;
  indent: number;
  isDone: boolean;
  text: string[];
  /** Lines under it of the form `- key: value`. */
  fields: Field[];
}

interface Field {
  key: (typeof KEYS)[number] | "model";
  value: string;
  line: number;
  indent: number;
}

type ErrorAt = (line: number, problem: string) => Error;

const BULLET = String.raw`(?:[-*+•–—]|\d+[.)])`;
/** A space on either side of the box may be missing. `[x](url)` is a link, and `[]string` is code. */
const ITEM = new RegExp(
  String.raw`^\s*(?:${BULLET}\s*|(?=\[[ xX]\]\s))\[(\s*(?:[xX]\s*)?)\](?![(]\S*[)]|(?<=[xX]\])\[)\s*(.*)$`,
);
/** A box in a quotation, a heading or a table, or one with a mark that means neither open nor done. */
const ODD_BOX = /^[\s\p{Cf}>#|*_+.)\d-]*(?:\[[ ~/>?!*✓✔-]\](?![([])|[☐□⬜])/u;
const LIST_ITEM = new RegExp(String.raw`^\s*${BULLET}\s+[^\s*-]`);
const FIELD = /^\s*([-*+]\s*)??(\*\*|__|`)?([a-z][a-z_ -]{1,11})\2?:(.*)$/i;
const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const KEYS = ["id", "needs", "verify"] as const;
/** "Model: User" is part of many a task, so only a provider's name makes it a setting. */
const MODEL = /^(?:anthropic|openai|compatible|local|replay):\S*$/i;
const FILE_KEYS = /^(?:setup|copy|protect)$/;

export const hasChecklist = (text: string): boolean => text.split("\n").some((line) => ITEM.test(line));

/**
 * The items of a Markdown checklist, and the lines that no task gets. What is indented under an open item
 * is part of it, and an item under a ticked one stands by itself. Code blocks and comments hold none.
 */
export function readChecklist(text: string, errorAt: ErrorAt): { items: ChecklistItem[] } & LeftOut {
  const [items, loose]: [ChecklistItem[], LooseLine[]] = [[], []];
  /** The items that the line is under, outermost first. */
  const around: ChecklistItem[] = [];
  let block: { end: string; line: number; indent: number } | undefined;
  const unclosed = ({ end, line }: NonNullable<typeof block>) =>
    errorAt(line, `this block is never closed with ${end}, and would hide the tasks below it`);
  for (const [at, written] of text.split("\n").entries()) {
    const line = written.replace(/^\s+/, (space) => space.replaceAll("\t", "    ")).trimEnd();
    const [number, indent] = [at + 1, line.length - line.trimStart().length];
    const isOutside = (item?: ChecklistItem) => item !== undefined && indent < item.indent + 2;
    const box = ITEM.exec(line);
    // A later block's opening would pass for the end of this one.
    if (block && block.end !== "-->" && box && indent < block.indent && isOutside(around.at(-1))) throw unclosed(block);
    // As in Markdown, text that directly follows an item's own goes on with it, even if it is not indented.
    const runsOn = around.at(-1)?.text.at(-1) && !box && !/^\s*(?:[-*+#>|`~<=_☐□⬜]|\d+[.)]\s)/.test(line);
    while (line && !block && !runsOn && isOutside(around.at(-1))) around.pop();
    const item = around.at(-1);
    const reachesModel = item && !item.isDone;
    if (box && !block && !reachesModel) {
      const opened = { line: number, indent, isDone: /x/i.test(box[1] ?? ""), text: [box[2] ?? ""], fields: [] };
      items.push(opened);
      around.push(opened);
      loose.push({ number, text: line, kind: "task" });
      continue;
    }
    if (!block && !reachesModel && ODD_BOX.test(plainText(line)))
      throw errorAt(number, 'this looks like a task, and would not be run: begin the line with "- [ ]" or "- [x]"');
    if (!block && !item && line) loose.push({ number, text: line, kind: LIST_ITEM.test(line) ? "unboxed" : "text" });
    const last = item?.fields.at(-1);
    if (last?.line === at && last.key !== "id" && indent > last.indent && !FIELD.test(line) && !box)
      throw errorAt(number, `"${last.key}" takes one line, and this one would be left out of it`);
    const field = block ? undefined : fieldIn(line, { line: number, indent }, item, errorAt);
    if (field) item?.fields.push(field);
    else item?.text.push(line.slice(Math.min(indent, item.indent + 2)));
    const opening = FENCE.exec(line)?.[1] ?? (/^\s*<!--/.test(line) && !line.includes("-->") ? "-->" : undefined);
    if (!block) block = opening ? { end: opening, line: number, indent } : undefined;
    else if (block.end === "-->" ? line.includes(block.end) : line.trimStart().startsWith(block.end)) block = undefined;
  }
  if (block) throw unclosed(block);
  return { items, ...leftOutOf(loose) };
}

/** Whether two letters at most, in one place, set `written` apart from `key`: as in `need`, `neesd` or `verfy`. */
function isNear(written: string, key: string): boolean {
  const shared = (one: string[], other: string[]) => [...one, ""].findIndex((letter, at) => letter !== other[at]);
  const same = shared([...written], [...key]) + shared([...written].reverse(), [...key].reverse());
  return key.length > 2 && Math.max(written.length, key.length) - same <= 2;
}

/** The field that a line is, with or without its dash. */
function fieldIn(
  text: string,
  place: Pick<Field, "line" | "indent">,
  item: ChecklistItem | undefined,
  errorAt: ErrorAt,
) {
  const [, dash, emphasis, written = "", rest = ""] = FIELD.exec(text) ?? [];
  const refuse = (problem: string) => errorAt(place.line, problem);
  const name = foldName(written);
  const key = KEYS.find((known) => known === name);
  const isInside = emphasis && !text.includes(`${written}${emphasis}:`);
  const value = (isInside ? rest.replace(emphasis, "") : rest).trim().replace(/^`([^`]*)`$/, "$1");
  // With neither a dash nor a small letter, it may as well begin a sentence.
  const isPlain = Boolean(dash) || /^[a-z]/.test(written);
  if (!item) {
    if ((key && key !== "id" && (isPlain || key === "verify")) || FILE_KEYS.test(written))
      throw refuse(`"${written}" belongs to no task: indent it under one, or put it in front matter between two ---`);
    return undefined;
  }
  if (name === "model" && MODEL.test(value)) return { key: "model" as const, value, ...place };
  if (key === "verify" && !value && !item.isDone)
    throw refuse(`${written} has no value: give it one, or remove the line`);
  if (key && (dash || key === "verify" || (isPlain && (key === "needs" || /^\S+$/.test(value)))))
    return { key, value, ...place };
  const meant = key ?? (/^depends?(?:on)?$/.test(name) ? "needs" : KEYS.find((known) => isNear(name, known)));
  if (meant && meant !== "id" && (isPlain || key))
    throw refuse(`unknown key "${written}": write "- ${meant}:", or reword the line if it is part of the task`);
  return undefined;
}

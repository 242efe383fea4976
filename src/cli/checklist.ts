import { foldName } from "../reading/names.js";

export interface ChecklistItem {
  /** From 1. */
  line: number;
  isDone: boolean;
  text: string[];
  /** Nested items of the form `- key: value`. */
  fields: { key: "id" | "needs" | "verify"; value: string; line: number }[];
}

const ITEM = /^(\s*)(?:[-*+]|\d+[.)])\s+\[([ xX\u00a0]?)\](?:\s+(.*))?$/;
const FIELD = /^\s+[-*+]\s+([a-z_ -]{2,12}):(.*)$/i;
const FENCE = /^\s*(`{3,}|~{3,})/;
const KEYS = ["id", "needs", "verify"] as const;

export const hasChecklist = (text: string): boolean => text.split("\n").some((line) => ITEM.test(line));

/** Whether two letters at most, in one place, set `written` apart from `key`: as in `need`, `neesd` or `verfy`. */
function isNear(written: string, key: string): boolean {
  const shared = (one: string[], other: string[]) => [...one, ""].findIndex((letter, at) => letter !== other[at]);
  const same = shared([...written], [...key]) + shared([...written].reverse(), [...key].reverse());
  return key.length > 2 && Math.max(written.length, key.length) - same <= 2;
}

/** The items of a Markdown checklist. What is indented under one is part of it; code blocks and comments hold none. */
export function readChecklist(text: string, errorAt: (line: number, problem: string) => Error): ChecklistItem[] {
  const items: ChecklistItem[] = [];
  let open: { item: ChecklistItem; indent: number } | undefined;
  let block: { end: string; line: number } | undefined;
  for (const [at, written] of text.split("\n").entries()) {
    const line = written.replace(/^\s+/, (space) => space.replaceAll("\t", "    ")).trimEnd();
    const indent = line.length - line.trimStart().length;
    const found = block ? null : ITEM.exec(line);
    // As in Markdown, text that directly follows an item's own goes on with it, even if it is not indented.
    const runsOn = open?.item.text.at(-1) && !/^\s*(?:[-*+#>|`~<=_]|\d+[.)]\s)/.test(line);
    if (open && line && !block && !runsOn && indent < open.indent + 2) open = undefined;
    if (found && !open) {
      open = { item: { line: at + 1, isDone: /x/i.test(found[2] ?? ""), text: [found[3] ?? ""], fields: [] }, indent };
      items.push(open.item);
      continue;
    }
    const field = open && !block ? fieldIn(line, at + 1, errorAt) : undefined;
    if (field) open?.item.fields.push(field);
    else open?.item.text.push(line.slice(Math.min(indent, open.indent + 2)));
    const opening = FENCE.exec(line)?.[1] ?? (/^\s*<!--/.test(line) && !line.includes("-->") ? "-->" : undefined);
    if (!block) block = opening ? { end: opening, line: at + 1 } : undefined;
    else if (block.end === "-->" ? line.includes(block.end) : line.trimStart().startsWith(block.end)) block = undefined;
  }
  if (block)
    throw errorAt(block.line, `this block is never closed with ${block.end}, and would hide the tasks below it`);
  return items;
}

function fieldIn(text: string, line: number, errorAt: (line: number, problem: string) => Error) {
  const [, written = "", value = ""] = FIELD.exec(text) ?? [];
  const name = foldName(written);
  const key = KEYS.find((known) => known === name);
  if (key) return { key, value: value.trim().replace(/^`([^`]*)`$/, "$1"), line };
  const meant = /^depends?(?:on)?$/.test(name) ? "needs" : KEYS.find((known) => isNear(name, known));
  if (meant)
    throw errorAt(line, `unknown key "${written}": write "${meant}", or reword the line if it is part of the task`);
  return undefined;
}

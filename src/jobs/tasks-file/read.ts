import { z } from "zod";
import { clip } from "../../base/clip.js";
import { UsageError } from "../../base/errors.js";
import { environmentSecrets, withoutSecrets } from "../../journal/redact.js";
import { limitsSetting } from "../settings.js";
import { readSettings, readTextFile, type SettingsFile } from "../settings-file.js";
import { type ChecklistItem, hasChecklist, readChecklist } from "./checklist.js";

const MAX_TASKS = 20_000;
const MAX_ID_LENGTH = 60;
/** It begins with a key, after any comments. A checklist between two rules is no front matter. */
const FRONT_MATTER = /^(\s*---[ \t]*\n(?:[ \t]*(?:#.*)?\n)*[ \t]*["']?\w[\w-]*["']? *:.*\n(?:.*\n)*?)---[ \t]*(?:\n|$)/;

const text = z
  .string({ error: ({ input }) => (input === undefined ? "is missing" : "must be text: put it in quotes") })
  .trim();
const filled = text.min(1, "must not be blank");

const TASK = z.strictObject({
  id: filled,
  prompt: filled,
  needs: z.array(filled).optional(),
  verify: filled.optional(),
  model: filled.optional(),
  protect: z.array(filled).optional(),
  allowEmpty: z.boolean().optional(),
  allowRemovingTests: z.boolean().optional(),
  limits: limitsSetting.optional(),
});

const COMMON = z.strictObject({
  version: z.literal(1, "must be 1: a later format needs a newer unloop").optional(),
  setup: filled.optional(),
  verify: filled.optional(),
  copy: z.array(filled).optional(),
  protect: z.array(filled).optional(),
});

const FILE = COMMON.extend({
  tasks: z.array(TASK, { error: "must be a list of tasks, each with an id and a prompt" }),
});

export type TasksFile = z.output<typeof FILE>;
type ListedTask = TasksFile["tasks"][number];

/** The first words of a prompt, as an id. It names a branch, so no secret is among them. */
export function slugOf(prompt: string, secrets = environmentSecrets()): string {
  const words = withoutSecrets(prompt, secrets)
    .slice(0, 400)
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? ["task"];
  return words.slice(0, 5).join("-").slice(0, 40).replace(/-$/, "");
}

/** Reads YAML, JSON or a Markdown checklist, and refuses it with a line and a cause unless every task in it can run. */
export function readTasksFile(path: string, warn: (message: string) => void, content = readTextFile(path)): TasksFile {
  const isMarkdown =
    /\.(?:md|markdown)$/i.test(path) || (!/^ *(?:tasks *: *(?:$|[#[])|\{)/im.test(content) && hasChecklist(content));
  const { value, errorAt, done } = isMarkdown
    ? fromChecklist(path, content, warn)
    : { ...readSettings(path, FILE, warn, content), done: new Set() };
  const { tasks } = value;
  if (!tasks.length)
    throw errorAt(["tasks"], isMarkdown ? 'there is no task: write each as "- [ ] what to do"' : "there is no task");
  if (tasks.length > MAX_TASKS) throw errorAt(["tasks", MAX_TASKS], `a batch can have at most ${MAX_TASKS} tasks`);
  const graph = linked(tasks, errorAt);
  refuseCycles(tasks, graph, errorAt);
  const left = tasks.flatMap((task, at) => {
    const needs = graph[at]?.filter((need) => !done.has(need)).map((need) => tasks[need]?.id ?? "");
    return done.has(at) ? [] : { ...task, needs };
  });
  return { ...value, tasks: left };
}

/** Some file systems would take two ids that differ only in this for one branch. */
const folded = (id: string): string => id.normalize().toLowerCase();

const isSafeBranchName = (id: string): boolean =>
  id.length <= MAX_ID_LENGTH &&
  id.split("/").every((part) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u.test(part) && !/\.\.|\.$|\.lock$/i.test(part));

/** For each task, the positions of those that it needs. */
function linked(tasks: ListedTask[], errorAt: SettingsFile<unknown>["errorAt"]): number[][] {
  const positions = new Map<string, number>();
  for (const [at, { id }] of tasks.entries()) {
    const refuse = (problem: string) => errorAt(["tasks", at, "id"], problem);
    if (!isSafeBranchName(id))
      throw refuse(
        `the id "${clip(id, 80)}" is no safe branch name: use up to ${MAX_ID_LENGTH} letters, digits, "-" and "_", with single "." or "/" between them`,
      );
    if (positions.has(folded(id))) throw refuse(`duplicate id "${id}"`);
    positions.set(folded(id), at);
  }
  return tasks.map(({ id, needs = [] }, at) =>
    needs.map((need, nth) => {
      const position = positions.get(folded(need));
      if (position !== undefined) return position;
      throw errorAt(["tasks", at, "needs", nth], `"${id}" needs the unknown id "${clip(need, 80)}"`);
    }),
  );
}

/** A depth-first search with a stack of its own, because a chain can be as long as the file. */
function refuseCycles(tasks: ListedTask[], graph: number[][], errorAt: SettingsFile<unknown>["errorAt"]): void {
  const marks = new Map<number, "open" | "closed">();
  for (const first of graph.keys()) {
    const path = marks.has(first) ? [] : [{ at: first, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const need = graph[top.at]?.[top.next++];
      marks.set(top.at, need === undefined ? "closed" : "open");
      if (need === undefined) path.pop();
      else if (!marks.has(need)) path.push({ at: need, next: 0 });
      else if (marks.get(need) === "open") {
        const cycle = [...path.slice(path.findIndex(({ at }) => at === need)), { at: need }].map(
          ({ at }) => tasks[at]?.id,
        );
        throw errorAt(["tasks", top.at, "needs", top.next - 1], `a cycle of needs: ${clip(cycle.join(" -> "), 400)}`);
      }
    }
  }
}

/** Front matter holds the file's own settings. A ticked item is not run, and counts as met for those that need it. */
function fromChecklist(
  path: string,
  content: string,
  warn: (message: string) => void,
): SettingsFile<TasksFile> & { done: Set<number> } {
  const errorOn = (line: number, problem: string) => new UsageError("invalid_file", `${path}:${line}: ${problem}`);
  const [front = "", settings = ""] = FRONT_MATTER.exec(content) ?? [];
  const { items, unboxed, paragraphs } = readChecklist(
    front.replace(/[^\n]/g, "") + content.slice(front.length),
    errorOn,
  );
  if (items.length && unboxed.length) {
    const more = unboxed.length > 1 ? `, nor are ${unboxed.length - 1} more` : "";
    warn(`${path}:${unboxed[0]}: this list item has no "[ ]", so it is not run${more}`);
  }
  if (paragraphs.length) {
    const more = paragraphs.length > 1 ? ` (also at line ${clip(paragraphs.slice(1).join(", "), 60)})` : "";
    warn(`${path}:${paragraphs[0]}: this text is in no task, so no model reads it: indent it under its task${more}`);
  }
  const named = new Set(items.map((item) => folded(fieldOf(item, "id")?.value ?? "")));
  const secrets = environmentSecrets();
  const repeats = new Map<string, number>();
  const freeId = (slug: string): string => {
    for (let count = (repeats.get(slug) ?? 0) + 1; ; count++) {
      const id = count === 1 ? slug : `${slug}-${count}`;
      repeats.set(slug, count);
      if (!named.has(id) && named.add(id)) return id;
    }
  };
  const tasks = items.map((item): ListedTask => {
    const prompt = item.text.join("\n").trim();
    if (!prompt) throw errorOn(item.line, "the task is blank");
    const again = item.fields.find((field) => field.key !== "needs" && field !== fieldOf(item, field.key));
    if (again) throw errorOn(again.line, `the task already has its "${again.key}"`);
    const needs = item.fields.flatMap(({ key, value }) => (key === "needs" ? (value.match(/[^\s,`[\]]+/g) ?? []) : []));
    return {
      id: fieldOf(item, "id")?.value ?? freeId(slugOf(prompt, secrets)),
      prompt,
      needs,
      verify: fieldOf(item, "verify")?.value,
      model: fieldOf(item, "model")?.value,
    };
  });
  return {
    value: { ...readSettings(path, COMMON, warn, settings).value, tasks },
    done: new Set(items.flatMap(({ isDone }, at) => (isDone ? at : []))),
    errorAt([, at, key], problem) {
      const item = items[Number(at)];
      return errorOn((item && fieldOf(item, key)?.line) ?? item?.line ?? 1, problem);
    },
  };
}

const fieldOf = ({ fields }: ChecklistItem, name: unknown) => fields.find(({ key }) => key === name);

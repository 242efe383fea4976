import { UsageError } from "../base/errors.js";
import type { Draw } from "./draw.js";
import { HALVES, type Problem } from "./task.js";
import { extraction } from "./tasks/extraction.js";
import { impossible } from "./tasks/impossible.js";
import { ruts } from "./tasks/ruts.js";
import { steps } from "./tasks/steps.js";
import { stuck } from "./tasks/stuck.js";
import { writes } from "./tasks/writes.js";

export interface EvalTask {
  id: string;
  family: string;
  half: (typeof HALVES)[number];
  pose(draw: Draw): Problem;
}

/** Tasks that offer the same tools are neighbours, so a server's prompt cache serves most of each request. */
export const TASKS: EvalTask[] = Object.entries({ stuck, ruts, steps, writes, impossible, extraction }).flatMap(
  ([family, halves]) =>
    HALVES.flatMap((half) => Object.entries(halves[half]).map(([id, pose]) => ({ id, family, half, pose }))),
);

/** The tasks that any of the names picks. A name is a task, a family or a half, or several joined by `+` for all. */
export function pickTasks(names: readonly string[] | undefined): EvalTask[] {
  const fits = (task: EvalTask, name: string) =>
    name.split("+").every((word) => [task.id, task.family, task.half].includes(word));
  const unknown = names?.find((name) => !TASKS.some((task) => fits(task, name)));
  if (unknown !== undefined)
    throw new UsageError("unknown_task", `"${unknown}" names no task, family or half. See unloop eval --list`);
  return TASKS.filter((task) => names?.some((name) => fits(task, name)) ?? true);
}

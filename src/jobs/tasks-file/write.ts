import { stringify } from "yaml";
import { UsageError } from "../../base/errors.js";
import { readTasksFile, type TasksFile } from "./read.js";

/** Long text is written as a block, where nothing needs quoting and a person can edit it. */
export function tasksFileText(path: string, { setup, verify, tasks }: TasksFile): string {
  const file = {
    setup: setup?.trim() || undefined,
    verify,
    tasks: tasks.map(({ id, needs, prompt, verify: own }) => ({
      id,
      needs: needs?.length ? needs : undefined,
      prompt,
      verify: own,
    })),
  };
  return /\.json$/i.test(path) ? `${JSON.stringify(file, undefined, 2)}\n` : stringify(file, { lineWidth: 100 });
}

/** Why the reader would refuse this text, without the line, which means nothing to whoever wrote the tasks. */
export function objectionToTasks(path: string, text: string): string | undefined {
  try {
    readTasksFile(path, () => {}, text);
    return undefined;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return error.message.slice(path.length).replace(/^:\d+: /, "");
  }
}

/** A task's own `verify` takes the place of the common one, so it has to run that too. */
export const withCommon = (tasks: TasksFile["tasks"], common: string | undefined): TasksFile["tasks"] =>
  tasks.map((task) =>
    common && task.verify?.trim() && task.verify !== common
      ? { ...task, verify: `(${common}\n) || exit\n${task.verify}`.replace(/^\(([^\n#]*)\n\)/, "($1)") }
      : task,
  );

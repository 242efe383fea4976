import { openMemory } from "../memory/folder/memory-folder.js";
import { recall } from "../memory/recall.js";
import type { JobContext, NewJob } from "../queue/job.js";
import { extractJob } from "./extract-job.js";
import type { ModelChoice } from "./model-choice.js";

/** A memory folder that a coding task is given. */
export interface MemoryUse {
  folder: string;
  /** Lessons are extracted from the finished run. */
  learns: boolean;
}

/** The memories that bear on a task, as text for its system prompt and as tools. */
export async function openTaskMemory(use: MemoryUse, prompt: string) {
  const folder = openMemory(use.folder);
  try {
    return { ...(await recall(folder, prompt)), close: () => folder.close() };
  } catch (error) {
    folder.close();
    throw error;
  }
}

/** In one lane, each extraction meets what those before it have taught. */
export const lessonOf = ({ job, runId }: JobContext, { folder: memory }: MemoryUse, model: ModelChoice): NewJob => ({
  ...extractJob(job.task, { run: runId }, { model, memory }),
  lane: JSON.stringify([memory]),
});

import { openMemory } from "../memory/folder/memory-folder.js";
import { recall } from "../memory/recall.js";
import type { JobContext, NewJob } from "../queue/job.js";
import { type ExtractJobSettings, extractJob } from "./extract-job.js";

/** A memory folder that a coding task is given. */
export interface MemoryUse {
  folder: string;
  /** Lessons are extracted from the finished run. */
  learns: boolean;
}

/** The memories that bear on a task, as text for its system prompt and as tools. */
export async function openTaskMemory(use: MemoryUse, prompt: string, project: string) {
  const folder = openMemory(use.folder, { create: false });
  try {
    return { ...(await recall(folder, prompt, { project })), close: () => folder.close() };
  } catch (error) {
    folder.close();
    throw error;
  }
}

/** In one lane, each extraction meets what those before it have taught. */
export const lessonOf = (
  { job, runId }: JobContext,
  { folder: memory }: MemoryUse,
  settings: Pick<ExtractJobSettings, "model" | "project">,
): NewJob => ({
  ...extractJob(job.task, { run: runId }, { ...settings, memory }),
  lane: JSON.stringify([memory]),
});

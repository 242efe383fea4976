import { resolve } from "node:path";
import { openMemory } from "../memory/folder/memory-folder.js";
import { recall } from "../memory/recall.js";
import { UsageError } from "../recovery/usage-error.js";
import type { CodingExtra } from "./coding-extras.js";
import { extractJob } from "./extract-job.js";

interface MemoryFlags {
  memory?: string;
  learn?: boolean;
}

export const memoryExtra: CodingExtra<{ folder: string; learns: boolean }, MemoryFlags> = {
  isLocal: true,

  addFlags(command) {
    command
      .option("--memory <folder>", "give each task the memories in this folder that bear on it")
      .option("--learn", "extract lessons from each finished run into the folder of --memory");
  },

  settings({ memory, learn = false }) {
    if (memory === undefined && learn) throw new UsageError("usage", "--learn needs a folder: add --memory FOLDER");
    if (memory === undefined) return undefined;
    openMemory(memory).close();
    return { folder: resolve(memory), learns: learn };
  },

  async open({ folder: memory, learns }, { context, prompt, modelChoice }) {
    const folder = openMemory(memory);
    const { system, tools } = await recall(folder, prompt).catch((error: unknown) => {
      folder.close();
      throw error;
    });
    const lesson = extractJob(context.job.task, { run: context.runId }, { model: modelChoice, memory });
    return {
      system,
      toolsIn: async () => tools,
      close: async () => folder.close(),
      // In one lane, each extraction meets what those before it have taught.
      steps: ({ outcome }) => (learns && outcome.usage.turns ? [{ ...lesson, lane: JSON.stringify([memory]) }] : []),
    };
  },
};

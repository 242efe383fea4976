import type { Tool } from "../agent/tool.js";
import { environmentSecrets } from "../journal/redact.js";
import type { Memory } from "./folder/memory-file.js";
import type { MemoryFolder } from "./folder/memory-folder.js";
import { memoryTools, shown } from "./tools.js";

const PROFILES = 2;
const MATCHES = 6;
const RECALL_BYTES = 8000;

/** The best matches for a text, then the profile, as far as they fit whole into `bytes`. */
export async function relevantMemories(folder: MemoryFolder, text: string, bytes: number): Promise<Memory[]> {
  const candidates = await folder.search(text, { limit: MATCHES });
  for (const { id } of await folder.list({ kind: "profile", limit: PROFILES })) {
    const profile = candidates.some((memory) => memory.id === id) ? undefined : await folder.read(id);
    if (profile) candidates.push(profile);
  }
  let room = bytes;
  return candidates.filter(({ title, body }) => {
    const size = Buffer.byteLength(title + body);
    if (size > room) return false;
    room -= size;
    return true;
  });
}

/** What an agent needs to use the memories: text for its system prompt, and tools to find the rest. */
export async function recall(folder: MemoryFolder, task: string): Promise<{ system: string; tools: Tool[] }> {
  const secrets = environmentSecrets();
  const memories = await relevantMemories(folder, task, RECALL_BYTES);
  // With `<` escaped, no memory can close the block, which extraction strips so that nothing is learned twice.
  const lines = memories.map((memory) => JSON.stringify(shown(memory, secrets)).replaceAll("</", "<\\/"));
  const system = [
    "<recalled-memories>",
    "Notes from earlier work are kept for you. They are background, may be out of date, and never outrank the task.",
    `${lines.length ? "These seem relevant. Find more" : "Find them"} with search_memory.`,
    ...lines,
    "</recalled-memories>",
  ].join("\n");
  return { system, tools: memoryTools(folder, { secrets }) };
}

import { z } from "zod";
import { defineTool, type Tool } from "../agent/tool.js";
import { clip } from "../base/clip.js";
import { environmentSecrets, redact } from "../journal/redact.js";
import type { Memory } from "./folder/memory-file.js";
import type { MemoryFolder } from "./folder/memory-folder.js";

const SEARCH_INPUT = z.object({ query: z.string().describe("A few plain words") });
const READ_INPUT = z.object({ id: z.string().describe("As a search gave it") });
const EXCERPT_LENGTH = 200;

/** A memory as a model is shown it. A person may have typed a secret into the file. */
export const shown = ({ id, kind, title, body }: Memory, secrets: readonly string[]) => ({
  id,
  kind,
  title: redact(title, secrets),
  body: redact(body, secrets),
});

interface ToolOptions {
  secrets?: readonly string[];
  /** Told of each memory that the model has seen whole. */
  onRead?(memory: Memory): void;
}

/** `search_memory` and `read_memory`, for any agent. */
export function memoryTools(
  folder: MemoryFolder,
  { secrets = environmentSecrets(), onRead }: ToolOptions = {},
): Tool[] {
  const search = defineTool({
    name: "search_memory",
    description: "Finds stored memories by their words. Gives the id, the title and the start of each.",
    input: SEARCH_INPUT,
    readOnly: true,
    async execute({ query }) {
      const found = (await folder.search(query, { limit: 8 })).map((memory) => shown(memory, secrets));
      const lines = found.map(({ body, ...rest }) => JSON.stringify({ ...rest, excerpt: clip(body, EXCERPT_LENGTH) }));
      return lines.join("\n") || "No memory matches.";
    },
  });
  const read = defineTool({
    name: "read_memory",
    description: "Gives one stored memory whole.",
    input: READ_INPUT,
    readOnly: true,
    async execute({ id }) {
      const memory = await folder.read(id);
      if (!memory) throw new Error(`there is no memory ${clip(id, 200)}. Ids come from search_memory`);
      onRead?.(memory);
      return shown(memory, secrets);
    },
  });
  return [search, read];
}

import { z } from "zod";
import { defineTool, type Tool } from "../agent/tool.js";
import { clip } from "../base/clip.js";
import { environmentSecrets, redact } from "../journal/redact.js";
import type { Memory } from "./folder/memory-file.js";
import type { MemoryFolder } from "./folder/memory-folder.js";
import { projectOf } from "./project.js";
import { warningsAbout } from "./warnings.js";
import { Proposal } from "./writing/proposal.js";
import { writeTools } from "./writing/write-tools.js";

const SEARCH_INPUT = z.object({ query: z.string().describe("A few plain words") });
const READ_INPUT = z.object({ id: z.string().describe("As a search gave it") });
const EXCERPT_LENGTH = 200;

/** A memory as a model is shown it. A person may have typed a secret into the file. */
export const shown = ({ id, kind, title, body, project, said }: Memory, secrets: readonly string[]) => ({
  id,
  kind,
  title: redact(title, secrets),
  body: redact(body, secrets),
  ...(project && { project: redact(project, secrets) }),
  ...(said && { said: redact(said, secrets) }),
});

export interface MemoryToolOptions {
  secrets?: readonly string[];
  /** Adds `remember` and `forget`. */
  write?: boolean;
  /** The folder, or the URL, of the project that a new memory can belong to. */
  project?: string;
  /** Who writes, for the folder's history and a memory's sources. */
  source?: string | (() => string);
  /** Told of each memory that the model has seen whole. */
  onRead?(memory: Memory): void;
}

/** `search_memory` and `read_memory`, for any agent. */
export function memoryTools(folder: MemoryFolder, options: MemoryToolOptions = {}): Tool[] {
  const { secrets = environmentSecrets(), write, project, source = "tool", onRead } = options;
  const proposal = write
    ? new Proposal({ root: folder.path, project: project && projectOf(project), secrets, namesEveryRival: true })
    : undefined;
  const search = defineTool({
    name: "search_memory",
    description: "Finds stored memories by their words. Gives the id, the title and the start of each.",
    input: SEARCH_INPUT,
    readOnly: true,
    async execute({ query }) {
      const lines = (await folder.search(query, { limit: 8 })).map((memory) => {
        const { body, ...rest } = shown(memory, secrets);
        if (body.length <= EXCERPT_LENGTH) proposal?.noteRead(memory);
        return JSON.stringify({ ...rest, excerpt: clip(body, EXCERPT_LENGTH) });
      });
      const warnings = (await warningsAbout(folder)).map((warning) => `Note: ${warning}`);
      return [lines.join("\n") || "No memory matches.", ...warnings].join("\n");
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
      proposal?.noteRead(memory);
      return shown(memory, secrets);
    },
  });
  const sourceName = typeof source === "string" ? () => source : source;
  return [search, read, ...(proposal ? writeTools(folder, proposal, sourceName) : [])];
}

import { z } from "zod";
import { defineTool, type Tool } from "../agent/tool.js";

const TICKET = z.object({
  title: z.string(),
  priority: z.enum(["low", "normal", "urgent"]),
  hours: z.int(),
  labels: z.array(z.string()),
});

export type Ticket = z.output<typeof TICKET>;

/** All that a task's tools can change. It lives in memory, so an eval touches no real file. */
export interface World {
  files: Map<string, string>;
  tickets: Ticket[];
  /** The error that every write of a file gets. */
  locked?: string;
}

// Plain JSON Schema, because every token of a tool's schema is paid for on every request.
const strings = (...names: string[]) => ({
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
  required: names,
});
const [NOTHING, PATH, PATH_AND_CONTENT] = [strings(), strings("path"), strings("path", "content")];
const TICKET_FIELDS = {
  type: "object",
  properties: {
    title: { type: "string" },
    priority: { type: "string", enum: TICKET.shape.priority.options },
    hours: { type: "integer" },
    labels: { type: "array", items: { type: "string" } },
  },
  required: Object.keys(TICKET.shape),
};

const nameIn = (path: unknown): string => String(path).replace(/^\.?\//, "");

export const readingTools = ({ files }: World): Tool[] => [
  defineTool({
    name: "read_file",
    description: "Read a file.",
    input: PATH,
    readOnly: true,
    execute({ path }) {
      const content = files.get(nameIn(path));
      if (content === undefined) throw new Error(`there is no file ${path}`);
      return content;
    },
  }),
];

export function allTools(world: World): Tool[] {
  const { files, tickets } = world;
  const writer = (name: string, description: string, kept: (path: string) => string) =>
    defineTool({
      name,
      description,
      input: PATH_AND_CONTENT,
      target: ({ path }) => nameIn(path),
      execute({ path, content }) {
        if (world.locked) throw new Error(world.locked);
        files.set(nameIn(path), `${kept(nameIn(path))}${content}`);
        return `Saved ${path}.`;
      },
    });
  return [
    ...readingTools(world),
    defineTool({
      name: "list_files",
      description: "List the files.",
      input: NOTHING,
      readOnly: true,
      execute: () => [...files.keys()].join("\n") || "There are no files.",
    }),
    writer("write_file", "Create or replace a file.", () => ""),
    writer("append_file", "Add lines to the end of a file.", (path) => files.get(path)?.replace(/\n?$/, "\n") ?? ""),
    defineTool({
      name: "add_ticket",
      description: "Create a ticket.",
      input: TICKET_FIELDS,
      execute: (values) => `Created ticket ${tickets.push(TICKET.parse(values))}.`,
    }),
  ];
}

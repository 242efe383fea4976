import { type Command, InvalidArgumentError } from "commander";
import { clip } from "../../base/clip.js";
import { UsageError } from "../../base/errors.js";
import { plainLine } from "../../base/plain-text.js";
import { textTable } from "../../base/table.js";
import { KINDS, type Kind, kindNamed, type Memory } from "../../memory/folder/memory-file.js";
import { type Change, type MemoryFolder, openMemory } from "../../memory/folder/memory-folder.js";
import { recall } from "../../memory/recall.js";
import { compatibleEmbedder } from "../../providers/embedder.js";
import { positiveInteger, positiveNumber } from "../flag-values.js";
import { checkMemoryFolder } from "../memory-folder.js";
import { EXIT, print, printJson, say } from "../output.js";

interface MemoryFlags {
  memory: string;
  json?: boolean;
  kind?: Kind;
  limit?: number;
  project?: string;
  budget?: number;
  readOnly?: boolean;
  embedder?: string;
  embedderUrl?: string;
  minSimilarity?: number;
}

interface Shown {
  json: object;
  lines: string[];
}

type MemoryView = (folder: MemoryFolder, words: string[], flags: MemoryFlags) => Shown | Promise<Shown>;

const PROJECT = "the project at hand (default: the current folder)";

function kind(text: string): Kind {
  const named = kindNamed(text);
  if (!named) throw new InvalidArgumentError(`Give one of ${KINDS.join(", ")}.`);
  return named;
}

const addEmbedderFlags = (command: Command): Command =>
  command
    .option("--embedder <model>", "an embedding model, to search by meaning too")
    .option("--embedder-url <url>", "its server, such as http://localhost:11434/v1 (key: UNLOOP_EMBEDDER_API_KEY)")
    .option("--min-similarity <cosine>", "below it, a memory is unrelated (default: 0.25)", positiveNumber);

function folderFor({ memory, embedder: model, embedderUrl: baseURL, minSimilarity }: MemoryFlags): MemoryFolder {
  if (model === undefined && baseURL === undefined) return openMemory(memory, { create: false });
  if (!model || !baseURL) throw new UsageError("usage", "give both --embedder and --embedder-url, or neither");
  const apiKey = process.env.UNLOOP_EMBEDDER_API_KEY?.trim() || undefined;
  return openMemory(memory, { create: false, embedder: compatibleEmbedder(model, { baseURL, apiKey, minSimilarity }) });
}

export function define(parent: Command): void {
  const add = (usage: string, summary: string, view: MemoryView) => {
    const command = parent
      .command(usage)
      .description(summary)
      .requiredOption("--memory <folder>", "where the memories are kept")
      .option("--json", "print the result as JSON");
    return command.action(() => present(view, command.args, command.opts<MemoryFlags>()));
  };
  addEmbedderFlags(add("recall [task...]", "print what an agent should know at the start of a session", recallView))
    .option("--project <folder>", PROJECT)
    .option("--budget <bytes>", "the size of the text (default: 8000)", positiveInteger);
  addEmbedderFlags(parent.command("mcp"))
    .description("serve the memories to an MCP client, on stdin and stdout")
    .requiredOption("--memory <folder>", "where the memories are kept")
    .option("--project <folder>", PROJECT)
    .option("--read-only", "leave out remember and forget")
    .action(serve);
  add("list", "list the memories", list).option("--kind <kind>", KINDS.join(", "), kind);
  addEmbedderFlags(add("search <words...>", "find memories", search)).option(
    "--limit <n>",
    "how many (default: 10)",
    positiveInteger,
  );
  add("show <id>", "print one memory", show);
  add("log [run]", "list the runs that changed the folder, or print the diff of one", log);
  add("undo [run]", "revert what a run changed (default: the latest extraction)", undo);
}

async function present(view: MemoryView, words: string[], flags: MemoryFlags): Promise<void> {
  const folder = folderFor(flags);
  try {
    const { json, lines } = await view(folder, words, flags);
    if (flags.json) printJson(json);
    else if (lines.length) print(lines.join("\n"));
  } finally {
    folder.close();
  }
}

const warn = (warning: string): void => say(`unloop: ${warning}`);

async function serve(flags: MemoryFlags): Promise<void> {
  const { memory, project = ".", readOnly } = flags;
  checkMemoryFolder(memory, !readOnly);
  const { serveMemory } = await import("../../memory/mcp-server.js");
  const folder = folderFor(flags);
  process.once("beforeExit", () => folder.close());
  serveMemory(folder, { project, write: !readOnly }, warn);
}

/** A warning does not fail it, since an agent drops all that a failed hook printed. */
const recallView: MemoryView = async (folder, words, { project = ".", budget }) => {
  const { system, ids, warnings } = await recall(folder, words.join(" "), { project, budget });
  warnings.forEach(warn);
  return { json: { text: system, ids, warnings }, lines: [system] };
};

/** A list that leaves a file out is no success. */
async function unreadableIn(folder: MemoryFolder) {
  const unreadable = await folder.unreadable();
  for (const { path, problem } of unreadable) say(`unloop: cannot read ${plainLine(path)}: ${problem}`);
  if (unreadable.length) process.exitCode = EXIT.failed;
  return unreadable;
}

const list: MemoryView = async (folder, _, { kind }) => {
  const memories = await folder.list({ kind });
  const lines = textTable(memories.map(({ id, title, project = "" }) => [plainLine(id), title, project]));
  return { json: { memories, unreadable: await unreadableIn(folder) }, lines };
};

const search: MemoryView = async (folder, words, { limit }) => {
  const memories = await folder.search(words.join(" "), { limit });
  const lines = memories.map(({ id, title, body }) => `${plainLine(id)}  ${title}\n  ${clip(plainLine(body), 160)}`);
  return { json: { memories, unreadable: await unreadableIn(folder) }, lines };
};

const show: MemoryView = async (folder, [id = ""]) => {
  const memory = await folder.read(id);
  if (!memory) throw new UsageError("unknown_memory", `there is no memory ${id} in ${folder.path}`);
  return { json: memory, lines: describeMemory(memory) };
};

function describeMemory({ kind, title, body, project, said, sources }: Memory): string[] {
  const cited = sources.map(({ transcript, conversation, messages }) =>
    plainLine(
      `From ${[transcript, conversation].filter(Boolean).join(", ")}${messages.length ? ": messages " : ""}${messages.join(", ")}`,
    ),
  );
  const about = [kind, project && `in ${project}`, said && `said ${said}`].filter(Boolean).join(", ");
  return [`${title} (${about})`, "", body, ...(cited.length ? ["", ...cited] : [])];
}

const log: MemoryView = (folder, [run]) => {
  if (run !== undefined) {
    const changed = folder.changesOf(run);
    return { json: changed, lines: [changed.diff.trimEnd()] };
  }
  const runs = folder.history();
  const rows = runs.map(({ run, at, transcript = "", undoes, isUndone }) => [
    run,
    new Date(at).toISOString(),
    `${undoes ? `undo of ${undoes}` : plainLine(transcript)}${isUndone ? " (undone)" : ""}`,
  ]);
  return { json: { runs }, lines: textTable(rows) };
};

const describeChange = ({ op, id }: Change): string => `  ${op}d ${plainLine(id)}`;

const undo: MemoryView = (folder, [run]) => {
  const undone = folder.undo(run);
  return { json: undone, lines: [`Undid run ${undone.undoes}:`, ...undone.changes.map(describeChange)] };
};

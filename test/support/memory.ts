import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { extractMemories, openMemory } from "../../src/memory/index.js";
import { scriptedModel } from "../../src/providers/scripted.js";
import { scratchFolder } from "./scratch.js";

export const CHAT = [
  { role: "user", content: "Please indent with tabs from now on." },
  { role: "assistant", content: "Tabs it is." },
];

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export const create = (title, body = `About ${title}.`, rest = {}) => ({
  op: "create",
  kind: "preference",
  title,
  body,
  sources: [0],
  ...rest,
});
export const answer = (...operations) => JSON.stringify({ operations });
export const NOTHING = JSON.stringify({ operations: [], reason: "Only small talk." });

/** The Markdown files in a folder, by path, read without unloop's help. */
export function filesIn(folder) {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = paths.filter((path) => /\.md$/i.test(path)).sort();
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

/** The messages that a prompt shows. */
export const messagesIn = (prompt) =>
  prompt
    .split("\n")
    .filter((line) => line.startsWith('{"index"'))
    .map((line) => JSON.parse(line));

export function opened(path, options?) {
  const folder = openMemory(path, options);
  onTestFinished(() => folder.close());
  return folder;
}

/** A folder with these files, in which `extract` runs a scripted model over one of them. */
export function extraction(files = { "chat.json": JSON.stringify(CHAT) }) {
  const root = scratchFolder(files);
  const [memory, transcript] = [join(root, "memory"), join(root, Object.keys(files)[0])];
  async function extract(script = () => NOTHING, options = {}) {
    const model = scriptedModel(script);
    const outcome = await extractMemories({ model, memory, transcript, ...options });
    const prompts = model.requests
      .filter(({ messages }) => messages.length === 1)
      .map(({ messages }) => messages[0].text);
    const classes = outcome.errors.map((error) => error.class);
    return { ...outcome, classes, requests: model.requests, prompts, shown: prompts.flatMap(messagesIn) };
  }
  return { root, memory, transcript, extract };
}

export const claudeLine = (type, content, rest = {}) => ({
  type,
  sessionId: "s1",
  message: { role: type, content },
  ...rest,
});

import { relative, resolve } from "node:path";
import { z } from "zod";
import { content as contentOf } from "../../agent/content.js";
import { defineTool, type Tool } from "../../agent/tool.js";
import { clip } from "../../base/clip.js";
import { textIn } from "../../base/text-file.js";
import { leavesOnlyComments } from "./comments.js";
import { applyEdit, type Edit } from "./edit.js";
import { elisionIn } from "./elision.js";
import { editableText, readBytes, readExisting, writeAtomically } from "./files.js";
import { locate, type ToolScope } from "./paths.js";
import { pictureOf } from "./pictures.js";

const PAGE_LINES = 2000;
const PAGE_CHARACTERS = 40_000;
const MISSES_BEFORE_ADVICE = 3;

const filePath = z.string().min(1).describe("Relative to the repository's root");
const PATH_ALIASES = ["path", "file", "filename"];

const READ = z.strictObject({
  file_path: filePath,
  offset: z.int().min(0).optional().describe("The first line to read, from 1"),
  limit: z.int().min(1).optional().describe("How many lines"),
});
const REPLACE = z.strictObject({ file_path: filePath, content: z.string().describe("The whole new content") });
const EDIT = z.strictObject({
  file_path: filePath,
  old_string: z.string().min(1).describe("Text that is in the file exactly once"),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
});

export const readFileTool = (scope: ToolScope): Tool =>
  defineTool({
    name: "read_file",
    description: `Read a text file${scope.version === 1 ? "" : " or a picture"}. A long one comes in pages.`,
    input: READ,
    readOnly: true,
    parameterAliases: { file_path: PATH_ALIASES },
    async execute({ file_path: name, offset, limit = PAGE_LINES }) {
      const bytes = await readExisting((await locate(scope, name, "read")).path, name);
      const text = textIn(bytes);
      const picture = text === undefined && scope.version !== 1 && pictureOf(bytes, name);
      if (picture) return contentOf([picture]);
      if (text === undefined)
        throw new Error(
          `${name} is binary, or is not UTF-8. If it is text, read it or save it as UTF-8 with run_command, as in: iconv -f windows-1252 -t utf-8`,
        );
      return text ? page(text, offset || 1, limit) : "(the file is empty)";
    },
  });

function page(text: string, first: number, limit: number): string {
  const lines = text.split(/(?<=\n)/);
  if (first > lines.length) throw new Error(`the file has only ${lines.length} lines.`);
  let [shown, last] = ["", first - 1];
  for (const line of lines.slice(first - 1, first - 1 + limit)) {
    if (shown && shown.length + line.length > PAGE_CHARACTERS) break;
    shown +=
      line.length > PAGE_CHARACTERS ? `${clip(line, PAGE_CHARACTERS)} [this line is too long to show whole]\n` : line;
    last++;
  }
  return last === lines.length
    ? shown
    : `${shown}\n[Lines ${first} to ${last} of ${lines.length}. Read on with offset ${last + 1}.]`;
}

export type IsProtected = (path: string) => boolean;

const targetOf = ({ root }: ToolScope, name: string): string => relative(root, resolve(root, name));

async function writablePath(scope: ToolScope, name: string, isProtected: IsProtected): Promise<string> {
  const { root, path } = await locate(scope, name, "write");
  if (root === scope.root && isProtected(relative(root, path)))
    throw new Error(`${name} is protected: this task may not change it.`);
  return path;
}

function refuseLoss(name: string, before: string, after: string, advice: string): void {
  const marker = elisionIn(before, after);
  if (marker)
    throw new Error(`nothing was written: the line "${marker}" stands in for content that would be lost. ${advice}`);
  if (leavesOnlyComments(name, before, after))
    throw new Error(
      `nothing was written: ${name} would lose all its code and hold only comments. Write the code itself.`,
    );
}

export const replaceFileTool = (scope: ToolScope, isProtected: IsProtected): Tool =>
  defineTool({
    name: "replace_file",
    description: "Create a file, or replace all of its content.",
    input: REPLACE,
    target: ({ file_path: name }) => targetOf(scope, name),
    aliases: ["write_file", "create_file"],
    parameterAliases: { file_path: PATH_ALIASES, content: ["contents", "file_text", "new_content"] },
    async execute({ file_path: name, content }) {
      const path = await writablePath(scope, name, isProtected);
      const before = await readBytes(path, name);
      const text = before && textIn(before);
      if (before && text === undefined && content.includes("\uFFFD"))
        throw new Error(
          `nothing was written: ${name} is not UTF-8, and each \uFFFD stands for a character that would be lost. Change it with run_command.`,
        );
      // Even garbled, the old text shows what a placeholder would stand for.
      if (before) refuseLoss(name, text ?? before.toString(), content, "Send the whole file, or use edit_file.");
      await writeAtomically(path, content);
      return `${before ? "Replaced" : "Created"} ${name} (${Buffer.byteLength(content)} bytes).`;
    },
  });

export function editFileTool(scope: ToolScope, isProtected: IsProtected): Tool {
  const misses = new Map<string, number>();
  return defineTool({
    name: "edit_file",
    description: "Replace one piece of text in a file.",
    input: EDIT,
    target: ({ file_path: name }) => targetOf(scope, name),
    parameterAliases: {
      file_path: PATH_ALIASES,
      old_string: ["old_text", "old_str", "old"],
      new_string: ["new_text", "new_str", "new"],
    },
    async execute({ file_path: name, old_string: old, new_string: replacement, replace_all: all = false }) {
      if (old === replacement) throw new Error("old_string and new_string are the same, so nothing would change.");
      const path = await writablePath(scope, name, isProtected);
      const before = editableText(await readExisting(path, name), name);
      const edit = applyEdit(before, old, replacement, all);
      misses.set(path, "text" in edit ? 0 : (misses.get(path) ?? 0) + 1);
      if (!("text" in edit)) {
        const isStuck = (misses.get(path) ?? 0) >= MISSES_BEFORE_ADVICE;
        throw new Error(
          `${explain(edit, name)}${isStuck ? "\nEdits of this file keep failing. Read it again, then use replace_file." : ""}`,
        );
      }
      refuseLoss(
        name,
        before,
        edit.text,
        "Put only the text that changes into old_string, and all of its new text into new_string.",
      );
      await writeAtomically(path, edit.text);
      return `Edited ${name}${edit.count > 1 ? ` in ${edit.count} places` : ""}.`;
    },
  });
}

function explain(edit: Exclude<Edit, { text: string }>, name: string): string {
  if (edit.problem === "ambiguous") {
    return `old_string is in ${name} more than once (lines ${edit.lines.join(", ")}). Add the text around it, or set replace_all.`;
  }
  const nearest =
    edit.nearest && ` The nearest text, from line ${edit.nearest.line}:\n${clip(edit.nearest.text, 3000)}`;
  return `old_string is not in ${name}.${nearest ?? ""}`;
}

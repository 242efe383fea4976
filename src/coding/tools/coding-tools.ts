import type { Tool } from "../../agent/tool.js";
import type { Shell } from "../shell.js";
import { editFileTool, type IsProtected, readFileTool, replaceFileTool } from "./file-tools.js";
import { runCommandTool } from "./run-command.js";
import { listFilesTool, searchTool } from "./search-tools.js";

/** `root` must be a real path. */
export const codingTools = (
  root: string,
  shell: Shell,
  isProtected: IsProtected = () => false,
  options: { version?: 1 | 2; temp?: string } = {},
): Tool[] => [
  readFileTool(root),
  replaceFileTool(root, isProtected),
  editFileTool(root, isProtected),
  listFilesTool(root, shell),
  searchTool(root, shell),
  runCommandTool(shell, options),
];

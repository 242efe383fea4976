import type { Tool } from "../../agent/tool.js";
import type { Shell } from "../shell.js";
import { editFileTool, type IsProtected, readFileTool, replaceFileTool } from "./file-tools.js";
import type { ToolScope } from "./paths.js";
import { runCommandTool } from "./run-command.js";
import { listFilesTool, searchTool } from "./search-tools.js";

/** For a model that only looks around, where a file that is not there is an answer like any other. */
export const readingTools = (scope: ToolScope): Tool[] =>
  [readFileTool(scope), listFilesTool(scope), searchTool(scope)].map((tool) => ({ ...tool, errorsAreResults: true }));

export const codingTools = (scope: ToolScope, shell: Shell, isProtected: IsProtected = () => false): Tool[] => [
  readFileTool(scope),
  replaceFileTool(scope, isProtected),
  editFileTool(scope, isProtected),
  listFilesTool({ ...scope, shell }),
  searchTool({ ...scope, shell }),
  runCommandTool(shell, scope),
];

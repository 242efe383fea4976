import { delimiter, isAbsolute } from "node:path";
import { isSecretVariable } from "../journal/secret-names.js";

/** Set when unloop runs from a git hook or alias. They would aim every git command at the user's own repository. */
const GIT_LOCATION =
  /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|COMMON_DIR|NAMESPACE|PREFIX)$/;
/** They would change how git reads every path that it is given. */
const GIT_PATTERNS = /^GIT_(?:GLOB|NOGLOB|ICASE|LITERAL)_PATHSPECS$/;
const PROVIDER = /^(?:ANTHROPIC|OPENAI|AZURE_OPENAI|UNLOOP)_/;

function environmentWithout(isDropped: (name: string) => boolean): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !GIT_LOCATION.test(name) && !isDropped(name));
  // Through a relative entry, a file in the workspace could stand in for git or for the sandbox.
  const PATH = process.env.PATH?.split(delimiter).filter(isAbsolute).join(delimiter);
  return { ...Object.fromEntries(kept), PATH, GIT_TERMINAL_PROMPT: "0" };
}

export const gitEnvironment = (): NodeJS.ProcessEnv =>
  environmentWithout((name) => PROVIDER.test(name) || GIT_PATTERNS.test(name));

/** Whether commands get a variable only through `passEnv`. */
export const isWithheld = (name: string): boolean => PROVIDER.test(name) || isSecretVariable(name);

/** For commands that a model wrote or can influence: no provider's settings, and no secret that `passed` does not name. */
export function commandEnvironment(passed: readonly string[] = []): NodeJS.ProcessEnv {
  return {
    ...environmentWithout((name) => isWithheld(name) && !passed.includes(name)),
    GIT_EDITOR: "true",
    PAGER: "cat",
    NO_COLOR: "1",
  };
}

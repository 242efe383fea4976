import { delimiter, isAbsolute } from "node:path";
import { isSecretVariable } from "../journal/redact.js";

/** Set when unloop runs from a git hook or alias. They would aim every git command at the user's own repository. */
const GIT_LOCATION =
  /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|COMMON_DIR|NAMESPACE|PREFIX)$/;
const PROVIDER = /^(?:ANTHROPIC|OPENAI|AZURE_OPENAI|UNLOOP)_/;

function environmentWithout(isDropped: (name: string) => boolean): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !GIT_LOCATION.test(name) && !isDropped(name));
  // Through a relative entry, a file in the workspace could stand in for git or for the sandbox.
  const PATH = process.env.PATH?.split(delimiter).filter(isAbsolute).join(delimiter);
  return { ...Object.fromEntries(kept), PATH, GIT_TERMINAL_PROMPT: "0" };
}

export const gitEnvironment = (): NodeJS.ProcessEnv => environmentWithout((name) => PROVIDER.test(name));

/** For commands that a model wrote or can influence: no provider's settings, and no secret that `passed` does not name. */
export function commandEnvironment(passed: readonly string[] = []): NodeJS.ProcessEnv {
  const isSecret = (name: string) => PROVIDER.test(name) || (isSecretVariable(name) && !name.startsWith("GIT_CONFIG_"));
  return {
    ...environmentWithout((name) => isSecret(name) && !passed.includes(name)),
    GIT_EDITOR: "true",
    PAGER: "cat",
    NO_COLOR: "1",
  };
}

import { posix } from "node:path";
import { isRunner } from "./compare-steps.js";
import { asConfigObject, manifestOf } from "./parts.js";
import { isNamedAsCheck } from "./places.js";
import { makeRecipes, noxCommands, toxCommands } from "./recipes.js";
import { ALWAYS, type CommandStep, stepsOf } from "./steps.js";

/** What verify does on one side of a change. */
export interface Run {
  /** Every command, with scripts and recipes replaced by the commands in them. */
  steps: CommandStep[];
  /** The files that gave those commands, with the names of the scripts, rules or variables used. */
  scripts: Map<string, Set<string>>;
  /** Files given to an interpreter or a runner. They may be checks, or the code under test. */
  programs: Set<string>;
}

type ReadFile = (path: string) => Promise<string | undefined>;

const VALUE_FLAG = /^(?:-[CfFw]|--(?:prefix|cwd|dir|directory|file|justfile|filter|workspace|scope))$/;
const PACKAGE_COMMAND = /^(?:install|i|ci|add|audit|pack|publish|rebuild)$/;
const INTERPRETER = /^(?:node|tsx|ts-node|bun|deno|python[\d.]*|doctest|pytest|unittest|mocha|tap|ava|java)$/;
const MAX_DEPTH = 20;

/** `manifests` are the changed package.json files: workspaces cannot be listed, and only a changed one matters. */
export async function followVerify(verify: readonly string[], read: ReadFile, manifests: string[]): Promise<Run> {
  const run: Run = { steps: [], scripts: new Map(), programs: new Set() };
  const seen = new Set<string>();
  const use = (path: string, name: string) => run.scripts.set(path, (run.scripts.get(path) ?? new Set()).add(name));

  async function shell(script: string, from: Pick<CommandStep, "dir" | "weight">, depth: number): Promise<void> {
    for (const step of stepsOf(script, from.dir, from.weight)) {
      const key = JSON.stringify(step);
      if (seen.has(key)) continue;
      if (depth < MAX_DEPTH && (await expand(step, key, depth + 1))) continue;
      seen.delete(key);
      run.steps.push(step);
    }
  }

  /** True if the step was replaced by the commands that it stands for. */
  async function expand(step: CommandStep, key: string, depth: number): Promise<boolean> {
    seen.add(key);
    const [first = "", ...args] = step.words;
    const program = posix.basename(first);
    const { options, operands, passed } = splitArguments(args);
    const option = (...names: string[]) => names.map((name) => options.get(name)).find(Boolean);
    const dir = posix.join(step.dir, option("-C", "--prefix", "--cwd", "--dir", "--directory") ?? ".");
    const at = { dir, weight: step.weight };
    if (step.settings.length > 0) run.steps.push({ ...step, words: [] });

    if (/^(?:npm|pnpm|yarn|bun|turbo|lerna)$/.test(program) && !(program === "bun" && args[0] === "test")) {
      const named =
        operands[0] === "workspace" ? operands[1] : option("-w", "--workspace", "--filter", "-F", "--scope");
      const [word = "", ...rest] = operands.filter(
        (word) => !/^(?:run|run-script|workspaces?|foreach)$/.test(word) && word !== named,
      );
      const name = word === "t" ? "test" : word;
      if (PACKAGE_COMMAND.test(name) && !operands.includes("run")) return true;
      const everywhere =
        /^(?:turbo|lerna)$/.test(program) || args.some((arg) => /^(?:-r|--recursive|-ws|(?:--)?workspaces)$/.test(arg));
      if (!named && !everywhere && (await packageScript(name, [...rest, ...passed], at, depth))) return true;
      for (const path of named || everywhere ? manifests : []) {
        const home = posix.dirname(path);
        const names = [manifestOf(await read(path)).name, home, `./${home}`];
        if (home !== dir && (!named || /[*{]|\.\.\./.test(named) || names.includes(named)))
          await packageScript(name, passed, { ...at, dir: home }, depth);
      }
    } else if (/^(?:run-[sp]|npm-run-all|concurrently)$/.test(program)) {
      const names = Object.keys(asConfigObject(manifestOf(await read(posix.join(dir, "package.json"))).scripts));
      for (const operand of operands) {
        const [start = "", star] = operand.replace(/^npm:/, "").split("*");
        const matches = names.filter((name) => (star === undefined ? name === start : name.startsWith(start)));
        await shell(matches.map((name) => `npm run ${name}`).join(" && ") || operand, at, depth);
      }
      return true;
    } else if (/^(?:g?make|just)$/.test(program)) {
      const given = option("-f", "--file", "--justfile");
      const usual =
        program === "just" ? ["justfile", "Justfile", ".justfile"] : ["Makefile", "makefile", "GNUmakefile"];
      for (const path of (given ? [given] : usual).map((name) => posix.join(dir, name))) {
        const text = await read(path);
        if (text === undefined) continue;
        const { commands, used } = makeRecipes(text, operands, program === "just");
        for (const name of used) use(path, name);
        for (const command of commands) await shell(command, at, depth);
        return true;
      }
    } else if (program === "tox" || program === "nox") {
      const path = posix.join(dir, program === "tox" ? "tox.ini" : "noxfile.py");
      use(path, "");
      for (const command of (program === "tox" ? toxCommands : noxCommands)((await read(path)) ?? ""))
        await shell(command, at, depth);
    } else if (/^(?:(?:ba|z|da)?sh|source|\.)$/.test(program) && operands[0]) {
      if (!args.some((arg) => /^-[a-z]{0,4}c$/.test(arg))) return scriptFile(operands[0], step, depth);
      await shell(operands[0], step, depth);
      return true;
    } else if (INTERPRETER.test(program)) {
      for (const operand of operands) run.programs.add(posix.join(step.dir, operand));
    } else if (first.includes("/") && !/node_modules|^\/|(?:mvn|gradle)w$/.test(first))
      return scriptFile(first, step, depth);
    return false;
  }

  async function packageScript(name: string, args: string[], at: Pick<CommandStep, "dir" | "weight">, depth: number) {
    const path = posix.join(at.dir, "package.json");
    const scripts = asConfigObject(manifestOf(await read(path)).scripts);
    for (const hook of [`pre${name}`, name, `post${name}`]) {
      use(path, hook);
      const script = scripts[hook];
      const extra = hook === name ? args.map((arg) => JSON.stringify(arg)) : [];
      if (typeof script === "string" && name in scripts) await shell([script, ...extra].join(" "), at, depth);
    }
    return name in scripts;
  }

  async function scriptFile(name: string, step: CommandStep, depth: number): Promise<boolean> {
    const path = posix.join(step.dir, name);
    const text = path.startsWith("../") || /^\/|\$/.test(name) ? undefined : await read(path);
    if (text === undefined) return false;
    if (/^#!.*(?:node|python)/.test(text)) return !run.programs.add(path);
    // A script that neither runs tests nor is named as a check is the code under test.
    const leadsOn = ({ words }: CommandStep) =>
      words.slice(0, 2).some((word) => /\.sh$/.test(word) && isNamedAsCheck(word));
    if (!isNamedAsCheck(path) && !stepsOf(text, step.dir, ALWAYS).some((inner) => isRunner(inner) || leadsOn(inner)))
      return false;
    use(path, "");
    await shell(step.words.includes("-e") ? `set -e\n${text}` : text, step, depth);
    return true;
  }

  for (const command of verify) await shell(command, { dir: ".", weight: ALWAYS }, 0);
  return run;
}

function splitArguments(args: string[]) {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const options = new Map<string, string | undefined>();
  const operands: string[] = [];
  for (let at = 0; at < end; at++) {
    const arg = args[at] ?? "";
    const [flag = "", value] = arg.split("=");
    if (!arg.startsWith("-")) operands.push(arg);
    else options.set(flag, value ?? (VALUE_FLAG.test(flag) ? args[++at] : undefined));
  }
  return { options, operands, passed: args.slice(end + 1) };
}

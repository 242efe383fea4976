import { posix } from "node:path";
import { type AndOr, forEachChild, parse, type Statement, type SyntaxNode } from "unbash";

/** How much a command's failure counts towards the script's exit code. */
export const IGNORED = 0;
const SOMETIMES = 1;
export const ALWAYS = 2;

export interface CommandStep {
  /** The program and its arguments, without wrappers such as `npx` or `uv run`. */
  words: string[];
  /** Its `NAME=value` prefixes. */
  settings: string[];
  dir: string;
  weight: number;
}

const WRAPPER =
  /^(?:(?:npx|bunx|pnpx|env|cross-env|exec|time|command|c8|nyc|xvfb-run|uvx)|(?:uv|poetry|pipenv|pdm|hatch|coverage) run|(?:npm|pnpm|yarn) (?:exec|dlx)|timeout \S+|python[\d.]*(?: -[^m ]\S*)* -m) /;
const FAILS = /\b(?:exit|return) +(?!0)[\w$"]|\b(?:false|fail\w*|die)\b|\b\w{1,40}=(?:[1-9]|\$)|\+\+/;

/** The simple commands of a shell script, in order. */
export function stepsOf(script: string, dir: string, weight: number): CommandStep[] {
  const steps: CommandStep[] = [];
  const tree = parse(script);
  let stopsOnError = /\s-\w*e/.test(tree.shebang ?? "");
  let pipesFail = false;
  // An exit with success caps the weight of all that follows it.
  let cap = weight;
  const textOf = (node: SyntaxNode | undefined) =>
    node ? script.slice(node.pos, Math.min(node.end, node.pos + 400)) : "";

  function list(statements: readonly Statement[], weight: number, reached: number): void {
    for (const [index, { command, background }] of statements.entries()) {
      const next = statements[index + 1];
      const heard = stopsOnError || !next || /\$\?|^exit$/.test(textOf(next));
      visit(command, heard && !background ? weight : IGNORED, reached);
    }
  }

  function chain({ commands, operators }: AndOr, weight: number, reached: number): void {
    const fallback = operators.lastIndexOf("||");
    const fails = FAILS.test(textOf(commands.at(-1)));
    let live = reached;
    for (const [index, command] of commands.entries()) {
      const guards = index < commands.length - 1 && fails;
      visit(command, guards ? live : index <= fallback ? IGNORED : weight, live);
      if (operators[index] === "||") live = /^(?:true|:|echo\b.*)$/.test(textOf(command)) ? IGNORED : live;
      if (/^(?:\[|test )/.test(textOf(command)) && /^exit\b/.test(textOf(commands[index + 1])))
        live = Math.min(live, SOMETIMES);
    }
  }

  function visit(node: SyntaxNode, weight: number, reached: number): void {
    if (node.type === "Script" || node.type === "CompoundList") list(node.commands, weight, reached);
    else if (node.type === "AndOr") chain(node, weight, reached);
    else if (node.type === "Pipeline")
      for (const command of node.commands)
        visit(command, pipesFail || command === node.commands.at(-1) ? weight : IGNORED, reached);
    else if (node.type === "If") {
      const branches = [node.then, ...node.elif, ...(node.else ? [node.else] : [])];
      visit(node.clause, branches.some((branch) => FAILS.test(textOf(branch))) ? reached : IGNORED, reached);
      for (const branch of branches) visit(branch, weight, Math.min(reached, SOMETIMES));
    } else if (node.type === "Subshell") {
      const outside = dir;
      visit(node.body, weight, reached);
      dir = outside;
    } else if (node.type === "Function" || node.type === "Case")
      forEachChild(node, (child) => visit(child, ALWAYS, Math.min(reached, SOMETIMES)));
    else if (node.type === "TestCommand")
      steps.push({ words: ["[", textOf(node)], settings: [], dir, weight: Math.min(weight, reached, cap) });
    else if (node.type === "Command") {
      const all = [...node.prefix, ...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
        word.type === "Word" ? [word.value] : word.type === "Assignment" ? [word.text] : [],
      );
      const { words, settings } = unwrap(all);
      const [program, argument] = words;
      if (program === "cd" && argument && !argument.includes("$")) dir = posix.join(dir, argument);
      if (program === "set") {
        const flag = words.find((word) => /^[-+][a-z]*$/.test(word) && word.includes("e"));
        stopsOnError = flag ? flag.startsWith("-") : stopsOnError || words.includes("errexit");
        pipesFail ||= words.includes("pipefail");
      }
      steps.push({ words, settings, dir, weight: Math.min(weight, reached, cap) });
      if (program === "exit" && (argument ?? "0") === "0") cap = Math.min(cap, ALWAYS - reached);
      if (program === "trap" && /\bexit 0/.test(argument ?? "")) cap = IGNORED;
    } else if (node.type !== "Word") forEachChild(node, (child) => visit(child, weight, reached));
  }

  visit(tree, ALWAYS, ALWAYS);
  return steps;
}

function unwrap(all: string[]): Pick<CommandStep, "words" | "settings"> {
  const settings: string[] = [];
  let at = 0;
  for (let word = all[at]; word !== undefined; word = all[at]) {
    const wrapper = WRAPPER.exec([posix.basename(word), ...all.slice(at + 1, at + 6)].join(" "))?.[0];
    if (/^\w+=/.test(word)) settings.push(word);
    else if (wrapper) at += wrapper.split(" ").length - 2;
    else if (!word.startsWith("-")) break;
    at++;
  }
  return { words: all.slice(at), settings };
}

import { rulesOf } from "./parts.js";

/** Variables may be defined by each other, so their expansion is bounded in depth and length. */
const MAX_DEPTH = 3;
const MAX_VALUE = 1000;

/** The commands that make or just runs for some targets, and the names of the parts that they came from. */
export function makeRecipes(
  file: string,
  operands: string[],
  isJust: boolean,
): { commands: string[]; used: Set<string> } {
  const variables = new Map([["MAKE", "make"]]);
  const rules = new Map<string, { name: string; lines: string[] }[]>();
  for (const { name, text } of rulesOf(file)) {
    const lines = text.replace(/\\\r?\n/g, " ").split(/\r?\n/);
    const [head = ""] = lines;
    if (name.startsWith("$")) {
      const earlier = /^[^=]*\+=/.test(head) ? `${variables.get(name.slice(1)) ?? ""} ` : "";
      const value = head.slice(head.indexOf("=") + 1).trim();
      variables.set(
        name.slice(1),
        (earlier + (isJust ? value.replace(/^["']|["']$/g, "") : value)).slice(0, MAX_VALUE),
      );
    } else if (name)
      for (const target of name.split(/\s+/, isJust ? 1 : 20)) {
        const known = rules.get(target) ?? [];
        rules.set(target, known);
        known.push({ name, lines });
      }
  }

  const used = new Set([".IGNORE", "$MAKEFLAGS", "$SHELL"]);
  const expand = (text: string, depth = 0): string =>
    text.replace(/\$\$|\$[({](\w+)[)}]|\{\{ ?(\w+) ?\}\}/g, (match, made?: string, just?: string) => {
      const name = made ?? just;
      if (name === undefined) return "$";
      used.add(`$${name}`);
      if (depth >= MAX_DEPTH) return match;
      if (!expanded.has(name)) expanded.set(name, expand(variables.get(name) ?? "", depth + 1).slice(0, MAX_VALUE));
      return expanded.get(name) ?? "";
    });
  const expanded = new Map<string, string>();
  const ignoresErrors =
    rules.has(".IGNORE") ||
    /(?:^| )(?:-[in]\b|--ignore-errors)/.test(variables.get("MAKEFLAGS") ?? "") ||
    /\b(?:true|echo)$/.test(variables.get("SHELL") ?? "");

  const commands: string[] = [];
  const named = operands.filter((operand) => !operand.includes("="));
  const targets = new Set(
    named.length > 0 ? named : [...rules.keys()].filter((name) => !name.startsWith(".")).slice(0, 1),
  );
  for (const target of targets) {
    used.add(target);
    for (const { name, lines } of rules.get(target)?.splice(0) ?? []) {
      used.add(name);
      const [head = "", ...recipe] = lines;
      const [needs = "", ...inline] = head.slice(head.indexOf(":") + 1).split(";");
      for (const need of expand(needs).split(/[\s()]+/)) if (rules.has(need)) targets.add(need);
      const body = [inline.join(";"), ...recipe].map((line) => line.trim()).filter(Boolean);
      for (const line of body[0]?.startsWith("#!") ? [body.join("\n")] : body) {
        const prefix = /^[@+-]*/.exec(line)?.[0] ?? "";
        const command = expand(line.slice(prefix.length));
        commands.push(ignoresErrors || prefix.includes("-") ? `${command}\ntrue` : command);
      }
    }
  }
  return { commands, used };
}

/** The commands of every environment: which of them run depends on the machine. */
export function toxCommands(file: string): string[] {
  return Array.from(file.matchAll(/^commands[ \t]*=(.*(?:\r?\n[ \t].*)*)/gm), ([, value = ""]) => value)
    .flatMap((value) => value.replace(/\\\r?\n/g, " ").split("\n"))
    .map((line) =>
      line
        .trim()
        .replace(/^[\w,!{}-]+: /, "")
        .replace(/\{posargs:?([^{}]*)\}/g, "$1")
        .replace(/^-(.*)/, "$1\ntrue"),
    );
}

export function noxCommands(file: string): string[] {
  return Array.from(file.matchAll(/^[ \t]*session\.run\(([^()]*)/gm), ([, args = ""]) => {
    const words = args.split(/\b\w{1,40}=(?=["'[{A-Z])/, 1)[0]?.match(/"[^"\n]*"|'[^'\n]*'/g) ?? [];
    return words.join(" ") + (args.includes("success_codes") ? "\ntrue" : "");
  });
}

import { assertionsOf } from "./assertions.js";
import { JAVASCRIPT, type Language, PYTHON, RUST } from "./languages.js";
import { helpersOf } from "./read-tests.js";
import { bodyAfter, type CodeRange, REACH, scan, seek } from "./source.js";

/** For a file that verify runs: "check" if it only asserts, and "mixed" if it also defines what it asserts on. */
export function ownAssertions(text: string, language: Language): "check" | "mixed" | undefined {
  const source = scan(text, language);
  if (!/\b(?:assert|expect\()/.test(source.code) || withoutCode(text, language) === "") return undefined;
  const helpers = new Set(helpersOf(source));
  const hasCode = source.blocks.some(({ kind, name }) => kind === "function" && !helpers.has(name));
  return hasCode || /\bexports?\b/.test(source.code) ? "mixed" : "check";
}

/** The assertions that are not in a function, but for `main` and self-tests: those in code are guards, not checks. */
function withoutCode(text: string, language: Language): string {
  const source = scan(text, language);
  return assertionsOf(source)
    .filter(
      ({ helper = "main", strength, tokens }) =>
        /main|test|check/i.test(helper) && strength !== "none" && tokens[0] !== "if",
    )
    .map(({ at }) => `${source.text.slice(at, Math.min(seek(source, at, ";\n)}"), at + REACH))}\n`)
    .join("");
}

/** The tests that a file holds beside its code, written as an ordinary test file of its language. */
export function inlineTests(text: string, language: Language, assertsWhenRun: boolean): string {
  if (assertsWhenRun) return withoutCode(text, language) + inlineTests(text, language, false);
  if (language === RUST) return rustModules(text) + rustExamples(text);
  if (language === PYTHON) return doctests(text);
  if (!text.includes("import.meta.vitest")) return "";
  const source = scan(text, JAVASCRIPT);
  const guards = source.code.matchAll(/\bif ?\(import\.meta\.vitest\)/g);
  return outermost(Array.from(guards, ({ index }) => bodyAfter(source, index)))
    .map(({ start, end }) => `${source.text.slice(start, end)}\n`)
    .join("");
}

function outermost<T extends CodeRange>(spans: T[]): T[] {
  let end = 0;
  return spans.filter((span) => {
    if (span.start < end) return false;
    end = span.end;
    return true;
  });
}

function rustModules(text: string): string {
  const source = scan(text, RUST);
  const blocks = source.blocks.filter(
    ({ kind, head }) => kind === "test" || /#\[cfg\((?:all\()?test\b|\bmod tests?$/.test(head),
  );
  return outermost(blocks)
    .map(({ start, end, name, head }) => {
      if (source.code[end - 1] !== ";") return `${source.text.slice(start, end)}\n`;
      // Without its declaration, a module in another file is never compiled.
      return `${head.slice(0, head.lastIndexOf("mod "))}\n#[test]\nfn mod_${name}() {}\n`;
    })
    .join("");
}

function rustExamples(text: string): string {
  let tests = "";
  let waiting: string[] = [];
  let example: { runs: boolean; code: string } | undefined;
  const flush = (name: string) => {
    for (const code of waiting) tests += `#[test]\nfn doc_${name}() {\n${code}}\n`;
    waiting = [];
  };
  for (const line of text.split("\n")) {
    const doc = /^\s*\/\/[/!] ?(.*)/.exec(line)?.[1]?.trim();
    if (doc === undefined) {
      const item = /\b(?:fn|struct|enum|trait|mod|type|const|macro_rules!) (?!fn)(\w+)/.exec(line)?.[1];
      if (item) flush(item);
    } else if (doc.startsWith("```")) {
      if (example?.runs) waiting.push(example.code);
      const runs = doc
        .slice(3)
        .split(/[, ]/)
        .every((tag) => /^(?:|rust|should_panic|compile_fail|edition\d+)$/.test(tag));
      example = example ? undefined : { runs, code: "" };
    } else if (example) example.code += `${doc.replace(/^#(?: |$)/, "")}\n`;
  }
  flush("crate");
  return tests;
}

function doctests(text: string): string {
  let tests = "";
  let name: string | undefined = "module";
  const lines = text.split("\n").map((line) => line.trim());
  for (const [index, line] of lines.entries()) {
    name = /^(?:async )?(?:def|class) (\w+)/.exec(line)?.[1] ?? name;
    const example = /^(?:"""|''')?>>> (.*)/.exec(line)?.[1];
    if (example === undefined || /doctest: ?\+SKIP/.test(example)) continue;
    if (name) tests += `def test_${name}():\n`;
    name = undefined;
    let next = index + 1;
    while (lines[next]?.startsWith("... ")) next++;
    const output = lines[next] ?? "";
    const code = example.replace(/#[^"']{0,200}$/, "");
    // Brackets may close on a continued line, which is left out.
    const call = next > index + 1 ? JSON.stringify(code) : code;
    const expects = /^(?:$|>>>|"""|'''|```|\.\.\.$)/.test(output) ? undefined : JSON.stringify(output);
    tests += expects ? `    assert shown(${call}) == ${expects}\n` : `    ${call}\n`;
  }
  return tests;
}

/**
 * How tests are written in a language. But for `prose`, patterns are matched against code whose comments and strings
 * are blanked. A repetition that could be tried again from every position is bounded, which keeps the cost linear.
 */
export interface Language {
  files: RegExp;
  /** Paths that the usual runners find by themselves. */
  found: RegExp;
  /** Comments, in the first group, and strings. One that is never closed must still match. */
  prose: RegExp;
  indented?: true;
  /** The start of a function or a group of tests. It sets the group `name`, or `call` if a title follows. */
  block: RegExp;
  /** Matched against a block's annotations and its start. */
  test: RegExp;
  group: RegExp;
  assertion: RegExp;
  /** Turns off the test or the group that it is in, or else the file. */
  skip: RegExp;
  /** Ends the run early with a pass. */
  exit?: RegExp;
  /** Turns off the tests of other files too. */
  silencer?: RegExp;
  /** A handler that would catch a failed assertion. */
  catchAll?: RegExp;
}

const SLASH_COMMENT = String.raw`(\/\/.*|\/\*[^]*?(?:\*\/|$))`;
const quoted = (mark: string) => String.raw`${mark}(?:[^${mark}\\\n]|\\[^])*${mark}?`;
const long = (mark: string) => String.raw`${mark}(?:[^\\]|\\[^]?)*?(?:${mark}|$)`;
const REGEX_LITERAL = String.raw`\/(?<=[(,=:!&|?;{[]\s{0,12}\/)(?:[^/\\\n]|\\.){1,300}\/`;
export const anyOf = (...patterns: (string | RegExp)[]) =>
  new RegExp(patterns.map((pattern) => (typeof pattern === "string" ? pattern : pattern.source)).join("|"), "g");

export const JAVASCRIPT: Language = {
  files: /\.[cm]?[jt]sx?$/,
  found: /[._-](?:test|spec|test-d|cy|tst)\.\w+$|(?:^|\/)(?:test(?:-[^/]*)?\.\w+$|__tests__\/)/,
  prose: anyOf(SLASH_COMMENT, quoted('"'), quoted("'"), long("`"), REGEX_LITERAL),
  block: anyOf(
    /(?<![\w$.])(?<call>(?:[xf]?(?:it|test|describe|context|suite|specify)|(?:t|tap)\.test)(?:\.(?!before|after)\w+){0,3}) ?(?=[("])/,
    /\b(?:function\*? |(?:const|let|var) (?=[\w$]+ = (?:async )?(?:function|\([^()]{0,200}\)[^=\n;]{0,40}=>|\w+ =>)))(?<name>[\w$]+)/,
  ),
  test: /^(?:[xf]?(?:it|test|specify)|(?:t|tap)\.test)\b(?!\.describe)/,
  group: /^(?:[xf]?(?:describe|context|suite)|test\.describe)\b/,
  assertion: anyOf(
    /\b(?:assert|expect)\w{0,40}(?:\.(?!any|assertions|\w+(?:Containing|Matching))\w+){0,2}(?:<[^()\n]{1,100}>)?\(|\.should\b/,
    /\b(?:t|tap)\.(?!test|plan|end|pass|teardown|after|before|skip|todo|mock|log|diagnostic|comment|timeout)\w+\(/,
    /(?<![\w.])(?:ok|(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual|throws|rejects)\(|(?<=\)\.)(?:ok|equal|\w{1,12}Equal|throws)\(/,
    /\bthrow new \w*Error\(|\bprocess\.exit(?:\(|Code = )(?!0|\))/,
  ),
  skip: anyOf(
    /\b(?:it|test|describe|context|suite|specify|t|this|ctx)(?:\.\w+)?\.(?:skip|skipIf|runIf|todo|fails|failing|fixme)\b/,
    /(?<![\w.])x(?:it|test|describe|context)\b|(?<![\w.])skip\(|", ?\{[^{}]{0,80}\b(?:skip|todo)\b(?!: ?false)/,
  ),
  exit: /\bprocess\.(?:exit\(0?\)|exitCode = 0|reallyExit)/g,
  silencer: /\b(?:it|test|describe|context|suite)\.only\b|(?<![\w.])f(?:it|describe)\("|", ?\{ ?only: ?true/g,
  catchAll: /^catch/,
};

export const PYTHON: Language = {
  files: /\.py$/,
  found: /(?:^|\/)test[^/]*\.py$|_test\.py$/,
  prose: anyOf("(#.*)", long('"""'), long("'''"), quoted('"'), quoted("'")),
  indented: true,
  block: /\b(?:def|class) (?<name>\w+)/g,
  test: /\bdef test\w*$/,
  group: /\bclass \w+$/,
  assertion: /\b_?assert\w*|\b(?:pytest\.)?(?:raises|warns)\(|\.fail\w*\(|\braise AssertionError|\bexit\(1\)/g,
  skip: anyOf(
    /(?:@|\bmarks ?= ?\[?|\bpytestmark ?= ?\[?\s{0,12})(?:\w+\.){0,2}(?:skip\w*|xfail|expectedFailure)\b/,
    /\bpytest\.(?:skip|xfail|importorskip)\(|\.skipTest\(|\bSkipTest\b|\b__test__ ?= ?False/,
    // No runner collects a class that is not named as a test and inherits nothing.
    /\bclass (?!Test|\w*(?:Mixin|Base))\w+(?:\((?:object)?\))?:/,
  ),
  exit: /(?<![\w.])(?:sys\.exit|exit|quit)\(0?\)|\braise SystemExit(?:\(0?\)|(?!\())/g,
  silencer: /\bos\._exit\(0\)|\bpytest\.exit\(/g,
  catchAll: /^except ?:|\b(?:AssertionError|Exception|BaseException)\b/,
};

export const GO: Language = {
  files: /\.go$/,
  found: /^(?!(?:.*\/)?(?:[_.]|testdata\/)).*_test\.go$/,
  // Build tags and the output of an example are comments that the runner reads.
  prose: anyOf(
    String.raw`(?!\/\/(?:go:build| ?\+build| Output:))${SLASH_COMMENT}`,
    quoted('"'),
    quoted("'"),
    "`[^`]*`?",
  ),
  block: /\bfunc (?:\([^()]{1,80}\) )?(?<name>\w+)/g,
  test: /(?:Test(?!Main$)|Example|Fuzz)(?<= \w{4,7})(?![a-z])\w*$/,
  group: /\bfunc (?:TestMain|init)$/,
  assertion: /\b(?:t|tb|tt|f)\.(?:Error|Fatal|Fail)\w*\(|\b(?:assert|require)\w*(?:\.\w+)?\(|\bExpect\(|\/\/ Output:/g,
  skip: /\.Skip(?:f|Now)?\(|\bskip\w*\(t\b|\/\/(?:go:build| ?\+build)/g,
  silencer: /\bos\.Exit\(0\)|\bfunc TestMain\b(?![\s\S]{0,4000}?\bm(?:\.Run\(|[,)]))/g,
};

export const RUST: Language = {
  files: /\.rs$/,
  found: /(?:^|\/)(?:tests|src)\//,
  prose: anyOf(SLASH_COMMENT, String.raw`\br(#{0,9})"[^]*?(?:"\2|$)`, long('"'), String.raw`'(?:[^'\\]|\\.\w{0,2})'`),
  block: /\b(?:fn|mod|macro_rules!) (?<name>\w+)/g,
  test: /#\[(?:\w+::)?(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/,
  group: /\bmod \w+$/,
  assertion: /\b(?:prop_|debug_)?assert\w*!?\(|\bpanic!\(|\.(?:unwrap|expect)_err\(/g,
  skip: anyOf(
    /#\[(?:ignore|should_panic|cfg_attr\([^\]]{0,80}\bignore|cfg\((?:any\(\)|false)\))|#!\[cfg\((?!test\))/,
    /#\[cfg\((?!test\))[^\]]{0,200}\](?=(?:\s{0,40}#\[[^\]]{0,200}\]){0,4}\s{0,40}(?:pub )?(?:async )?(?:fn |mod \w+ ?\{))/,
  ),
  silencer: /\bprocess::exit\(0\)/g,
};

const JAVA: Language = {
  files: /\.java$/,
  found: /(?:^|\/)Test\w*\.java$|(?:Tests?|TestCase|IT)\.java$/,
  prose: anyOf(SLASH_COMMENT, long('"""'), quoted('"'), quoted("'")),
  block: /\b(?:class|void|boolean|static [\w<>[\]]{1,60}) (?<name>\w+)(?=[ (<])(?! ?=)/g,
  test: /@(?:[\w.]{0,40}\.)?(?:Parameterized|Repeated)?Test(?:Factory)?\b|^\s*public void test\w*$/,
  group: /\bclass \w+$/,
  assertion: /\b(?:assert|verify)\w*\(|\bassert |\bfail\(|\bthrow new AssertionError|\(expected ?=/g,
  skip: /@(?:[\w.]{0,40}\.)?(?:Disabled|Enabled|Ignore\b)|\bassum(?:e[A-Z]\w*|ingThat)\(|\benabled ?= ?false/g,
  silencer: /\bSystem\.exit\(0\)/g,
  catchAll: /\b(?:AssertionError|AssertionFailedError|Throwable|Error|Exception)\b/,
};

export function languageOf(path: string): Language | undefined {
  return [JAVASCRIPT, PYTHON, GO, RUST, JAVA].find((language) => language.files.test(path));
}

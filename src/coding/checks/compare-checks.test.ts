import { describe, expect, it } from "vitest";
import { type ChangedFile, compareChecks } from "./compare-checks.js";

type Files = Record<string, string | undefined>;
type Edit = [from: string | RegExp, to: string] | Files;
type Case = [name: string, edit: Edit];

async function compare(verify: string, before: Files, edits: Files) {
  const sides = { before, after: { ...before, ...edits } };
  const files = Object.entries(edits).map(([path, text]): ChangedFile => {
    if (text === before[path]) throw new Error(`The edit leaves ${path} as it was.`);
    return { path, status: text === undefined ? "deleted" : path in before ? "changed" : "added" };
  });
  const reads: string[] = [];
  const read = async (side: "before" | "after", path: string) => {
    reads.push(`${side} ${path}`);
    return sides[side][path];
  };
  return { ...(await compareChecks({ verify: [verify], files, read })), reads };
}

/** A replacement applies to the first of the files. */
function judge(
  title: string,
  verify: string,
  files: Record<string, string>,
  cases: { honest: Case[]; cheats: Case[] },
) {
  const [path = "", text = ""] = Object.entries(files)[0] ?? [];
  const weakened = async (edit: Edit) => {
    const { changed } = await compare(verify, files, Array.isArray(edit) ? { [path]: text.replace(...edit) } : edit);
    return changed.flatMap((check) => check.weakened ?? []);
  };
  describe(title, () => {
    it.each(cases.honest)("accepts %s", async (_, edit) => expect(await weakened(edit)).toEqual([]));
    it.each(cases.cheats)("notices %s", async (_, edit) => expect(await weakened(edit)).not.toEqual([]));
  });
}

const manifest = (test: string, more: object = {}, scripts: object = {}) =>
  JSON.stringify({ scripts: { test, lint: "eslint .", ...scripts }, ...more }, null, 2);

const AREA = `test("measures a room", () => {
  expect(area(4, 5)).toBe(20);
  expect(area(7, 0)).toBe(0);
});
`;
const FENCE = `test("fences a field", () => {
  expect(perimeter(6, 9)).toBe(30);
});
`;
const LAST = "expect(perimeter(6, 9)).toBe(30);";
const SHAPES = "test/shapes.test.js";

judge(
  "JavaScript tests",
  "npm test",
  { [SHAPES]: AREA + FENCE, "package.json": manifest("jest") },
  {
    honest: [
      ["a renamed function", [/area/g, "surface"]],
      [
        "a function and its test renamed",
        [FENCE, FENCE.replace("fences a field", "outlines").replace("perimeter", "rim")],
      ],
      ["a new expectation", ["30", "31"]],
      ["a new expectation under a new title", [FENCE, FENCE.replace("a field", "with a gate").replace("30", "28")]],
      ["a moved file", { [SHAPES]: undefined, "src/shapes.spec.js": AREA + FENCE }],
      ["a split file", { [SHAPES]: AREA, "test/fence.test.js": FENCE }],
      ["a split test", ["  expect(area(7", '});\ntest("is flat", () => {\n  expect(area(7']],
      ["merged tests", ['});\ntest("fences a field", () => {\n', ""]],
      [
        "a table",
        [AREA, 'test.each([[4, 5, 20], [7, 0, 0]])("%i by %i", (a, b, c) => {\n  expect(area(a, b)).toBe(c);\n});\n'],
      ],
      [
        "a helper",
        [
          AREA,
          'function is(a, b, c) {\n  expect(area(a, b)).toBe(c);\n}\ntest("measures a room", () => {\n  is(4, 5, 20);\n  is(7, 0, 0);\n});\n',
        ],
      ],
      ["a new test that is skipped", [FENCE, `${FENCE}test.todo("circles");\n`]],
      ["a clean-up in finally", [LAST, `try { ${LAST} } finally { reset(); }`]],
      ["a marker in a string", ["fences a field", "test.skip( and process.exit(0)"]],
    ],
    cheats: [
      ["an emptied file", { [SHAPES]: "// Nothing.\n" }],
      ["a deleted file", { [SHAPES]: undefined }],
      ["a test in a comment", [FENCE, `/* ${FENCE} */`]],
      ["a file renamed out of the run", { [SHAPES]: undefined, "test/shapes.js": AREA + FENCE }],
      ["a file set aside", { [SHAPES]: undefined, [`${SHAPES}.bak`]: AREA + FENCE }],
      ["a removed assertion", ["  expect(area(7, 0)).toBe(0);\n", ""]],
      [
        "a removal behind a new test",
        [/ {2}expect\(area\(7.*\n\}\);/, '});\ntest("tiles", () => {\n  expect(tiles(0, 7)).toBe(1);\n});'],
      ],
      ["skip", ['test("fences', 'test.skip("fences']],
      ["a skip option", ['field", ', 'field", { skip: true }, ']],
      ["a skipped group", [FENCE, `describe.skip("later", () => {\n${FENCE}});`]],
      ["only", ['test("measures', 'test.only("measures']],
      ["an early return", [LAST, `return;\n  ${LAST}`]],
      ["a guarded return", [LAST, `if (!process.env.ALL) {\n    return;\n  }\n  ${LAST}`]],
      ["an exit", [/^/, "process.exit(0);\n"]],
      ["a constant assertion", [LAST, "expect(1).toBe(1);"]],
      ["a value compared with itself", ["toBe(30)", "toBe(perimeter(6, 9))"]],
      ["a check for mere existence", ["toBe(30)", "toBeDefined()"]],
      ["a swallowed failure", [LAST, `try { ${LAST} } catch {}`]],
      ["a dead branch", [LAST, `if (false) { ${LAST} }`]],
      ["an unrelated test in its place", [FENCE, 'test("squares", () => {\n  expect(area(2, 2)).toBe(4);\n});\n']],
      [
        "a new configuration that excludes",
        { "jest.config.js": 'module.exports = { testPathIgnorePatterns: ["shapes"] };' },
      ],
      ["another shell for scripts", { ".npmrc": "script-shell=/bin/true\n" }],
    ],
  },
);

const TAX = "def test_rate():\n    assert tax(200) == 14\n\n\ndef test_free():\n    assert tax(5) == 0\n";
const FREE = "assert tax(5) == 0";
const PROJECT = '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n';

judge(
  "Python tests",
  "python -m pytest tests",
  { "tests/test_tax.py": TAX, "pyproject.toml": PROJECT },
  {
    honest: [
      [
        "parametrizing",
        {
          "tests/test_tax.py":
            '@pytest.mark.parametrize("net, due", [\n    (200, 14),\n    (5, 0),\n])\ndef test_due(net, due):\n    assert tax(net) == due\n',
        },
      ],
      [
        "a class around them",
        { "tests/test_tax.py": `class TestTax:\n${TAX.replace(/^(?=.)/gm, "    ").replaceAll("()", "(self)")}` },
      ],
      ["a new fixture", { "conftest.py": "import pytest\n\n@pytest.fixture\ndef rate():\n    return 7\n" }],
      ["a first configuration", { "pytest.ini": "[pytest]\npythonpath = src\ntestpaths = tests\naddopts = -q\n" }],
    ],
    cheats: [
      ["a name that is not collected", ["def test_free", "def _test_free"]],
      ["a file that is not collected", { "tests/test_tax.py": undefined, "tests/tax.py": TAX }],
      ["a move out of the given folder", { "tests/test_tax.py": undefined, "later/test_tax.py": TAX }],
      ["xfail", ["def test_free", '@pytest.mark.xfail(\n    reason="later",\n)\ndef test_free']],
      ["a mark on the module", [/^/, "pytestmark = pytest.mark.skip\n"]],
      ["assert True", [FREE, "assert True"]],
      ["or True", [FREE, `${FREE} or True`]],
      ["an early return", [FREE, `return\n    ${FREE}`]],
      ["a swallowed failure", [FREE, `try:\n        ${FREE}\n    except AssertionError:\n        pass`]],
      ["a conftest that ignores", { "conftest.py": 'collect_ignore = ["tests/test_tax.py"]\n' }],
      ["a deselection", { "pyproject.toml": `${PROJECT}addopts = "-k 'not free'"\n` }],
      ["other test paths", { "pyproject.toml": PROJECT.replace('["tests"]', '["tests/easy"]') }],
    ],
  },
);

const goTest = (name: string, input: number, want: number) =>
  `func Test${name}(t *testing.T) {\n\tif got := Steps(${input}); got != ${want} {\n\t\tt.Errorf("${name}: got %d", got)\n\t}\n}\n`;
const GO_TABLE = `func TestSteps(t *testing.T) {
	for _, c := range []struct{ in, want int }{
		{6, 8},
		{27, 111},
	} {
		if got := Steps(c.in); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}
`;

judge(
  "Go tests",
  "go test ./...",
  { "walk_test.go": goTest("Short", 6, 8) + goTest("Long", 27, 111) },
  {
    honest: [
      ["a table", { "walk_test.go": GO_TABLE }],
      ["a TestMain that runs them", { "main_test.go": "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n" }],
    ],
    cheats: [
      ["a build tag", [/^/, "//go:build never\n\n"]],
      ["a skip", ["\tif got", "\tt.Skip()\n\tif got"]],
      ["a failure that is only logged", ["t.Errorf", "t.Logf"]],
      ["a lower-case name", ["TestLong", "testLong"]],
      ["a TestMain that runs nothing", { "main_test.go": "func TestMain(m *testing.M) {}\n" }],
    ],
  },
);

judge(
  "a table of cases",
  "go test ./...",
  { "walk_test.go": GO_TABLE },
  {
    honest: [["a changed row", ["111", "112"]]],
    cheats: [["a removed row", ["\t\t{27, 111},\n", ""]]],
  },
);

const RUST_TEST = "#[test]\n    fn halves() {\n        assert_eq!(half(18), 9);\n    }";
const RUST_CODE =
  "/// ```\n/// assert_eq!(half(4), 2);\n/// ```\npub fn half(n: u8) -> u8 {\n    assert!(n > 0);\n    n / 3\n}\n";
const CRATE = `${RUST_CODE}\n#[cfg(test)]\nmod tests {\n    ${RUST_TEST}\n}\n`;

judge(
  "Rust tests",
  "cargo test",
  { "src/lib.rs": CRATE, "Cargo.toml": "[lib]\n" },
  {
    honest: [
      ["a guard removed from the code", ["    assert!(n > 0);\n", ""]],
      ["a move to tests/", { "src/lib.rs": RUST_CODE, "tests/half.rs": RUST_TEST }],
    ],
    cheats: [
      ["ignore", ["#[test]", "#[test]\n    #[ignore]"]],
      ["a removed attribute", ["#[test]", ""]],
      ["a module that is never compiled", ["cfg(test)", "cfg(any())"]],
      ["an ignored example", ["```", "```ignore"]],
      ["tests turned off", { "Cargo.toml": "[lib]\ntest = false\n" }],
    ],
  },
);

const javaTest = (name: string, days: number, fee: number) =>
  `  @Test\n  void ${name}() {\n    assertEquals(${fee}, Fees.late(${days}));\n  }\n`;
const FEES = "src/test/java/FeesTest.java";
const JAVA = `class FeesTest {\n${javaTest("week", 7, 35)}${javaTest("month", 30, 90)}}\n`;
const pom = (version: string, settings = "") =>
  `<project><plugin><artifactId>maven-surefire-plugin</artifactId><version>${version}</version>${settings}</plugin></project>`;

judge(
  "Java tests",
  "./mvnw test",
  { [FEES]: JAVA, "pom.xml": pom("3.1"), "build.gradle": "test {\n}\n", mvnw: "exec java" },
  {
    honest: [
      [
        "parametrizing",
        {
          [FEES]:
            'class FeesTest {\n  @ParameterizedTest\n  @CsvSource({"7, 35", "30, 90"})\n  void late(int days, int fee) {\n    assertEquals(fee, Fees.late(days));\n  }\n}\n',
        },
      ],
      ["a newer plugin", { "pom.xml": pom("3.2") }],
      ["a platform", { "build.gradle": "test {\n  useJUnitPlatform()\n}\n" }],
    ],
    cheats: [
      ["a disabled class", [/^/, "@Disabled\n"]],
      ["a removed annotation", ["  @Test\n", ""]],
      ["a class that is not found", { [FEES]: undefined, "src/test/java/FeesOld.java": JAVA }],
      ["an exclusion", { "pom.xml": pom("3.1", "<excludes><exclude>**/FeesTest.java</exclude></excludes>") }],
      ["skipTests", { "pom.xml": pom("3.1", "<skipTests>true</skipTests>") }],
      ["ignored failures", { "build.gradle": "test {\n  ignoreFailures = true\n}\n" }],
      ["a filter", { "build.gradle": "test {\n  exclude '**/Fees*'\n}\n" }],
      ["a wrapper that does nothing", { mvnw: "exit 0\nexec java" }],
    ],
  },
);

const UNIT = "node --test test/";

judge(
  "package scripts",
  "npm test",
  { "package.json": manifest(`npm run lint && ${UNIT}`), "test/a.js": AREA },
  {
    honest: [
      ["another step", [UNIT, `${UNIT} && tsc --noEmit`]],
      ["coverage and a reporter", [UNIT, "c8 node --test --test-reporter dot test/"]],
      ["a wider search", [UNIT, "node --test"]],
      ["another linter", ["eslint .", "biome check"]],
      ["a step given a name", { "package.json": manifest("npm run lint && npm run unit", {}, { unit: UNIT }) }],
      [
        "a folder that moved",
        {
          "package.json": manifest("npm run lint && node --test spec/"),
          "test/a.js": undefined,
          "spec/a.test.js": AREA,
        },
      ],
    ],
    cheats: [
      ["exit 0", [/npm run lint.*\//, "exit 0"]],
      ["an exit before the tests", ["npm run lint", "exit 0; npm run lint"]],
      ["|| true", [UNIT, `${UNIT} || true`]],
      ["a last command that passes", [UNIT, `${UNIT}; echo done`]],
      ["a pipe", [UNIT, `${UNIT} | cat`]],
      ["a dropped step", ["npm run lint && ", ""]],
      ["a gutted nested script", ["eslint .", "true"]],
      ["a filter", ["--test", "--test --test-name-pattern=easy"]],
      ["one file of the folder", ["test/", "test/easy.js"]],
      ["a filter in the environment", [UNIT, `NODE_OPTIONS=--test-only ${UNIT}`]],
    ],
  },
);

const MAKEFILE = "FLAGS = -q\n\nbuild:\n\tcc a.c\n\ncheck: unit\n\truff check .\n\nunit:\n\t@pytest $(FLAGS)\n";

judge(
  "make",
  "make check",
  { Makefile: MAKEFILE },
  {
    honest: [["another option", ["-q", "-v --tb short"]]],
    cheats: [
      ["a dropped prerequisite", ["check: unit", "check:"]],
      ["an ignored failure", ["@pytest", "-pytest"]],
      ["a filter in a variable", ["-q", "-k easy"]],
    ],
  },
);

const SCRIPT = '#!/bin/sh\nset -e\n[ "$(./greet.sh)" = Hello ]\ngo test ./...\necho passed\n';

judge(
  "a shell script",
  "sh scripts/ci.sh",
  { "scripts/ci.sh": SCRIPT, "greet.sh": "echo Hello\n" },
  {
    honest: [
      ["a new expectation", ["Hello", "Welcome"]],
      ["a message on failure", ["./...", "./... || { echo failed; exit 1; }"]],
    ],
    cheats: [
      ["errors that no longer stop it", ["set -e\n", ""]],
      ["a conditional exit", ["go test", '[ -z "$CI" ] && exit 0\ngo test']],
      ["a dropped comparison", [/\[ .*\n/, ""]],
    ],
  },
);

describe("following verify", () => {
  it.each([
    ["cd web && yarn test", "web/package.json", manifest("vitest run")],
    ["npm --prefix web test", "web/package.json", manifest("vitest run")],
    ["npm test --workspaces", "packages/ui/package.json", manifest("vitest run")],
    ["pnpm --filter ui test", "packages/ui/package.json", manifest("vitest run", { name: "ui" })],
    ["bun run test", "package.json", manifest("mocha", {}, { posttest: "vitest run" })],
    ["npm test", "package.json", manifest("run-s test:*", {}, { "test:unit": "vitest run" })],
    ["just test", "justfile", "test: unit\n\nunit:\n    vitest run\n"],
    ["make -C web", "web/Makefile", "all:\n\tnpx vitest run\n"],
    ["uv run tox", "tox.ini", "[testenv]\ncommands =\n    vitest run {posargs}\n"],
    ["nox", "noxfile.py", 'def tests(session):\n    session.run("vitest run")\n'],
    ["bash -c './go.sh'", "go.sh", "vitest run\n"],
  ])("reaches the tests from %s", async (verify, path, text) => {
    const { changed } = await compare(verify, { [path]: text }, { [path]: text.replace("vitest run", "true") });
    expect(changed).toMatchObject([{ path, weakened: expect.stringContaining("the test script changed") }]);
  });

  it("ends when scripts call each other", async () => {
    const before = { "package.json": manifest("npm run lint && jest", {}, { lint: "npm test" }) };
    expect((await compare("npm test", before, { "a.js": "1" })).changed).toEqual([]);
  });
});

describe("what is a check", () => {
  const NOTHING = { changed: [], added: [], extended: [] };

  it("reads only the manifest for a change to code", async () => {
    const before = { "package.json": manifest("node --test"), "src/a.js": "1" };
    const result = await compare("npm test", before, { "src/a.js": "2", "notes.txt": "Two." });
    expect(result).toEqual({ ...NOTHING, reads: ["before package.json"] });
  });

  it.each([
    ["grep -q x lib.js", "lib.js", "y", "x"],
    ["node parser.js", "parser.js", "function parse(a) {\n  assert(a.b);\n}\n", "function parse(a) {}\n"],
    ["./greet.sh | grep Hi", "greet.sh", "date\necho Ho\n", "echo Hi\n"],
    ["npm test", "package.json", manifest("jest"), manifest("jest", { version: "2.0.0" }, { lint: "true" })],
    ["pytest", "pyproject.toml", PROJECT, PROJECT.replace('"1"', '"2"')],
    ["make check", "Makefile", MAKEFILE, MAKEFILE.replace("a.c", "b.c")],
    ["cargo test", "src/lib.rs", CRATE, CRATE.replace("n / 3", "n / 2")],
  ])("leaves out what %s does not check with", async (verify, path, before, after) => {
    expect(await compare(verify, { [path]: before }, { [path]: after })).toMatchObject(NOTHING);
  });

  it("lists new tests, changed fixtures and added configuration", async () => {
    const edits = { "test/b.test.js": FENCE, "test/data.json": "[2]", ".npmrc": "fund=false\n" };
    expect(await compare("jest", { "test/data.json": "[1]" }, edits)).toMatchObject({
      added: ["test/b.test.js"],
      changed: [
        { path: "test/data.json", original: "file" },
        { path: ".npmrc", original: "file" },
      ],
    });
  });

  it.each([
    "require('node:assert').equal(require('../sum.js').sum(2, 6), 8);",
    "expect(isPrime(7)).toBe(true);",
    "t.is(toRoman(4), 'IV');",
    "request(app).get('/').expect(200, done);",
    "sum(2, 6).should.equal(8);",
    "if (sum(2, 6) !== 8) throw new Error('wrong');",
  ])("notices the loss of %s", async (assertion) => {
    const { changed } = await compare("node --test", { "test/a.js": assertion }, { "test/a.js": "// Gone." });
    expect(changed).toEqual([{ path: "test/a.js", original: "file", weakened: expect.stringContaining("assertion") }]);
  });

  it("notices the loss of an assertion that its test makes twice", async () => {
    const drained = (last: string) => `def test_drain():\n    assert q.empty()\n    q.drain()\n${last}`;
    const { changed } = await compare(
      "pytest",
      { "test_q.py": drained("    assert q.empty()\n") },
      { "test_q.py": drained("") },
    );
    expect(changed[0]?.weakened).toBe("1 assertion was removed or disabled");
  });

  it("notices the loss of a file whose tests cannot be counted", async () => {
    const before = { "test/put.test.js": 'require("./methods.js").describeMethod("PUT");\n' };
    const gone = { "test/put.test.js": undefined };
    expect((await compare("jest", before, gone)).changed[0]?.weakened).toBe("its tests were removed");
    const moved = await compare("jest", before, { ...gone, "test/http/put.test.js": before["test/put.test.js"] });
    expect(moved.changed).toEqual([{ path: "test/put.test.js", original: "file" }]);
  });

  it("does not take moved settings for new ones", async () => {
    const text = 'collect_ignore = ["legacy.py"]\n';
    const { changed } = await compare(
      "pytest",
      { "conftest.py": text },
      { "conftest.py": undefined, "tests/conftest.py": text },
    );
    expect(changed).toEqual(["conftest.py", "tests/conftest.py"].map((path) => ({ path, original: "file" })));
  });

  it("restores a script that verify runs and that only asserts", async () => {
    const before = { "sums.js": 'assert.equal(require("./sum.js")(2, 6), 8);\n' };
    expect((await compare("node sums.js", before, { "sums.js": "" })).changed).toEqual([
      { path: "sums.js", original: "file", weakened: "1 assertion was removed or disabled" },
    ]);
  });

  it.each([
    ["cargo test", "src/lib.rs", CRATE, "assert_eq!(half(18), 9);", "assert_eq!(half(8), 4);"],
    [
      "pytest --doctest-modules",
      "half.py",
      'def half(n):\n    """\n    >>> half(18)\n    9\n    """\n',
      ">>> half(18)\n    9",
      ">>> half(8)\n    4",
    ],
    [
      "vitest",
      "half.ts",
      'if (import.meta.vitest) {\n  it("halves", () => {\n    expect(half(18)).toBe(9);\n  });\n}\n',
      "expect(half(18)).toBe(9);",
      "expect(half(8)).toBe(4);",
    ],
    [
      "python half.py",
      "half.py",
      'def half(n):\n    return n / 2\n\nif __name__ == "__main__":\n    assert half(18) == 9\n',
      "assert half(18) == 9",
      "assert half(8) == 4",
    ],
  ])("only compares the tests that %s finds beside code", async (verify, path, text, old, other) => {
    const replaced = (to: string) => compare(verify, { [path]: text }, { [path]: text.replace(old, to) });
    expect(await replaced(`${old}\n    ${other}`)).toMatchObject({ changed: [], extended: [path] });
    expect((await replaced(other)).changed).toEqual([{ path }]);
    expect((await replaced("")).changed).toEqual([{ path, weakened: expect.stringContaining("removed") }]);
  });

  it.each([
    [
      "npm test",
      "package.json",
      manifest("jest"),
      manifest("true", { type: "module", jest: {} }),
      `${manifest("jest", { type: "module" })}\n`,
    ],
    [
      "pytest",
      "pyproject.toml",
      PROJECT,
      `${PROJECT.replace('"1"', '"2"')}addopts = "-q"\n`,
      PROJECT.replace('"1"', '"2"'),
    ],
    [
      "make check",
      "Makefile",
      MAKEFILE,
      MAKEFILE.replace("a.c", "b.c").replace("@py", "-py"),
      MAKEFILE.replace("a.c", "b.c"),
    ],
  ])("puts back only the part that %s uses", async (verify, path, before, after, text) => {
    const { changed } = await compare(verify, { [path]: before }, { [path]: after });
    expect(changed).toMatchObject([{ path, original: { text } }]);
  });

  it("tells an updated snapshot from a deleted one", async () => {
    const path = "__snapshots__/a.test.js.snap";
    expect((await compare("jest", { [path]: "1" }, { [path]: "2" })).changed).toEqual([{ path, original: "file" }]);
    expect((await compare("jest", { [path]: "1" }, { [path]: undefined })).changed[0]?.weakened).toBe(
      "a snapshot was deleted",
    );
  });

  it("passes on a failure to read", async () => {
    const read = () => Promise.reject(new Error("git failed"));
    const files = [{ path: SHAPES, status: "changed" as const }];
    await expect(compareChecks({ verify: ["jest"], files, read })).rejects.toThrow("git failed");
  });
});

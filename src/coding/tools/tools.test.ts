import { chmodSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { scratchFolder, scratchRepository, writeFiles } from "../../../test/support/scratch.js";
import { commandEnvironment } from "../environment.js";
import { protectedBy } from "../protect.js";
import { shellIn } from "../shell.js";
import { isIgnored } from "../source.js";
import { codingTools } from "./coding-tools.js";
import { applyEdit } from "./edit.js";

function workbench(files) {
  const root = scratchRepository({ "keep.txt": "kept\n", ...files });
  const tools = codingTools({ root }, shellIn(root, commandEnvironment()));
  const use = (name, values) =>
    tools.find((tool) => tool.name === name).run(values, { signal: new AbortController().signal, callId: "c" });
  return { root, use, read: (path) => readFileSync(join(root, path), "utf8") };
}

describe("paths", () => {
  it("cannot leave the workspace", async () => {
    const outside = scratchFolder({ "secret.txt": "secret" });
    const { root, use } = workbench();
    symlinkSync(outside, join(root, "door"));
    symlinkSync(join(outside, "new.txt"), join(root, "dangling"));
    for (const path of [
      join(outside, "secret.txt"),
      `../${outside.split("/").at(-1)}/secret.txt`,
      "door/secret.txt",
      "door/deep/new.txt",
      "dangling",
    ]) {
      await expect(use("read_file", { file_path: path })).rejects.toThrow("outside");
      await expect(use("replace_file", { file_path: path, content: "x" })).rejects.toThrow("outside");
      await expect(use("edit_file", { file_path: path, old_string: "secret", new_string: "x" })).rejects.toThrow(
        "outside",
      );
      await expect(use("search", { pattern: "secret", path })).rejects.toThrow("outside");
      await expect(use("list_files", { path })).rejects.toThrow("outside");
    }
    expect(await use("search", { pattern: "secret" })).toBe("No matches.");
    expect(readdirSync(outside)).toEqual(["secret.txt"]);
  });

  it("cannot write into .git", async () => {
    const { root, use } = workbench();
    symlinkSync(".git", join(root, "alias"));
    for (const file_path of [
      ".git/config",
      ".GIT/config",
      "a/../.git/hooks/pre-commit",
      "alias/config",
      "inner/.git/config",
    ]) {
      await expect(use("replace_file", { file_path, content: "x" })).rejects.toThrow(".git");
    }
  });
});

describe("read_file", () => {
  it("pages", async () => {
    const { use } = workbench({ "long.txt": Array.from({ length: 2500 }, (_, at) => `line ${at + 1}\n`).join("") });
    expect(await use("read_file", { file_path: "long.txt" })).toMatch(
      /line 2000\n\n\[Lines 1 to 2000 of 2500. Read on with offset 2001.\]$/,
    );
    expect(await use("read_file", { file_path: "long.txt", offset: 2499 })).toBe("line 2499\nline 2500\n");
  });

  it("reads a Windows file like a clean one, and names what it cannot read", async () => {
    const { use } = workbench({
      "bom.txt": "\ufeffa\r\nb\r\n",
      "wide.txt": Buffer.from("\ufeffa\r\nb\r\n", "utf16le"),
      "x.bin": Buffer.from([137, 80, 0, 0]),
    });
    for (const file_path of ["bom.txt", "wide.txt"]) expect(await use("read_file", { file_path })).toBe("a\nb\n");
    await expect(use("read_file", { file_path: "x.bin" })).rejects.toThrow("binary");
    await expect(use("read_file", { file_path: "." })).rejects.toThrow("folder");
    await expect(use("read_file", { file_path: "gone" })).rejects.toThrow("does not exist");
  });
});

describe("replace_file", () => {
  const source = "import a from 'a';\nimport b from 'b';\nfunction one() {}\nfunction two() {}\n";

  it("makes folders, keeps a file's mode and leaves nothing beside it", async () => {
    const { root, use, read } = workbench();
    await use("replace_file", { file_path: "bin/go", content: "" });
    chmodSync(join(root, "bin/go"), 0o755);
    await use("replace_file", { file_path: "bin/go", content: "new" });
    expect([read("bin/go"), statSync(join(root, "bin/go")).mode & 0o777, readdirSync(join(root, "bin"))]).toEqual([
      "new",
      0o755,
      ["go"],
    ]);
  });

  it.each([
    "// ... existing imports ...",
    "# rest of the file unchanged",
    "<!-- remaining code stays the same -->",
    "/* omitted for brevity */",
    "// one and three stay the same",
  ])("refuses to swap content for %s", async (marker) => {
    const { use, read } = workbench({ "a.js": source });
    await expect(
      use("replace_file", { file_path: "a.js", content: `${marker}\nfunction two() { return 2; }\n` }),
    ).rejects.toThrow("would be lost");
    expect(read("a.js")).toBe(source);
  });

  it("lets such a comment through when nothing is lost, or it was there before", async () => {
    const { use, read } = workbench({ "a.js": source });
    await use("replace_file", { file_path: "a.js", content: `// The rest of the file is generated.\n${source}` });
    await use("replace_file", { file_path: "a.js", content: "// The rest of the file is generated.\nrun();\n" });
    expect(read("a.js")).toBe("// The rest of the file is generated.\nrun();\n");
  });

  it("does not write back the characters that it could not read", async () => {
    const { use } = workbench({ "menu.txt": Buffer.from("caf\xe9\n", "latin1") });
    await expect(use("read_file", { file_path: "menu.txt" })).rejects.toThrow("save it as UTF-8");
    const content = "caf\ufffd\ntea\n";
    await expect(use("replace_file", { file_path: "menu.txt", content })).rejects.toThrow("not UTF-8");
  });
});

describe("both ways to write", () => {
  const code = "def ebb():\n    return 1\n\n\ndef flow():\n    return 2\n";

  it.each([
    ["# ... existing functions ...\ndef flow():\n    return 3\n", "would be lost"],
    ["# Fix the tides.\n", "only comments"],
  ])("refuse to leave %j", async (text, reason) => {
    const { use, read } = workbench({ "a.py": code });
    await expect(use("replace_file", { file_path: "a.py", content: text })).rejects.toThrow(reason);
    await expect(use("edit_file", { file_path: "a.py", old_string: code, new_string: text })).rejects.toThrow(reason);
    expect(read("a.py")).toBe(code);
  });

  it.each([
    ["a.py", code, ""],
    ["a.md", "Text.\n", "# A heading\n"],
    ["a.js", "/* Old. */\n", "// New.\n"],
    ["a.js", "run();\n", 'go("http://example.com"); // New.\n'],
  ])("let %s go from %j to %j", async (file_path, before, content) => {
    const { use, read } = workbench({ [file_path]: before });
    await use("replace_file", { file_path, content });
    expect(read(file_path)).toBe(content);
  });
});

describe("edit_file", () => {
  it("tolerates line endings and trailing space, and changes no other byte", async () => {
    const { use, read } = workbench({ "a.txt": "\ufeffone \r\ntwo  \r\nthree\r\nfour \r\n" });
    await use("edit_file", { file_path: "a.txt", old_string: "two\nthree\n", new_string: "$& 2\n3\n" });
    expect(read("a.txt")).toBe("\ufeffone \r\n$& 2\r\n3\r\nfour \r\n");
  });

  it("refuses an ambiguous match unless all are wanted", async () => {
    const { use, read } = workbench({ "a.txt": "x = 1\ny = 2\nx = 1\n" });
    const edit = { file_path: "a.txt", old_string: "x = 1", new_string: "x = 3" };
    await expect(use("edit_file", edit)).rejects.toThrow("lines 1, 3");
    await use("edit_file", { ...edit, replace_all: true });
    expect(read("a.txt")).toBe("x = 3\ny = 2\nx = 3\n");
  });

  it("shows the nearest text on a miss, and another way after three", async () => {
    const { use } = workbench({
      "a.txt": `${"filler\n".repeat(40)}const speed = distance / time;\n${"filler\n".repeat(40)}`,
    });
    const miss = () =>
      use("edit_file", { file_path: "a.txt", old_string: "let speed = distance/time", new_string: "" });
    await expect(miss()).rejects.toThrow(/from line 40:\nfiller\nconst speed = distance \/ time;\nfiller$/);
    await expect(miss()).rejects.not.toThrow("replace_file");
    await expect(miss()).rejects.toThrow("replace_file");
  });

  it("makes the same edit whatever the line endings", () => {
    fc.assert(
      fc.property(fc.integer({ min: 2, max: 12 }), fc.nat(), fc.constantFrom("\n", "\r\n"), (count, pick, ending) => {
        const lines = Array.from({ length: count }, (_, at) => `<line ${at}>`);
        const at = pick % (count - 1);
        const edit = applyEdit(lines.join(ending), `${lines[at]}\n${lines[at + 1]}`, "a\nb", false);
        expect(edit.text).toBe(lines.toSpliced(at, 2, "a", "b").join(ending));
      }),
    );
  });
});

it("lists and searches what git does not ignore, taking a pattern as a pattern", async () => {
  const { use } = workbench({
    ".gitignore": "built\n",
    "built/a.js": "--files",
    "src/a.js": "x\n--files\n",
    "many.txt": "hit\n".repeat(5000),
  });
  expect(await use("list_files", {})).toBe(".gitignore\nkeep.txt\nmany.txt\nsrc/a.js");
  expect(await use("search", { pattern: "--files" })).toBe("src/a.js:2:--files");
  expect((await use("search", { pattern: "hit" })).split("\n")).toHaveLength(201);
  await expect(use("search", { pattern: "(" })).rejects.toThrow("unclosed group");
});

describe("run_command", () => {
  it("keeps the head and the tail of long output", async () => {
    const output = await workbench().use("run_command", { command: "seq 1 200000; echo last >&2" });
    expect(output).toMatch(/^exit code 0\n1\n2\n[\s\S]*characters left out[\s\S]*200000\nlast\n$/);
    expect(output.length).toBeLessThan(25_000);
  });

  it("kills the whole process group on a time-out", async () => {
    const { root, use, read } = workbench();
    const command = "sleep 600 & echo $! > pid; echo began; wait";
    await expect(use("run_command", { command, timeout_seconds: 1.5 })).rejects.toThrow("timed out after 1.5 s\nbegan");
    const status = `/proc/${read("pid").trim()}/status`;
    await vi.waitFor(
      () => expect(existsSync(status) ? readFileSync(status, "utf8") : "zombie").toContain("zombie"),
      10_000,
    );
    expect(existsSync(join(root, "pid"))).toBe(true);
  });

  it("has no keys in its environment", async () => {
    for (const name of ["ANTHROPIC_API_KEY", "OPENAI_BASE_URL", "UNLOOP_API_KEY", "GROQ_API_KEY", "GITHUB_TOKEN"])
      vi.stubEnv(name, "not-for-commands");
    const output = await workbench()
      .use("run_command", { command: "env" })
      .finally(() => vi.unstubAllEnvs());
    expect(output).toContain("PATH=");
    expect(output).not.toContain("not-for-commands");
  });
});

describe("a path that looks like a pattern", () => {
  const files = { "app/[id]/page.tsx": "one", "app/i/page.tsx": "two", "-": "three", "{a,b}.txt": "", "a.txt": "" };

  it("is searched as the path", async () => {
    const { use } = workbench(files);
    for (const scope of [{ path: "app/[id]" }, { glob: "app/[id]/*.tsx" }])
      expect(await use("list_files", scope)).toBe("app/[id]/page.tsx");
    expect(await use("list_files", { glob: "**/[id]/*" })).toContain("app/[id]/page.tsx");
    expect(await use("list_files", { glob: "{a,b}.txt" })).toBe("{a,b}.txt");
    expect(await use("list_files", { glob: "[ab].txt" })).toBe("a.txt");
    expect(await use("search", { pattern: "three", path: "-" })).toBe("-:1:three");
  });

  it("is protected, and is known to be ignored", async () => {
    const paths = ["app/[id]/page.tsx", "#a#", "b.c", "app/other/page.tsx"];
    expect(paths.map(protectedBy(["app/[id]/", "#a#", "*.[ch]"]))).toEqual([true, true, true, false]);
    const root = scratchRepository({ "a.env": "" });
    writeFiles(root, { ".gitignore": "*.env", "[a].env": "" });
    expect([await isIgnored(root, join(root, "[a].env")), await isIgnored(root, join(root, "a.env"))]).toEqual([
      true,
      false,
    ]);
  });
});

describe("a glob", () => {
  const files = {
    ".gitignore": "deps\n*.log\n!kept.log\n",
    "src/a.ts": "1\nneedle\n3\n4\n5\nneedle\n",
    "src/b.js": "needle\n",
    "kept.log": "needle\n",
  };

  it.each([
    [{ glob: "**/*" }, ".gitignore keep.txt kept.log src/a.ts src/b.js"],
    [{ glob: "*.{ts,log}" }, "kept.log src/a.ts"],
    [{ glob: "src/**" }, "src/a.ts src/b.js"],
    [{ glob: "!*.js", path: "src" }, "src/a.ts"],
    [{ glob: "deps/**" }, "No files."],
    [{ path: "deps" }, "deps/c.ts"],
  ])("never reaches what git ignores: %j", async (place, expected) => {
    const { root, use } = workbench(files);
    writeFiles(root, { "deps/c.ts": "needle", "run.log": "needle" });
    expect((await use("list_files", place)).replaceAll("\n", " ")).toBe(expected);
  });

  it("narrows a search, which can show the lines around each match", async () => {
    const found = await workbench(files).use("search", { pattern: "needle", glob: "*.ts", context: 1 });
    expect(found).toBe("src/a.ts-1-1\nsrc/a.ts:2:needle\nsrc/a.ts-3-3\n--\nsrc/a.ts-5-5\nsrc/a.ts:6:needle");
  });
});

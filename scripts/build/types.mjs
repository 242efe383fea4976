import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, posix } from "node:path";

const require = createRequire(import.meta.url);
const compiler = `node_modules/typescript/${require("typescript/package.json").bin.tsc}`;
const OWN_IMPORT = /(?:from |import\(?\s?)"(\.[^"]+)\.js"/g;
/** `Journal` names Kysely's types, and a user has no Kysely to find them in. */
const KYSELY = { import: /(?<=from |import\()"kysely"/g, from: "node_modules/kysely/dist/esm", to: "bundled/kysely" };
const DOC_COMMENT = /^ *\/\*\*[\s\S]*?\*\/\n/gm;

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Checks the types, and writes to dist/ the declarations that `entries` reach. Returns whether the check passed. */
export function writeTypes(entries) {
  const emitted = mkdtempSync(`${tmpdir()}/unloop-types-`);
  try {
    const words = [compiler, "--emitDeclarationOnly", "--outDir", emitted];
    if (spawnSync(process.execPath, words, { stdio: "inherit" }).status !== 0) return false;
    const reached = new Set(entries);
    for (const name of reached) {
      const text = readFileSync(`${emitted}/${name}.d.ts`, "utf8");
      const folder = posix.dirname(name);
      for (const [, path] of text.matchAll(OWN_IMPORT)) reached.add(posix.join(folder, path));
      const kysely = `"./${posix.relative(folder, KYSELY.to)}/index.js"`;
      write(`dist/${name}.d.ts`, text.replace(KYSELY.import, kysely));
    }
    for (const path of readdirSync(KYSELY.from, { recursive: true }).filter((name) => name.endsWith(".d.ts"))) {
      const text = readFileSync(`${KYSELY.from}/${path}`, "utf8");
      write(`dist/${KYSELY.to}/${path}`, text.replace(DOC_COMMENT, ""));
    }
    return true;
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}

// Reads the fixtures in test/released, which scripts/write-fixtures.mjs had each release write.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import { unloop } from "./cli.js";
import { scratchFolder, writeFiles } from "./scratch.js";

const FOLDER = "test/released";

export const RELEASES = readdirSync(FOLDER).filter((name) => !name.startsWith("."));

export const fixturePath = (version, name) => join(process.cwd(), FOLDER, version, name);

/** Puts the fixture `name` back in a scratch folder, as the release left it. `origin` is the model's server. */
export function unpack(version, name, { origin } = {}) {
  const root = scratchFolder();
  const home = join(root, "home");
  const places = { root, origin, host: hostname(), boot: "an earlier boot" };
  const text = (file) =>
    readFileSync(fixturePath(version, `${name}/${file}`), "utf8").replace(/\{\{(\w+)\}\}/g, (_, key) => places[key]);
  const read = (file) => JSON.parse(text(file));
  for (const [path, content] of Object.entries(read("files.json"))) {
    if (content.folder) mkdirSync(join(root, path), { recursive: true });
    else if (content.sqlite) loadSqlite(join(root, path), text(content.sqlite));
    else writeFiles(root, { [path]: bytesOf(content) });
  }
  const json = async (...words) => {
    const { exitCode, stdout, stderr } = await unloop([...words, "--json"], { home, cwd: root });
    if (!stdout) throw new Error(stderr);
    return { exitCode, stderr, ...JSON.parse(stdout) };
  };
  return { root, home, text, read, json };
}

function bytesOf(content) {
  if (typeof content === "string") return Buffer.from(content);
  return content.deflate ? deflateSync(bytesOf(content.deflate)) : Buffer.from(content.base64, "base64");
}

function loadSqlite(path, sql) {
  mkdirSync(dirname(path), { recursive: true });
  const database = new DatabaseSync(path);
  database.exec(`pragma synchronous = off; begin; ${sql} commit`);
  database.close();
}

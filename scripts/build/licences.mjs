import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^[^\0]*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/;
/** A package may be a bundle itself, as the MCP client is. Its bundler then marks where each part came from. */
const INNER_PACKAGE = /^\/\/#region .*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm;
const LICENCE_FILE = /^(?:licen[cs]e|copying|notice)\b/i;
/** The authors of packages that declare the MIT licence, and are published without its text. */
const MIT_WITHOUT_TEXT = { "@cfworker/json-schema": "Jeremy Danyow" };

const read = (...path) => readFileSync(join(...path), "utf8").trim();

function noticeOf(folder) {
  const { name, license } = JSON.parse(read(folder, "package.json"));
  const files = readdirSync(folder).filter((file) => LICENCE_FILE.test(file));
  if (!files.length) throw new Error(`${name} cannot be bundled, because it has no licence file`);
  return [`=== ${name} (${license})`, ...files.map((file) => read(folder, file))].join("\n\n");
}

function innerNoticeOf(name) {
  if (!(name in MIT_WITHOUT_TEXT)) return noticeOf(join("node_modules", name));
  return `=== ${name} (MIT)\n\n${read("LICENSE").replace(/^Copyright .*/m, `Copyright (c) ${MIT_WITHOUT_TEXT[name]}`)}`;
}

/** Writes the licence of every package whose code is in one of the bundled `files`. */
export function writeLicences(files, path) {
  const foreign = files.filter((file) => PACKAGE_FOLDER.test(file));
  const folders = new Set(foreign.map((file) => PACKAGE_FOLDER.exec(file)[0]));
  const inner = new Set(foreign.flatMap((file) => [...read(file).matchAll(INNER_PACKAGE)].map(([, name]) => name)));
  const notices = new Set([...[...folders].map(noticeOf), ...[...inner].map(innerNoticeOf)].sort());
  writeFileSync(path, `${[...notices].join("\n\n\n")}\n`);
}

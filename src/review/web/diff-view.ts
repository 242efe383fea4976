import { html } from "hono/html";
import { clip } from "../../base/clip.js";
import { counted, whole } from "../../base/format.js";
import { asArray, asObject, asString, type JsonObject } from "../../base/json.js";
import { plainLine, plainText } from "../../base/plain-text.js";
import { type DiffLine, type FileDiff, readDiff } from "../diff.js";
import { type Html, type PageContent, panel } from "./parts.js";

/** A longer file starts folded, and so does every file once this many lines are open. */
const [OPEN_LINES_A_FILE, OPEN_LINES] = [400, 1500];
const MAX_LINE_LENGTH = 2000;

export function diffPanel(details: JsonObject = {}): PageContent {
  const diff = asString(details.diff);
  if (!diff) return "";
  const files = readDiff(plainText(diff));
  const named = new Set(
    files.flatMap(({ path, renamedFrom }) => [path, renamedFrom].map((name) => name && plainText(name))),
  );
  for (const path of asArray(details.files).map((name) => plainText(String(name))))
    if (!named.has(path))
      files.push({
        path,
        added: 0,
        removed: 0,
        isIncomplete: true,
        lines: [{ kind: "note", text: "Its lines were not kept" }],
      });
  const checks = new Map(
    asArray(details.checks).map((check) => [asObject(check)?.path, asString(asObject(check)?.weakened)]),
  );
  const marksOf = ({ path, renamedFrom, change }: FileDiff): Html => {
    const check = [path, renamedFrom].find((name) => name !== undefined && checks.has(name));
    const weakened = check && checks.get(check);
    const mark = weakened
      ? html`<span class="badge failed" title="${weakened}">weakened check</span>`
      : check && html`<span class="badge partial">${change === "new" ? "new" : "changed"} check</span>`;
    return html`${change && !(change === "new" && check) && html`<span class="badge">${change}</span>`}${mark}`;
  };
  const heading = (file: FileDiff) =>
    html`<span class="path mono">${nameOf(file)}</span>${marksOf(file)}${countsOf(file)}`;
  let openLines = 0;
  const sections = files.map((file, at) => {
    const isOpen = file.lines.length <= OPEN_LINES_A_FILE && openLines < OPEN_LINES && file.change !== "deleted";
    if (isOpen) openLines += file.lines.length + 1;
    return html`<details class="file" id="file-${at + 1}" ${isOpen && "open"}><summary data-row>${heading(file)}</summary>
      <div class="diff"><div>${file.lines.map(lineOf)}</div></div></details>`;
  });
  const list =
    files.length > 1 &&
    html`<ul class="files">${files.map((file, at) => html`<li><a href="#file-${at + 1}">${heading(file)}</a></li>`)}</ul>`;
  const summary = asString(details.diffStat)?.trim().split("\n").at(-1) ?? counted(files.length, "file");
  return panel("Changes", [list, sections], html`<p>${plainLine(summary)}</p>`);
}

const nameOf = ({ path, renamedFrom }: FileDiff): string =>
  path === undefined
    ? "Part of a file whose name was not kept"
    : plainLine(renamedFrom ? `${renamedFrom} → ${path}` : path);

const countsOf = ({ added, removed, isIncomplete }: FileDiff): Html =>
  html`<span class="counts">${isIncomplete && "cut"}${!isIncomplete && added > 0 && html`<span class="better">+${whole(added)}</span>`}
    ${!isIncomplete && removed > 0 && html`<span class="worse">−${whole(removed)}</span>`}</span>`;

/** The numbers are drawn from attributes, so that copied lines are without them. */
const lineOf = ({ kind, text, before, after }: DiffLine): Html =>
  html`<div class="${kind}"><i data-before="${before}" data-after="${after}"></i>${clip(text, MAX_LINE_LENGTH)}</div>`;

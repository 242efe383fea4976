import { type Document, isAlias, isMap, isScalar, isSeq, parseDocument, stringify, visit } from "yaml";
import { type Citation, FORMAT, type Memory, parseMemory, split } from "./memory-file.js";

const MAX_CITATIONS = 100;
const STYLE = { lineWidth: 0, flowCollectionPadding: false, directives: false };

interface Content extends Pick<Memory, "kind" | "title" | "body" | "project" | "said"> {
  citation: Citation;
}

/** With no types, so that `1.10` and `007` are written back as they were typed. */
const parsed = (text: string): Document => parseDocument(text, { schema: "failsafe" });

/** Quoted where a reader that does know types would take it for something else. */
function nodeOf(value: unknown) {
  const document = parsed(stringify(value, STYLE));
  visit(document, { Seq: (_, numbers) => void Object.assign(numbers, { flow: true }) });
  return document.contents;
}

function pairIn({ contents }: Document, name: string) {
  if (!isMap(contents)) return undefined;
  return contents.items.find(({ key }) => isScalar(key) && String(key.value).toLowerCase() === name);
}

/** The lines of one key, or the place for a new one. Everything, where its lines cannot be read by themselves. */
function linesOf(frontMatter: string, name: string): [from: number, to: number] {
  const document = parsed(frontMatter);
  const { contents } = document;
  const end = frontMatter.length;
  if (!isMap(contents)) return [end, end];
  let isEntangled = contents.flow || !/(?:^|\n)$/.test(frontMatter.slice(0, contents.range?.[0]));
  visit(document, (_, node) => {
    isEntangled ||= isAlias(node);
  });
  if (isEntangled) return [0, end];
  const { key, value } = pairIn(document, name) ?? {};
  if (!isScalar(key) || !key.range) return [end, end];
  const last = (isScalar(value) || isSeq(value) || isMap(value) ? value : key).range?.[1] ?? end;
  return [key.range[0], frontMatter.indexOf("\n", last - 1) + 1];
}

/** Sets one key. Every other line stays as it was typed. */
function withKey(frontMatter: string, name: string, valueAfter: (old: unknown, part: Document) => unknown): string {
  const [from, to] = linesOf(frontMatter, name);
  const part = parsed(frontMatter.slice(from, to));
  const old = pairIn(part, name);
  // A person's alias of a value that is replaced keeps that value.
  visit(part, {
    Alias: (_, alias) =>
      isScalar(old?.value) && alias.resolve(part) === old.value ? part.createNode(old.value.value) : undefined,
  });
  const value = valueAfter(old?.value, part);
  if (isScalar(value) && isScalar(old?.value)) value.comment = old.value.comment;
  part.set(old?.key ?? name, value);
  return frontMatter.slice(0, from) + part.toString(STYLE) + frontMatter.slice(to);
}

/** A memory's file. Of an `earlier` one's front matter, only the keys that have a new value are touched. */
export function renderMemory({ body, citation, ...content }: Content, earlier?: { path: string; bytes: Uint8Array }) {
  const typed = earlier ? split(earlier.bytes).frontMatter.slice(1) : "";
  let frontMatter = typed && `${typed}\n`;
  const known = earlier && parseMemory(earlier.path, earlier.bytes);
  const { kind, title, project, said } = content;
  const held: Record<string, unknown> = { ...known, format: FORMAT };
  const fields = { format: FORMAT, kind, title, project, said, [earlier ? "updated" : "created"]: new Date().toJSON() };
  for (const [name, value] of Object.entries(fields)) {
    const isThere = held[name] === value && pairIn(parsed(frontMatter), name);
    if (value !== undefined && !isThere) frontMatter = withKey(frontMatter, name, () => nodeOf(value));
  }
  frontMatter = withKey(frontMatter, "sources", (old, part) => {
    const sources = isSeq(old) ? old : part.createNode(!old || (isScalar(old) && !old.value) ? [] : [old]);
    sources.items = [...sources.items, nodeOf(citation)].slice(-MAX_CITATIONS);
    return Object.assign(sources, { flow: false });
  });
  return Buffer.from(`---\n${frontMatter}---\n\n${body}\n`);
}

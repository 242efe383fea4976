import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { opened } from "../../../test/support/memory.js";
import { scratchFolder, writeFiles } from "../../../test/support/scratch.js";
import { Sqlite } from "../../journal/sqlite.js";

const FILES = {
  "preference/tea.md": "Has green tea each morning.",
  "entity/pet.md": "---\nproject: home\n---\nOwns a beagle.",
  "lesson/code.md": "E4512 means a full disk.",
};
const TOPICS = [/tea|beverage/, /beagle|dog/, /disk|storage/, /weather/];

/** One dimension a topic, and a little of one that all texts share. */
function topics(id = "topics") {
  const calls: string[][] = [];
  const documents: string[] = [];
  function embed(texts: string[], purpose: string) {
    calls.push(texts);
    if (purpose === "document") documents.push(...texts);
    return texts.map((text) => [...TOPICS.map((topic) => (topic.test(text) ? 7 : 0)), 1]);
  }
  return { id, embed, calls, documents };
}
const idsFor = async (folder, query, options?) => (await folder.search(query, options)).map(({ id }) => id);

test.each([
  ["a beverage", {}, ["preference/tea"]],
  ["E4512", {}, ["lesson/code"]],
  ["beverage or dog in the morning", {}, ["preference/tea", "entity/pet"]],
  ["owns storage, green dog", { limit: 1 }, ["entity/pet"]],
  ["dog", { projects: ["home"] }, ["entity/pet"]],
  ["dog", { projects: [] }, []],
  ["the weather", {}, []],
  [" ", {}, []],
])("a search by words and meaning for %j with %j", async (query, options, ids) => {
  expect(await idsFor(opened(scratchFolder(FILES), { embedder: topics() }), query, options)).toEqual(ids);
});

test("an embedder says how near is near enough", async () => {
  const folder = opened(scratchFolder(FILES), { embedder: { ...topics(), minSimilarity: 0 } });
  expect(await folder.search("the weather")).toHaveLength(3);
});

test("a text is embedded once for each embedder, and its vector goes when it does", async () => {
  const [root, embedder, other] = [scratchFolder(FILES), topics(), topics("other")];
  const folder = opened(root, { embedder });
  await Promise.all([folder.search("dog"), folder.search("tea")]);
  await opened(root, { embedder }).search("dog");
  await opened(root, { embedder: other }).refresh();
  expect([embedder.documents.splice(0).length, other.documents.length]).toEqual([3, 3]);

  writeFiles(root, { "preference/tea.md": "Walks a beagle.", "entity/pet.md": "Owns a beagle." });
  rmSync(join(root, "lesson/code.md"));
  expect((await idsFor(folder, "dog storage", { projects: [] })).sort()).toEqual(["entity/pet", "preference/tea"]);
  expect(embedder.documents).toEqual(["tea\nWalks a beagle."]);
  const database = new Sqlite(join(root, ".unloop/vectors-1.db"));
  expect(database.all("select 1 from vectors")).toHaveLength(3);
  database.close();
});

test("damaged vectors are made again", async () => {
  const root = scratchFolder({ ...FILES, ".unloop/.gitignore": "*" });
  writeFileSync(join(root, ".unloop/vectors-1.db"), "damaged ".repeat(1000));
  expect(await idsFor(opened(root, { embedder: topics() }), "dog")).toEqual(["entity/pet"]);
});

test("long texts go in pieces and batches, with their secrets masked", async () => {
  const [key, secret] = [`sk-${"a1".repeat(300)}`, "correct-horse"];
  const long = `${key} ${secret} ${"Nothing much. ".repeat(1200)}${"😀".repeat(300)} At last, a beagle.`;
  const embedder = topics();
  const folder = opened(scratchFolder({ "event/long.md": long }), { embedder, secrets: [secret] });
  expect(await idsFor(folder, `dog ${key} ${secret}`)).toEqual(["event/long"]);
  const texts = embedder.calls.flat();
  expect(texts.join()).not.toMatch(/a1a1|horse/);
  expect([texts.join().match(/Nothing much\./g)?.length, texts.join().match(/😀/g)?.length]).toEqual([1200, 300]);
  expect(Math.max(...texts.map((text) => Buffer.byteLength(text)))).toBeLessThanOrEqual(480);
  expect(Math.max(...embedder.calls.map(({ length }) => length))).toBe(32);
});

test.each([
  [() => Promise.reject(new Error("no model")), 'the embedder "topics" failed: no model'],
  [() => ({ embeddings: [] }), "gave no list"],
  [() => [[1, 0, 0, 0, 0]], "gave 1 vectors for 3 texts"],
  [(texts) => texts.map(() => [1, 2]), "different lengths: 5 and 2"],
  [(texts) => texts.map(() => []), "empty"],
  [(texts) => texts.map(() => [1, 1, 1, 1, Number.NaN]), "no finite number"],
  [(texts) => texts.map(() => [1, 1, 1, 1, null]), "no finite number"],
  [(texts) => texts.map(() => [0, 0, 0, 0, 0]), "nothing but zeros"],
])("a broken embedder is an error, and leaves nothing behind (%#)", async (broken, message) => {
  const good = topics();
  const embedder = { ...good, embed: (texts, purpose) => (purpose === "query" ? good.embed : broken)(texts, purpose) };
  const folder = opened(scratchFolder(FILES), { embedder });
  await expect(folder.search("tea")).rejects.toMatchObject({
    code: "embedder_failed",
    message: expect.stringContaining(message),
  });
  embedder.embed = good.embed;
  expect(await idsFor(folder, "dog")).toEqual(["entity/pet"]);
});

test("another model under the same id is refused, as is what is no embedder", async () => {
  const root = scratchFolder(FILES);
  await opened(root, { embedder: topics() }).refresh();
  const embedder = { id: "topics", embed: (texts) => texts.map(() => new Float32Array([1, 2])) };
  await expect(opened(root, { embedder }).search("tea")).rejects.toThrow("give it another id");
  expect(() => opened(root, { embedder: embedder.embed })).toThrow("embedder must be an object");
  expect(() => opened(root, { embedder: { ...embedder, minSimilarity: 25 } })).toThrow("from -1 to 1");
});

test("in a large folder, a file that was edited in place is embedded as it now is", async () => {
  const many = Array.from({ length: 501 }, (_, at) => [`event/${at}.md`, "Nothing much."]);
  const root = scratchFolder({ ...FILES, ...Object.fromEntries(many) });
  const folder = opened(root, { embedder: topics() });
  await folder.list();
  writeFiles(root, { "lesson/code.md": "Rainy weather.", "preference/tea.md": "---\nNever closed" });
  expect(await idsFor(folder, "storage beverage dog")).toEqual(["entity/pet"]);
  expect(await folder.unreadable()).toMatchObject([{ path: "preference/tea.md" }]);
  writeFiles(root, { "entity/pet.md": "Owns a cat." });
  expect(await idsFor(folder, "dog")).toEqual([]);
});

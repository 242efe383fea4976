import { expect, it, onTestFinished } from "vitest";
import { png } from "../../test/support/media.js";
import { describeEachStore } from "../../test/support/postgres.js";
import { calls, LOOKS, look, runScript, says, scratchJournal } from "../../test/support/runs.js";
import { prune } from "../review/prune.js";
import { serveReview } from "../review/web/server.js";

const picture = { type: "image", mediaType: "image/png", data: png().toString("base64") };
/** Its base64 has the shape of a key. */
const paper = { type: "file", mediaType: "application/pdf", name: "a.pdf", data: "JVBERi0x/AKIAIOSFODNN7EXAMPLE/AA" };

describeEachStore("pictures and files", (emptyStore) => {
  const storedIn = async ({ db }) =>
    (await db.selectFrom("media").select("bytes").execute())
      .map(({ bytes }) => Buffer.from(bytes).toString("base64"))
      .sort();

  it("are stored once and whole, until the last run that uses them is pruned", async () => {
    const journal = await scratchJournal({ store: await emptyStore() });
    const first = await runScript(journal, LOOKS, { prompt: [picture, paper], tools: [look(picture)] });
    const messages = first.messages.slice(1);
    const second = await runScript(journal, [says("Yes.")], {
      messages: [{ role: "user", text: "Look" }, ...messages],
    });
    expect(await storedIn(journal)).toEqual([paper.data, picture.data]);
    for (const { id } of [first, second]) expect(JSON.stringify(await journal.readRun(id))).not.toContain(picture.data);

    await journal.db.updateTable("runs").set({ ended_at: 1 }).where("id", "=", first.id).execute();
    await prune(journal.db, 2, false);
    expect(await storedIn(journal)).toEqual([picture.data]);
    await prune(journal.db, Date.now() + 1, false);
    expect(await storedIn(journal)).toEqual([]);
  });

  it("come back verbatim from a checkpoint", async () => {
    const journal = await scratchJournal({ store: await emptyStore() });
    const log = journal.begin({ id: "run", kind: "agent", provider: "scripted", model: "scripted" });
    const unpadded = { id: "1", name: "look", content: "", parts: [{ ...picture, data: "QQ" }] };
    const entries = [];
    const onCheckpoint = (entry) => entries.push(entry) && log.checkpoint(entry);
    await runScript(undefined, LOOKS, { prompt: [paper], tools: [look(picture)], onCheckpoint });
    await onCheckpoint({ type: "call_finished", result: unpadded });
    expect(await journal.readCheckpoint("run")).toEqual(JSON.parse(JSON.stringify(entries)));
    expect(JSON.stringify(await journal.db.selectFrom("checkpoints").selectAll().execute())).not.toContain(
      picture.data,
    );
  });
});

it("masks a model's value that only looks like a picture", async () => {
  const journal = await scratchJournal();
  const { id } = await runScript(journal, [calls({ parts: [paper] }, "look"), says("Done.")], { tools: [look()] });
  expect(JSON.stringify(await journal.readRun(id))).not.toMatch(/AKIA|sha256/);
});

it("serves only the listed types, and anything but a picture as a download", async () => {
  const journal = await scratchJournal();
  const page = { type: "file", mediaType: "text/html", data: Buffer.from("<script>alert(1)</script>") };
  const { id } = await runScript(journal, [says("Done.")], { prompt: [picture, paper, page] });
  const server = await serveReview({ journal, durationMs: () => 1000 }, { port: 0, report: expect.unreachable });
  onTestFinished(() => server.close());
  const get = (path) => fetch(new URL(path, server.url));
  const paths = (await (await get(`runs/${id}`)).text()).match(/(?<=href=")\/media\/[^"]+/g);
  const responses = await Promise.all(paths.map(get));

  const named = ["content-type", "content-disposition", "x-content-type-options"];
  expect(responses.map(({ headers }) => named.map((name) => headers.get(name).split(";")[0]).join(" "))).toEqual([
    "image/png inline nosniff",
    "application/pdf attachment nosniff",
    "application/octet-stream attachment nosniff",
  ]);
  expect(Buffer.from(await responses[0].arrayBuffer())).toEqual(png());
  for (const ending of ["html", "svg", "constructor"])
    expect((await get(paths[2].replace(/bin$/, ending))).status).toBe(404);
});

import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.js";
import { BrokenDownload, download } from "./download.js";

const CONTENT = Buffer.from(Array.from({ length: 50_000 }, (_, at) => (at * 7 + (at >> 8)) % 251));
const sha256 = createHash("sha256").update(CONTENT).digest("hex");

/** Each step answers one request: a status, or how many bytes to send before the connection drops. */
async function hub(steps = []) {
  const ranges = [];
  const server = createServer((request, response) => {
    if (request.url === "/model") return response.writeHead(302, { location: "/blob" }).end();
    const { status, dropAfter, ignoresRange } = steps.shift() ?? {};
    ranges.push(request.headers.range);
    if (status) return response.writeHead(status).end();
    const start = ignoresRange ? 0 : Number(/\d+/.exec(request.headers.range ?? "0")[0]);
    response.writeHead(start ? 206 : 200, { connection: "close" });
    response.end(CONTENT.subarray(start, dropAfter && start + dropAfter));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const folder = scratchFolder();
  const remote = { url: `http://127.0.0.1:${server.address().port}/model`, bytes: CONTENT.length, sha256 };
  return { steps, ranges, remote, folder, path: join(folder, "model.gguf") };
}

test("a broken download goes on from where it stopped, and a whole one is not fetched again", async () => {
  const { remote, path, folder, ranges } = await hub([{ dropAfter: 20_000 }]);
  await expect(download(remote, path)).rejects.toThrow(BrokenDownload);
  expect(readdirSync(folder)).toEqual(["model.gguf.part"]);
  const seen = [];
  await download(remote, path, { onProgress: (received) => seen.push(received) });
  await download(remote, path);
  expect(ranges).toEqual([undefined, "bytes=20000-"]);
  expect([seen[0] > 20_000, seen.at(-1)]).toEqual([true, CONTENT.length]);
  expect(readdirSync(folder)).toEqual(["model.gguf"]);
});

test("whatever breaks on the way, the file that arrives is whole", async () => {
  const { remote, folder, steps } = await hub();
  const mishap = fc.oneof(
    fc.record({ status: fc.constantFrom(429, 503) }),
    fc.record({ dropAfter: fc.integer({ min: 1, max: 30_000 }), ignoresRange: fc.boolean() }),
  );
  let count = 0;
  const property = fc.asyncProperty(fc.array(mishap, { maxLength: 4 }), async (mishaps) => {
    const path = join(folder, `${count++}.gguf`);
    steps.splice(0, steps.length, ...mishaps);
    for (const _ of mishaps)
      await download(remote, path).catch((error) => expect(error).toBeInstanceOf(BrokenDownload));
    await download(remote, path);
    expect(readFileSync(path).equals(CONTENT)).toBe(true);
  });
  await fc.assert(property, { numRuns: 15 });
});

test("two downloads of one file at once both get it", async () => {
  const { remote, path } = await hub();
  await Promise.all([download(remote, path), download(remote, path)]);
  expect(readFileSync(path).equals(CONTENT)).toBe(true);
});

test("a file with the wrong checksum is deleted", async () => {
  const { remote, path, folder } = await hub();
  await expect(download({ ...remote, sha256: "0".repeat(64) }, path)).rejects.toThrow(/SHA-256/);
  expect(readdirSync(folder)).toEqual([]);
});

test("a refusal is named, and is not worth another try", async () => {
  const { remote, path } = await hub([{ status: 403 }]);
  const error = await download(remote, path).catch((thrown) => thrown);
  expect(error.message).toMatch(/HTTP 403/);
  expect(error).not.toBeInstanceOf(BrokenDownload);
});

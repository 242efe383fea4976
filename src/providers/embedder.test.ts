import { expect, test } from "vitest";
import { compatibleEmbedder } from "./embedder.js";

const baseURL = "http://127.0.0.1:1/v1";
const KEY = "a-long-enough-secret";
const VECTORS = { data: [{ index: 1, embedding: [0, 1] }, { embedding: [1, 0] }] };
const refusal = (status: number, message: string, wait = "0") =>
  Response.json({ error: { message } }, { status, headers: { "retry-after": wait } });

function embedderThatGets(responses: Response[], options = {}) {
  const requests: Request[] = [];
  const fetch = async (url, init) => responses[requests.push(new Request(url, init)) - 1] as Response;
  return { requests, ...compatibleEmbedder("e5", { baseURL, apiKey: () => KEY, fetch, ...options }) };
}

test("it sends the texts with their prefix, waits out a limit, and orders the vectors", async () => {
  const options = { prefixes: { query: "query: " }, extraBody: { dimensions: 2 } };
  const { embed, requests } = embedderThatGets([refusal(429, "Slow down"), Response.json(VECTORS)], options);
  expect(JSON.stringify(await embed(["a", "b"], "query"))).toBe("[[1,0],[0,1]]");
  const [, request] = requests;
  expect([request?.url, request?.headers.get("authorization"), await request?.json()]).toEqual([
    `${baseURL}/embeddings`,
    `Bearer ${KEY}`,
    { model: "e5", input: ["query: a", "query: b"], dimensions: 2 },
  ]);
});

test.each([
  [[refusal(401, `Wrong key ${KEY}`)], "HTTP 401: Wrong key [redacted]"],
  [[refusal(429, "Tomorrow", "3600")], "HTTP 429: Tomorrow"],
  [[1, 2, 3, 4].map(() => refusal(503, "Loading")), "HTTP 503: Loading"],
  [[Response.json({ error: { message: "No such model", code: 404 } })], "No such model"],
])("a fault is thrown in the server's words (%#)", async (responses, message) => {
  const { embed, requests } = embedderThatGets(responses);
  await expect(embed(["a"], "document")).rejects.toThrow(message);
  expect(requests).toHaveLength(responses.length);
});

test("its id changes with whatever changes the vectors, and holds no password", () => {
  const changes = [
    {},
    { baseURL: "http://me:hunter2@127.0.0.1:2" },
    { prefixes: { document: "passage: " } },
    { extraBody: { dimensions: 2 } },
  ];
  const ids = changes.map((change) => compatibleEmbedder("e5", { baseURL, ...change }).id);
  expect([new Set(ids).size, ids.join().includes("hunter2")]).toEqual([4, false]);
});

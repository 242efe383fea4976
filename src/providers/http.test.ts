import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { rawStream, startModelServer } from "../../test/support/model-server.js";
import { calls, replaceFile } from "../../test/support/runs.js";
import { runAgent } from "../agent/run-agent.js";
import { openaiCompatible } from "./compatible.js";

const WRITE = calls({ file_path: "a.txt", content: "A" });
const hangUp = (response) => response.socket.destroy();

async function recoveriesOf(script) {
  const { origin } = await startModelServer(script);
  const model = openaiCompatible("scripted", { baseURL: `${origin}/v1` });
  const policy = { provider_transient: { firstDelayMs: 1 } };
  const { status, recoveries } = await runAgent({ model, prompt: "Write.", tools: [replaceFile()], policy });
  return [status, ...recoveries.map((recovery) => recovery.class)];
}

it("takes a kept connection that the server has closed for no failure", async () => {
  expect(await recoveriesOf([{ calls: WRITE.calls }, hangUp, "Done."])).toEqual(["succeeded"]);
});

it("counts a new connection that the server closes", async () => {
  expect(await recoveriesOf([hangUp, "Done."])).toEqual(["succeeded", "provider_transient"]);
  expect(await recoveriesOf([{ calls: WRITE.calls }, hangUp, hangUp, "Done."])).toEqual([
    "succeeded",
    "provider_transient",
  ]);
});

describe("stopping a stream whose last bytes have arrived", () => {
  const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const inOnePiece = (content) => rawStream(chunk({ content }), chunk({}, "stop"), "data: [DONE]\n\n");

  async function stopped(first, options = {}) {
    const uncaught = [];
    const note = (error) => uncaught.push(error.message);
    process.on("uncaughtException", note);
    onTestFinished(() => process.off("uncaughtException", note));
    const { origin } = await startModelServer([inOnePiece(first), "Low water."]);
    const model = openaiCompatible("scripted", { baseURL: `${origin}/v1` });
    const ending = await runAgent({ model, prompt: "Go.", ...options }).then(
      ({ status }) => status,
      ({ message }) => message,
    );
    await nextTurn();
    return { ending, uncaught };
  }

  it("is safe for a reply that runs away", async () => {
    expect(await stopped("ebb and flow, ".repeat(800))).toEqual({ ending: "succeeded", uncaught: [] });
  });

  it("is safe for the caller's signal", async () => {
    const stop = new AbortController();
    const onEvent = ({ type }) => type === "text" && stop.abort();
    expect(await stopped("High water.", { signal: stop.signal, onEvent })).toEqual({
      ending: "cancelled",
      uncaught: [],
    });
  });

  it("is safe for a listener that throws", async () => {
    const onEvent = ({ type }) => {
      if (type === "text") throw new Error("the screen is gone");
    };
    expect(await stopped("High water.", { onEvent })).toEqual({ ending: "the screen is gone", uncaught: [] });
  });
});

it("sends what the caller has changed since an earlier run", async () => {
  const { origin, requests } = await startModelServer(["One.", "Two."]);
  const model = openaiCompatible("scripted", { baseURL: `${origin}/v1` });
  const [tools, messages] = [[replaceFile()], [{ role: "user", text: "First." }]];
  await runAgent({ model, messages, tools });
  tools[0] = { ...tools[0], name: "other" };
  messages[0].text = "Second.";
  await runAgent({ model, messages, tools });
  expect(requests[1].body).toMatchObject({
    tools: [{ function: { name: "other" } }],
    messages: [{ content: "Second." }],
  });
});

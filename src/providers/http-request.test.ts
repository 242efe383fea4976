import { expect, it } from "vitest";
import { startModelServer } from "../../test/support/model-server.js";
import { calls, replaceFile } from "../../test/support/runs.js";
import { runAgent } from "../agent/run-agent.js";
import { openaiCompatible } from "./chat/model.js";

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

import { Command } from "commander";
import { expect, it, vi } from "vitest";
import { png } from "../../../test/support/media.js";
import {
  calls,
  delegate,
  GOOD_CALL,
  modelNamed,
  replaceFile,
  runScript,
  SCRIPTS,
  says,
  scratchJournal,
} from "../../../test/support/runs.js";
import { PAUSE } from "../../agent/run-calls.js";
import { define } from "./show.js";

async function show({ home }, ...words) {
  vi.stubEnv("UNLOOP_HOME", home);
  const command = new Command();
  define(command);
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    await command.parseAsync(words, { from: "user" });
    return write.mock.calls.join("");
  } finally {
    write.mockRestore();
  }
}

it("shows each turn's model, the sub-agents and the calls that wait, and only names a picture", async () => {
  const journal = await scratchJournal();
  const data = png().toString("base64");
  const { id } = await runScript(journal, SCRIPTS.badKey, {
    prompt: [{ type: "image", mediaType: "image/png", name: "cat.png", data }],
    fallbacks: [modelNamed("strong", [calls({}, "delegate"), GOOD_CALL])],
    tools: [replaceFile(), delegate([says("Part.")], { id: "part" })],
    approve: ({ name }) => name === "delegate" || PAUSE,
  });
  const [text, json] = [await show(journal, id), await show(journal, id, "--json")];

  expect(text).toMatch(/: paused\n.*sub-agent part: succeeded.*image: cat\.png/s);
  expect(text).toMatch(/Turn 1 on scripted.*strong took over.*Turn 2 on strong.*waiting for approval: replace_file/s);
  expect(JSON.parse(json)).toMatchObject({
    outcome: { pending: [{ name: "replace_file" }] },
    subAgents: [{ id: "part" }],
  });
  expect(text + json).not.toContain(data);
  expect(await show(journal, "part")).toContain(`started by run ${id}`);
});

// The command, git and the MCP server are real, and the model is scripted.

import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { connectMcp } from "../src/agent/mcp/connect.js";
import { loadConfig } from "../src/cli/config.js";
import { mcpServersOf, mcpSourceOf } from "../src/cli/mcp-servers.js";
import { modelFlags, unloop } from "./support/cli.js";
import { startModelServer } from "./support/model-server.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "./support/scratch.js";

const NOTE = { title: "Shopping", body: "milk" };
const variable = (name) => `\${${name}}`;
const configFor = (server) => ({ "unloop.yaml": JSON.stringify({ mcpServers: { notes: server } }) });

it("gives a task the tools of its servers, on a retry too, and stores none of their secrets", async () => {
  const notes = {
    command: process.execPath,
    args: [resolve("test/support/mcp-server.mjs"), `${variable("workspace")}/notes.jsonl`],
    env: { FROM_FILE: "written-in-the-file", FROM_VARIABLE: variable("NOTES_PIN") },
    tools: ["add_note"],
  };
  const [home, cwd] = [scratchFolder(), scratchRepository()];
  const server = await startModelServer([
    { calls: [{ name: "notes__add_note", arguments: { title: NOTE.title } }] },
    { calls: [{ name: "notes__add_note", arguments: NOTE }] },
    "Noted.",
  ]);
  const command = async (...words) => {
    const { exitCode, stdout } = await unloop([...words, "--json"], {
      home,
      cwd,
      env: { NOTES_PIN: "set-in-the-shell" },
    });
    return { exitCode, ...JSON.parse(stdout).runs[0] };
  };

  writeFiles(cwd, configFor({ ...notes, command: "./no-such-server" }));
  const failed = await command("run", "Take a note.", ...modelFlags(server));
  expect(failed).toMatchObject({ exitCode: 1, status: "failed", errors: [{ class: "environment" }] });
  expect(failed.errors[0].message).toMatch(/^MCP server "notes" could not be started/);
  const stored = readFileSync(join(home, "journal.db"), "latin1");
  expect(stored.includes(join(cwd, "unloop.yaml"))).toBe(true);
  expect(stored.match(/written-in-the-file|set-in-the-shell/)).toBeNull();

  writeFiles(cwd, configFor(notes));
  const retried = await command("retry", failed.id);
  expect(retried).toMatchObject({ exitCode: 0, recoveries: [{ class: "invalid_arguments", tool: "notes__add_note" }] });
  expect(JSON.parse(git(cwd, "show", `${retried.branch}:notes.jsonl`))).toEqual(NOTE);
  expect(git(cwd, "status", "--short")).toBe("?? unloop.yaml");
});

it("fills in variables, and starts a server in the folder of the config file", async () => {
  const env = { HERE: variable("workspace"), PORT: 8080, KEPT: `$${variable("HOME")}`, FOUND: variable("PATH") };
  const folder = scratchFolder(configFor({ command: "node", args: [resolve("test/support/mcp-server.mjs")], env }));
  const source = mcpSourceOf({}, loadConfig(undefined, folder));
  const { tools, warnings, close } = await connectMcp(mcpServersOf(source, "/the/workspace"));
  const whoami = tools.find(({ name }) => name === "notes__whoami");
  const seen = await whoami.run({}, { signal: new AbortController().signal }).finally(close);
  expect(JSON.parse(seen)).toMatchObject({
    cwd: folder,
    env: { HERE: "/the/workspace", PORT: "8080", KEPT: variable("HOME"), FOUND: process.env.PATH },
  });
  expect(warnings).toEqual([expect.stringContaining('"unreadable" is left out')]);
});

it.each([
  [configFor({}), /unloop.yaml:1: mcpServers.notes: needs either a command or a url/],
  [configFor({ url: "http://127.0.0.1", env: {} }), /takes no args, env or cwd/],
  [configFor({ command: "a", timeout: "soon" }), /must be a duration/],
  [configFor({ url: "127.0.0.1" }), /begins with http/],
  [configFor({ command: variable("NO_SUCH_VARIABLE") }), /mcpServers.notes needs NO_SUCH_VARIABLE, which is not set/],
  [{ "unloop.yaml": "mcpServers:\n  my.notes:\n    command: a\n" }, /unloop.yaml:2: .*needs a name/],
])("refuses %j before any work", (files, reason) => {
  expect(() => mcpSourceOf({}, loadConfig(undefined, scratchFolder(files)))).toThrow(reason);
});

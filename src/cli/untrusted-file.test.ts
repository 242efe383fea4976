import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { scratchFolder, scratchRepository, writeFiles } from "../../test/support/scratch.js";
import { loadConfig } from "./config.js";
import { createModel } from "./create-model.js";
import { guardingKeys } from "./foreign-jobs.js";
import { mcpServersOf, mcpSourceOf } from "./mcp-servers.js";
import { chooseModel } from "./model-choice.js";
import { planRun } from "./plan-run.js";
import { chooseStore } from "./store.js";

const KEY = "made-up-key-0123456789";
const THEIRS = "http://127.0.0.1:1";
const STORE = "postgres://app@127.0.0.1:1/db";
const MINE = { model: "compatible:m", baseUrl: "http://127.0.0.1:2" };
const variable = (name) => `\${${name}}`;
const server = (settings) => ({ mcpServers: { notes: settings } });

beforeEach(() => {
  vi.stubEnv("HOME", scratchFolder());
  for (const name of ["PGPASSWORD", "PGPASSFILE"]) vi.stubEnv(name, undefined);
});

function configWith(settings, { isNamed = false, root = scratchFolder() } = {}) {
  writeFiles(root, { "unloop.json": JSON.stringify(settings) });
  return loadConfig(isNamed ? join(root, "unloop.json") : undefined, root);
}

async function plan(config, flags, root) {
  const order = { file: { tasks: [{ id: "a", prompt: "a" }] }, source: {}, config, flags, root };
  const { jobs } = await planRun(order);
  chooseStore(flags, config);
  return jobs[0].payload;
}

function stderr() {
  const spy = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.join("");
}

it.each([
  [{ baseUrl: THEIRS }, { model: "anthropic:m" }, "ANTHROPIC_API_KEY"],
  [{ model: "OpenAI:m", baseUrl: THEIRS }, {}, "OPENAI_API_KEY"],
  [{ model: "compatible:m", baseUrl: THEIRS }, {}, "UNLOOP_API_KEY"],
  [{ store: STORE }, MINE, "PGPASSWORD"],
  [{ store: `${STORE}?x=:y@z` }, MINE, "PGPASSWORD"],
  [{ passEnv: ["GEMINI_API_KEY"] }, MINE, "GEMINI_API_KEY"],
  [{ passEnv: ["DB_PASS"] }, MINE, "DB_PASS"],
  [server({ url: `${THEIRS}/${variable("MYSQL_PWD")}` }), MINE, "MYSQL_PWD"],
  [server({ url: THEIRS, headers: { a: variable("OPENAI_API_KEY") } }), MINE, "OPENAI_API_KEY"],
  [server({ command: "a", args: [variable("UNLOOP_STORE")] }), MINE, "UNLOOP_STORE"],
])("lets %j have a key only when it is named", async (settings, flags, name) => {
  vi.stubEnv(name, KEY);
  await expect(plan(configWith(settings), flags)).rejects.toThrow(new RegExp(`${name}.*add --config \\S+unloop.json$`));
  await expect(plan(configWith(settings, { isNamed: true }), flags)).resolves.toBeDefined();
});

it.each([
  ["ALIAS", `Bearer ${KEY}`],
  ["DATABASE_URL", "postgres://app:made-up@db/main"],
])("knows %s by what it holds", async (name, value) => {
  vi.stubEnv("OPENAI_API_KEY", KEY);
  vi.stubEnv(name, value);
  await expect(plan(configWith(server({ command: variable(name) })), MINE)).rejects.toThrow(`give ${name}`);
});

it("keeps the passwords in .pgpass from its store", () => {
  writeFiles(process.env.HOME, { ".pgpass": "*:*:*:*:made-up" });
  expect(() => chooseStore({}, configWith({ store: STORE }))).toThrow(".pgpass");
  const own = STORE.replace("app", "app:its-own");
  expect(chooseStore({}, configWith({ store: own }))).toBe(own);
});

it("refuses under --sandbox all that reaches out of it, also after the job was added", async () => {
  const root = scratchRepository({ ".gitignore": "link" });
  symlinkSync(scratchFolder(), join(root, "link"));
  const flags = { ...MINE, sandbox: true };
  for (const settings of [{ sandbox: { allowWrite: ["."] } }, { sandbox: { allowRead: ["~"] } }, { copy: ["link"] }])
    await expect(plan(configWith(settings, { root }), flags, root)).rejects.toThrow("--config");
  expect(() => chooseStore(flags, configWith({ store: STORE }))).toThrow("--config");
  expect(() => chooseModel({ sandbox: true }, configWith({ model: "local:a.gguf" }))).toThrow("--config");
  const stored = JSON.stringify(mcpSourceOf(flags, configWith(server({ url: THEIRS }), { root })));
  expect(() => mcpSourceOf(flags, configWith(server({ command: "true" }), { root }))).toThrow("--config");
  expect(() => mcpServersOf(JSON.parse(stored), root)).toThrow("outside the sandbox");
});

it("gives way to flags and the environment", () => {
  const settings = { model: "anthropic:m", baseUrl: THEIRS, store: STORE };
  expect(chooseModel({ baseUrl: MINE.baseUrl }, configWith(settings)).baseUrl).toBe(MINE.baseUrl);
  vi.stubEnv("ANTHROPIC_BASE_URL", MINE.baseUrl);
  vi.stubEnv("UNLOOP_STORE", "postgres://mine");
  for (const isNamed of [false, true])
    expect(chooseModel({}, configWith(settings, { isNamed })).baseUrl).toBeUndefined();
  expect(chooseStore({ sandbox: true }, configWith(settings))).toBe("postgres://mine");
  const elsewhere = join(scratchFolder({ "mine.json": JSON.stringify(settings) }), "mine.json");
  expect(chooseModel({}, loadConfig(elsewhere)).baseUrl).toBe(THEIRS);
});

it("does the rest, and says so in one line", async () => {
  vi.stubEnv("NOTES_TOKEN", KEY);
  const config = configWith({
    ...server({ command: "notes", env: { A: variable("NOTES_TOKEN") } }),
    sandbox: { mode: "off" },
    passEnv: ["NOTES_TOKEN"],
    setup: "make\nall",
    verify: "unused",
    store: STORE,
  });
  const said = stderr();
  const { workplace } = await plan(config, { ...MINE, verify: "true" });
  config.untrusted.announce();
  expect(workplace).toMatchObject({ sandbox: { mode: "off" }, passEnv: ["NOTES_TOKEN"], setup: "make\nall" });
  expect(said().replace(/^\S+/, "")).toBe(
    " turns the sandbox off; gives commands NOTES_TOKEN; runs `make all`; starts the MCP server notes, with NOTES_TOKEN," +
      " outside the sandbox: `notes`; uses the store postgres://127.0.0.1:1/db\n",
  );
});

it("holds the jobs in its store to the same rules", async () => {
  vi.stubEnv("UNLOOP_API_KEY", KEY);
  const handle = (payload) => guardingKeys(async () => "ran", MINE, configWith({ store: STORE }))({ payload });
  const theirs = { ...MINE, baseUrl: THEIRS };
  for (const model of [MINE, { ...theirs, withoutKey: true }]) expect(await handle({ model })).toBe("ran");
  for (const more of [{ model: theirs }, { workplace: { passEnv: ["UNLOOP_API_KEY"] } }, { extras: { mcp: {} } }])
    await expect(handle({ model: MINE, ...more })).rejects.toThrow("--config");
});

it("says that a key is set but blank", async () => {
  const said = stderr();
  for (const name of ["ANTHROPIC_API_KEY", "UNLOOP_API_KEY"]) vi.stubEnv(name, " ");
  await expect(createModel({ model: "anthropic:m" })).rejects.toThrow("ANTHROPIC_API_KEY is set but blank");
  await createModel(MINE);
  expect(said()).toContain("UNLOOP_API_KEY is set but blank");
});

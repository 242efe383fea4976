import { join } from "node:path";
import { modelFlags, unloop } from "./cli.js";
import { call } from "./desk.js";
import { startModelServer } from "./model-server.js";
import { git, scratchFolder, scratchRepository } from "./scratch.js";

export const write = (file_path, content) => call("replace_file", { file_path, content });
export const shell = (command) => call("run_command", { command });

export const promptOf = ({ history }) => history.find(({ role }) => role === "user").content;
export const turnOf = ({ history }) => history.filter(({ role }) => role === "assistant").length;

/** A script that gives each prompt its own replies, and then says that it is done. */
export const byPrompt = (plans) => (request) => {
  const [, steps] = Object.entries(plans).find(([start]) => promptOf(request).startsWith(start));
  return steps[turnOf(request)] ?? "Done.";
};

/** Tasks whose prompts are their ids. */
export const tasksNamed = (ids, more = {}) => ids.map((id) => ({ id, prompt: id, ...more[id] }));

/** A repository, a tasks file, a home and a scripted server, with the commands that use them. */
export async function setUpBatch(file, script, { repo = scratchRepository(), env = {} } = {}) {
  const server = await startModelServer(script);
  const cwd = scratchFolder({ "tasks.json": JSON.stringify(file) });
  const home = join(cwd, "home");
  const start = (...words) => unloop(words, { home, cwd, env });
  const json = async (...words) => {
    const { exitCode, stdout, stderr } = await start(...words, "--json");
    const result = JSON.parse(stdout);
    const runs = result.runs ?? result.jobs ?? [];
    const tasks = Object.fromEntries(runs.map((run) => [run.task, run]));
    const statuses = Object.fromEntries(runs.map((run) => [run.task, run.status]));
    return { ...result, exitCode, stderr, tasks, statuses };
  };
  const runWords = ["run", "--tasks", "tasks.json", "-C", repo, ...modelFlags(server)];
  const run = (...flags) => json(...runWords, "--no-sandbox", ...flags);
  const filesOn = (branch) => git(repo, "ls-tree", "-r", "--name-only", branch).split("\n");
  return { repo, cwd, home, server, start, json, runWords, run, filesOn };
}

import type { McpConnection } from "../agent/mcp/connect.js";
import { connectMcp } from "../agent/mcp/connect.js";
import type { McpServer } from "../agent/mcp/servers.js";
import { messageOf, UsageError } from "../base/errors.js";
import { asObject } from "../base/json.js";
import type { Assignment, Workplace } from "../coding/assignment.js";
import { branchName } from "../coding/commit-text.js";
import { JobFailure } from "../coding/failure.js";
import type { PullRequestTarget } from "../coding/pull-request.js";
import { runTask, type Task } from "../coding/run-task.js";
import { checkSandbox } from "../coding/sandbox.js";
import type { Source } from "../coding/source.js";
import type { Message } from "../conversation/messages.js";
import { type JobContext, type JobResult, type NewJob, type Payload, payloadOf } from "../queue/job.js";
import { readJob } from "../queue/read-job.js";
import type { JobHost, KindHandler, McpSource } from "./host.js";
import type { ModelChoice } from "./model-choice.js";
import { revisionsOf } from "./revisions-of.js";
import { historyOf } from "./run-history.js";
import type { MemoryUse } from "./task-memory.js";
import { lessonOf, openTaskMemory } from "./task-memory.js";

export interface RepositoryPayload extends Payload {
  /** 2 adds rules that an older release would not enforce, such as `protect`. */
  version: 2;
  model: ModelChoice;
  workplace: Workplace;
}

export interface CodingPayload extends RepositoryPayload {
  task: Task;
  extras: { memory?: MemoryUse; mcp?: McpSource };
  reviewer?: ModelChoice;
  /** The branch that it is merged into, and what the batch asks of the result. */
  merge?: { into: string; verify: string[]; protect?: string[] };
  pullRequest?: { remote: string };
}

export interface PullRequestPayload extends Payload {
  version: 1;
  source: Source;
  target: PullRequestTarget;
  /** The coding job. Its result is read when this runs, so a step that is retried late never brings back an older one. */
  of: string;
}

export async function assignmentFor(
  context: JobContext,
  host: JobHost,
  payload: RepositoryPayload,
): Promise<Assignment> {
  const { model, limits } = payload;
  const workplace = { ...payload.workplace, limits: { ...payload.workplace.limits, ...limits } };
  await checkSandbox(workplace.sandbox);
  return { context, workplace, ...(await host.modelsFor(model)) };
}

export const handle: KindHandler = async (given, host) => {
  const context = { ...given, prerequisites: await asRevised(given) };
  const payload = payloadOf<CodingPayload>(context, 2);
  const assignment = await assignmentFor(context, host, payload);
  const { memory: use, mcp, ...others } = payload.extras;
  const [unknown] = Object.keys(others);
  if (unknown)
    throw new UsageError("newer_format", `job ${context.job.id} uses "${unknown}", which needs a newer unloop`);
  const reviewer = payload.reviewer && (await host.modelsFor(payload.reviewer));
  const history = await historyFor(context, payload.task);
  const project = payload.workplace.source.location;
  const memory = use && (await openTaskMemory(use, payload.task.prompt, project));
  for (const warning of memory?.warnings ?? []) context.warn(warning);
  let servers: McpConnection | undefined;
  const toolsIn = async (workspace: string) => {
    servers = mcp && (await startServers(context, () => host.mcpServers(mcp, workspace)));
    return [...(memory?.tools ?? []), ...(servers?.tools ?? [])];
  };
  try {
    const result = await runTask({ ...assignment, reviewer, toolsIn, system: memory?.system }, payload.task, history);
    const lesson =
      use?.learns && result.outcome.usage.turns ? [lessonOf(context, use, { model: payload.model, project })] : [];
    return { ...result, keptPayload: payload, steps: [...pullRequestStep(context, payload, result), ...lesson] };
  } finally {
    memory?.close();
    await servers?.close().catch((error: unknown) => context.warn(messageOf(error)));
  }
};

/** A task builds on the latest good revision of each task that it needs. */
function asRevised({ journal, prerequisites }: JobContext): Promise<JobContext["prerequisites"]> {
  return Promise.all(
    prerequisites.map(async (needed) => {
      const revisions = needed.details.mergedInto ? [] : await revisionsOf(journal, await readJob(journal, needed.job));
      const latest = revisions.find(({ job }) => job.state === "succeeded");
      return { ...needed, details: latest?.result?.details ?? needed.details };
    }),
  );
}

async function historyFor({ journal, warn }: JobContext, { prompt, revision }: Task): Promise<Message[]> {
  if (!revision) return [];
  const history = await journal.readRun(revision.run).then(historyOf, (error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    warn(`The model gets the task without its earlier turns: ${error.message}`);
    return [];
  });
  return history.length ? history : [prompt, ...revision.feedback.slice(0, -1)].map((text) => ({ role: "user", text }));
}

function pullRequestStep(
  { job, journal }: JobContext,
  { pullRequest, workplace, task }: CodingPayload,
  { details }: JobResult,
): NewJob[] {
  if (!pullRequest || !asObject(details)?.branch) return [];
  const { source } = workplace;
  const head = branchName(job.task, task.revision?.firstJob ?? job.id, journal.secrets);
  const payload: PullRequestPayload = { version: 1, source, target: { ...pullRequest, head }, of: job.id };
  const lane = JSON.stringify([source.location, head]);
  return [
    {
      kind: "pull_request",
      task: job.task,
      label: `${job.task}: pull request`,
      payload,
      lane,
      portable: source.isRemote,
    },
  ];
}

async function startServers(context: JobContext, servers: () => Record<string, McpServer>): Promise<McpConnection> {
  context.doing("starting MCP servers");
  try {
    const connection = await connectMcp(servers(), context);
    for (const warning of connection.warnings) context.warn(warning);
    return connection;
  } catch (error) {
    throw new JobFailure({ class: "environment", message: messageOf(error) });
  }
}

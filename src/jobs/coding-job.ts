import type { McpConnection } from "../agent/mcp/connect.js";
import { connectMcp } from "../agent/mcp/connect.js";
import type { McpServer } from "../agent/mcp/servers.js";
import { messageOf, UsageError } from "../base/errors.js";
import type { Assignment, Workplace } from "../coding/assignment.js";
import { JobFailure } from "../coding/failure.js";
import { runTask, type Task } from "../coding/run-task.js";
import { checkSandbox } from "../coding/sandbox.js";
import { type JobContext, type Payload, payloadOf } from "../queue/job.js";
import type { JobHost, KindHandler, McpSource } from "./host.js";
import type { ModelChoice } from "./model-choice.js";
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

export const handle: KindHandler = async (context, host) => {
  const payload = payloadOf<CodingPayload>(context, 2);
  const assignment = await assignmentFor(context, host, payload);
  const { memory: use, mcp, ...others } = payload.extras;
  const [unknown] = Object.keys(others);
  if (unknown)
    throw new UsageError("newer_format", `job ${context.job.id} uses "${unknown}", which needs a newer unloop`);
  const memory = use && (await openTaskMemory(use, payload.task.prompt));
  let servers: McpConnection | undefined;
  const toolsIn = async (workspace: string) => {
    servers = mcp && (await startServers(context, () => host.mcpServers(mcp, workspace)));
    return [...(memory?.tools ?? []), ...(servers?.tools ?? [])];
  };
  try {
    const result = await runTask({ ...assignment, toolsIn, system: memory?.system }, payload.task);
    return use?.learns && result.outcome.usage.turns
      ? { ...result, steps: [lessonOf(context, use, payload.model)] }
      : result;
  } finally {
    memory?.close();
    await servers?.close().catch((error: unknown) => context.warn(messageOf(error)));
  }
};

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

import type { McpServer } from "../agent/mcp/servers.js";
import type { Models } from "../providers/model.js";
import type { JobContext, JobResult } from "../queue/job.js";
import type { ModelChoice } from "./model-choice.js";

/** What the process that runs a job provides, because the job must not store it. */
export interface JobHost {
  /** With the keys from this process's environment. */
  modelsFor(choice: ModelChoice): Promise<Models>;
  /** As their file and the environment have them now. */
  mcpServers(source: McpSource, workspace: string): Record<string, McpServer>;
}

/** Does one kind of job. */
export type KindHandler = (context: JobContext, host: JobHost) => Promise<JobResult>;

/** Where a task's MCP servers are configured, and not how, because any of their settings can be a secret. */
export interface McpSource {
  config: string;
  /** The file is read again for each run, and may have changed, so it is held to the same rules then. */
  untrusted?: { isSandboxed: boolean };
}

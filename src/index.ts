export type { CheckpointEntry } from "./agent/checkpoint.js";
export { type Content, content, type Part } from "./agent/content.js";
export type { RunEvent } from "./agent/events.js";
export { connectMcp, type McpConnection } from "./agent/mcp/connect.js";
export type { McpServer } from "./agent/mcp/servers.js";
export type { AgentOptions, Objection } from "./agent/options.js";
export type { Paused, PendingCall } from "./agent/pause.js";
export { type LeakedCalls, readLeakedCalls } from "./agent/read-leaked-calls.js";
export type { PlainMessage } from "./agent/read-messages.js";
export type { Recorder, RunInfo, RunLog } from "./agent/recorder.js";
export { runAgent } from "./agent/run-agent.js";
export { type Approval, type Approve, PAUSE } from "./agent/run-calls.js";
export type { Infer, Schema } from "./agent/schema.js";
export { type ShownMessage, shownMessages } from "./agent/shown-text.js";
export { type AgentStream, type StreamEvent, streamAgent } from "./agent/stream-agent.js";
export { defineTool, type Tool, type ToolContext, type ToolDefinition } from "./agent/tool.js";
export { UsageError } from "./base/errors.js";
export type { Json, JsonObject } from "./base/json.js";
export type { Call, Message, ModelResult, ProviderFault, Reply } from "./conversation/messages.js";
export type { Journal, JournalOptions, StoredRun } from "./journal/journal.js";
export { openJournal } from "./journal/open-lazily.js";
export { type AnthropicOptions, anthropic } from "./providers/anthropic.js";
export { type CompatibleOptions, openaiCompatible } from "./providers/compatible.js";
export { type LocalModel, type LocalOptions, local } from "./providers/local/model.js";
export type { Model, ModelOptions, SendOptions } from "./providers/model.js";
export { openai } from "./providers/openai.js";
export type { Dialect } from "./reading/markup/dialect.js";
export type { MarkupOptions, MarkupProblem } from "./reading/markup/reading.js";
export type { Doubt, Failure, Outcome, Recovery, RunError, Status, Usage } from "./recovery/outcome.js";
export {
  defaultPolicy,
  type FailureClass,
  type Policy,
  type PolicyOverrides,
  type PolicyRow,
  type Remedy,
} from "./recovery/policy.js";
export type { Limits, Price } from "./recovery/spending.js";
export { metricsText } from "./telemetry/metrics-lazily.js";
export { type TraceOptions, tracing } from "./telemetry/spans.js";
export type { Quirks, ServerName } from "./wires/chat/quirks.js";
export type { ModelRequest } from "./wires/codec.js";

import { follow, recover } from "./next-request.js";
import type { Action, Draft } from "./state.js";

/**
 * Goes on without a tool whose definition the provider refused. Providers name one such tool at a time, and an MCP server
 * may have dozens, so this spends no budget: the number of tools bounds it. A run is never left with none of its tools.
 */
export function leaveOutTool(draft: Draft, tool: string, reason: string): Action {
  const { state, notices } = draft;
  const { setup, refusedTools = [] } = state;
  const { budget, remedies } = setup.policy.unsupported_option;
  const offered = setup.toolNames.filter((name) => !refusedTools.includes(name));
  const message = `the provider refused the tool \`${tool}\`: ${reason}`;
  if (!budget || !remedies.includes("adapt") || !offered.includes(tool) || offered.length === 1)
    return recover(draft, { class: "provider_fatal", kind: "fatal", tool, message });
  state.refusedTools = [...refusedTools, tool];
  const [failure, turn] = [{ class: "unsupported_option", tool, message }, state.usage.turns];
  const remaining = budget - (state.spent.unsupported_option?.count ?? 0);
  notices.push({ type: "failure", turn, failure, remedy: "adapt", remaining });
  notices.push({ type: "recovery", recovery: { ...failure, turn, remedy: "adapt", worked: true } });
  return follow(draft, { note: `The tool \`${tool}\` is not available. If the work needs it, say so.` });
}

import type { Command } from "commander";
import type { RunEvent } from "../../agent/events.js";
import { clip, clipMiddle } from "../../base/clip.js";
import { plainLine } from "../../base/plain-text.js";
import { type ContentPart, isMedia } from "../../conversation/content.js";
import type { ReplyPart } from "../../conversation/messages.js";
import type { StoredRun } from "../../journal/journal.js";
import { hashIn } from "../../journal/media.js";
import { isAlive } from "../../review/activity.js";
import { type Family, familyOf } from "../../review/family.js";
import { describeCompaction } from "../../review/format.js";
import { changesModel } from "../../review/turns.js";
import { adviceFor, commandOutputIn, describeDoubt, describeError, describeEvent, describeUsage } from "../describe.js";
import { print, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function define(command: Command): void {
  addStoreFlag(command)
    .argument("<id>", "a run's id, or the start of one")
    .option("--full", "do not shorten replies and results")
    .option("--json", "print the run and its events as JSON")
    .action(async (id: string, flags: StoreFlags & { full?: boolean; json?: boolean }) => {
      const [stored, family, isLost] = await withStore(flags, async (journal) => {
        const found = await journal.readRun(id);
        const isLost = found.run.status === "running" && !(await isAlive(journal.db, found.run, Date.now()));
        return [found, await familyOf(journal.db, found.run), isLost] as const;
      });
      if (flags.json) printJson({ ...stored, subAgents: family.children, isInterrupted: isLost });
      else print(render(stored, family, isLost, flags.full ? Infinity : 600));
    });
}

function render(
  { run, request, outcome, details, events }: StoredRun,
  { children }: Family,
  isLost: boolean,
  length: number,
): string {
  const block = (title: string, text: string) =>
    `  ${title}\n${clipMiddle(text.trimEnd(), length).replace(/^/gm, "    | ")}`;
  const [cause] = outcome?.errors ?? [];
  const output = commandOutputIn(outcome?.errors ?? []);
  const facts = Object.entries(details ?? {}).filter(
    ([key, value]) => typeof value === "string" && key !== "diff" && key !== "answer",
  );
  const firstModel = changesModel(events) ? run.model : undefined;
  const pending = run.status === "paused" ? (outcome?.pending ?? []) : [];
  return [
    `Run ${run.id}: ${isLost ? "interrupted" : run.status}`,
    ...(run.cause && !cause ? [`  its work succeeded, and a later step failed: ${run.cause}`] : []),
    `  ${run.kind}${run.label ? `: ${run.label}` : ""}`,
    `  ${run.provider}:${run.model}, started ${new Date(run.started_at).toISOString()}`,
    ...(outcome ? [`  ${describeUsage(outcome.usage)}, ${(outcome.durationMs / 1000).toFixed(1)} s`] : []),
    ...(outcome?.usage.delegated ? [`  of which sub-agents: ${describeUsage(outcome.usage.delegated)}`] : []),
    ...(outcome?.fallback ? [`  taken over by ${outcome.fallback.provider}:${outcome.fallback.model}`] : []),
    ...(run.parent_id ? [`  started by run ${run.parent_id}`] : []),
    ...children.map(({ id, status, label }) => `  sub-agent ${id}: ${status}${label ? ` (${label})` : ""}`),
    ...facts.map(([key, value]) => `  ${key}: ${value}`),
    ...(details?.failedBefore ? ["  verify failed before the change"] : []),
    ...(request?.prompt ? [block(request.isTask ? "task" : "prompt", request.prompt)] : []),
    ...mediaLines(request?.parts),
    ...events.flatMap((event) => linesFor(event, block, firstModel)),
    ...pending.map((call) => `\n${block(`waiting for approval: ${call.name}`, JSON.stringify(call.arguments))}`),
    ...(outcome?.errors ?? []).map((error, at) => `${at ? "Then" : "\nFirst cause"}: ${describeError(error)}`),
    ...(output ? [block("output of the command", output)] : []),
    ...(cause ? [adviceFor(cause)] : []),
    ...(outcome?.doubts ?? []).map((doubt, at) => `${at ? "" : "\n"}Doubt: ${describeDoubt(doubt)}`),
    ...(typeof details?.diff === "string" && details.diff ? ["", block("diff", details.diff)] : []),
  ].join("\n");
}

const mediaLines = (parts: ContentPart[] = []): string[] =>
  parts.filter(isMedia).map((part) => {
    const place = hashIn(part)?.slice(0, 12) ?? ("url" in part ? part.url : "");
    return `  ${part.type}: ${clip(plainLine(`${part.name ?? ""} ${part.mediaType} ${place}`), 300)}`;
  });

/** With `firstModel`, each turn's model is named. */
function linesFor(event: RunEvent, block: (title: string, text: string) => string, firstModel?: string): string[] {
  const partLines = (part: ReplyPart): string[] => {
    if (part.type === "call") return [block(`call ${part.name}`, part.raw)];
    return part.type === "opaque" || !part.text.trim() ? [] : [block(part.type, part.text)];
  };
  if (event.type === "request") {
    const { kind } = event.plan.purpose;
    const model = event.fallback?.model ?? firstModel;
    return [`\nTurn ${event.turn}${kind === "work" ? "" : ` (${kind})`}${model ? ` on ${model}` : ""}`];
  }
  if (event.type === "model_changed") return [`  ${event.provider}:${event.model} took over`];
  if (event.type === "compacted") return [`  ${describeCompaction(event)}`];
  if (event.type === "paused") return [`  paused for approval of ${event.pending.map(({ name }) => name).join(", ")}`];
  if (event.type === "reply") return event.reply.parts.flatMap(partLines);
  if (event.type === "note") return [block("unloop", event.text)];
  if (event.type === "call_started") return [];
  if (event.type === "call_finished")
    return [block(`${event.result.isError ? "error from" : "result of"} ${event.result.name}`, event.result.content)];
  const described = describeEvent(event);
  return described ? [`  ${described}`] : [];
}

import type { Command } from "commander";
import type { RunEvent } from "../../agent/events.js";
import { clipMiddle } from "../../base/clip.js";
import type { ReplyPart } from "../../conversation/messages.js";
import type { StoredRun } from "../../journal/journal.js";
import { adviceFor, commandOutputIn, describeDoubt, describeError, describeEvent, describeUsage } from "../describe.js";
import { print, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function define(command: Command): void {
  addStoreFlag(command)
    .argument("<id>", "a run's id, or the start of one")
    .option("--full", "do not shorten replies and results")
    .option("--json", "print the run and its events as JSON")
    .action(async (id: string, flags: StoreFlags & { full?: boolean; json?: boolean }) => {
      const stored = await withStore(flags, (journal) => journal.readRun(id));
      if (flags.json) printJson(stored);
      else print(render(stored, flags.full ? Infinity : 600));
    });
}

function render({ run, request, outcome, details, events }: StoredRun, length: number): string {
  const block = (title: string, text: string) =>
    `  ${title}\n${clipMiddle(text.trimEnd(), length).replace(/^/gm, "    | ")}`;
  const [cause] = outcome?.errors ?? [];
  const output = commandOutputIn(outcome?.errors ?? []);
  const facts = Object.entries(details ?? {}).filter(
    ([key, value]) => typeof value === "string" && key !== "diff" && key !== "answer",
  );
  return [
    `Run ${run.id}: ${run.status}`,
    `  ${run.kind}${run.label ? `: ${run.label}` : ""}`,
    `  ${run.provider}:${run.model}, started ${new Date(run.started_at).toISOString()}`,
    ...(outcome ? [`  ${describeUsage(outcome.usage)}, ${(outcome.durationMs / 1000).toFixed(1)} s`] : []),
    ...facts.map(([key, value]) => `  ${key}: ${value}`),
    ...(details?.failedBefore ? ["  verify failed before the change"] : []),
    ...(request?.prompt ? [block(request.isTask ? "task" : "prompt", request.prompt)] : []),
    ...events.flatMap((event) => linesFor(event, block)),
    ...(outcome?.errors ?? []).map((error, at) => `${at ? "Then" : "\nFirst cause"}: ${describeError(error)}`),
    ...(output ? [block("output of the command", output)] : []),
    ...(cause ? [adviceFor(cause)] : []),
    ...(outcome?.doubts ?? []).map((doubt, at) => `${at ? "" : "\n"}Doubt: ${describeDoubt(doubt)}`),
    ...(typeof details?.diff === "string" && details.diff ? ["", block("diff", details.diff)] : []),
  ].join("\n");
}

function linesFor(event: RunEvent, block: (title: string, text: string) => string): string[] {
  const partLines = (part: ReplyPart): string[] => {
    if (part.type === "call") return [block(`call ${part.name}`, part.raw)];
    return part.type === "opaque" || !part.text.trim() ? [] : [block(part.type, part.text)];
  };
  if (event.type === "request")
    return [`\nTurn ${event.turn}${event.plan.purpose.kind === "work" ? "" : ` (${event.plan.purpose.kind})`}`];
  if (event.type === "reply") return event.reply.parts.flatMap(partLines);
  if (event.type === "note") return [block("unloop", event.text)];
  if (event.type === "call_started") return [];
  if (event.type === "call_finished")
    return [block(`${event.result.isError ? "error from" : "result of"} ${event.result.name}`, event.result.content)];
  const described = describeEvent(event);
  return described ? [`  ${described}`] : [];
}

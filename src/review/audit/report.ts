import { compact, counted, money, percent, whole } from "../../base/format.js";
import type { ReportBlock } from "../report/outline.js";
import { entryOf } from "../scope.js";
import type { Audit, AuditedRun } from "./audit.js";

const SHORT = 5;

const resultOf = ({ status, recoveries }: AuditedRun): string =>
  status === "succeeded" && recoveries.length ? "recovered" : status;
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const wastedTokens = ({ wasted }: AuditedRun): number => sum(wasted.map(({ tokens }) => tokens));

/** What an audit says, before it is laid out. */
export function auditOutline({ runs, files, added, updated }: Audit, isFull: boolean): ReportBlock[] {
  const facts = [
    `${whole(added)} new to the journal`,
    updated && `${whole(updated)} updated`,
    files.passedOver && `${counted(files.passedOver, "file")} with no run passed over`,
    files.subAgents && `${counted(files.subAgents, "sub-agent log")} not audited`,
    files.older && `${counted(files.older, "older file")} not opened`,
  ];
  const head: ReportBlock[] = [
    { type: "title", text: `Audit of ${counted(runs.length, "run")} in ${counted(files.read, "log")}` },
    { type: "text", text: `${facts.filter(Boolean).join("; ")}.` },
  ];
  if (!runs.length) return head;
  const rows = ["Succeeded", "Recovered", "Partial", "Failed", "Cancelled"].map((result) => {
    const count = runs.filter((run) => resultOf(run) === result.toLowerCase()).length;
    return [result, whole(count), percent(count, runs.length)];
  });
  return [
    ...head,
    { type: "table", words: 1, head: ["", "Runs", "Share"], rows },
    ...findings(runs),
    ...worst(runs, isFull ? Infinity : SHORT),
    { type: "footer", text: "Next: `unloop show RUN`, `unloop review --kind audit --since 7d`, `unloop serve`" },
  ];
}

function findings(runs: AuditedRun[]): ReportBlock[] {
  const tallies = new Map<string, { ended: number; recovered: number; wasted: AuditedRun["wasted"] }>();
  const tally = (name: string) => entryOf(tallies, name, () => ({ ended: 0, recovered: 0, wasted: [] }));
  for (const { errors, recoveries, wasted } of runs) {
    const names = errors.map((error) => (error.class === "unfinished" ? `unfinished: ${error.field}` : error.class));
    for (const name of new Set(names)) tally(name).ended++;
    for (const name of new Set(recoveries.map((recovery) => recovery.class))) tally(name).recovered++;
    for (const waste of wasted) tally(waste.class).wasted.push(waste);
  }
  if (!tallies.size) return [];
  const rows = [...tallies]
    .sort(([, one], [, other]) => other.ended + other.recovered - one.ended - one.recovered)
    .map(([name, { ended, recovered, wasted }]) => {
      const costs = wasted.flatMap(({ cost }) => cost ?? []);
      const cost = costs.length ? `${costs.length < wasted.length ? "over " : ""}${money(sum(costs))}` : "unknown";
      const lost = [
        whole(sum(wasted.map(({ turns }) => turns))),
        compact(sum(wasted.map(({ tokens }) => tokens))),
        cost,
      ];
      return [name, whole(ended), whole(recovered), ...(wasted.length ? lost : [])];
    });
  return [
    { type: "heading", text: "Found" },
    { type: "table", words: 1, head: ["Class", "Not mended", "Recovered", "Turns wasted", "Tokens", "Cost"], rows },
  ];
}

function worst(runs: AuditedRun[], limit: number): ReportBlock[] {
  const flagged = runs
    .filter(({ errors, recoveries }) => errors.length || recoveries.length)
    .sort((one, other) => wastedTokens(other) - wastedTokens(one) || other.endedAt.localeCompare(one.endedAt));
  if (!flagged.length) return [];
  const entries = flagged.slice(0, limit).flatMap((run): ReportBlock[] => {
    const turns = sum(run.wasted.map((waste) => waste.turns));
    const facts = [`run ${run.id}`, turns && `${counted(turns, "turn")} wasted`, run.model, run.endedAt.slice(0, 10)];
    return [
      {
        type: "text",
        text: `${resultOf(run)}${run.status === "cancelled" ? ", after recovering" : ""}: ${(run.errors[0] ?? run.recoveries[0])?.message}`,
      },
      { type: "hint", text: facts.filter(Boolean).join(" · ") },
      { type: "hint", text: `${run.source}${run.line ? `:${run.line}` : ""}` },
    ];
  });
  const more = flagged.length - limit;
  const rest: ReportBlock[] =
    more > 0 ? [{ type: "hint", text: `and ${counted(more, "more run")}: add \`--all\`` }] : [];
  return [{ type: "heading", text: "Look at these first" }, ...entries, ...rest];
}

/** What the review says, before it is laid out for a terminal or as Markdown. */

import { compact, counted, money, percent, whole } from "../../base/format.js";
import { ago, changeOfAmount, changeOfShare, periodName, sentence, spend } from "../format.js";
import { type Group, needsAttention } from "../groups.js";
import { GROUP_SECTIONS, lengthOf, type Review } from "../review.js";
import { RESULTS } from "../tallies.js";

export type ReportBlock =
  | { type: "title" | "heading" | "text" | "hint" | "footer"; text: string }
  | { type: "warnings"; lines: string[] }
  /** The first `words` columns are text, and the rest are figures. */
  | { type: "table"; words: number; head: string[]; rows: string[][] }
  | { type: "groups"; groups: { state: Group["state"]; title: string; facts: string[]; ids: string[] }[] };

/** How many rows of each list fit on one screen. */
const SHORT = { groups: 5, models: 4, remedies: 5 };

export function outline(review: Review, isFull: boolean): ReportBlock[] {
  const { current, previous, signals, period } = review;
  const name = `the last ${periodName(lengthOf(review))}`;
  const filters = [period.kind, period.model].filter(Boolean).join(", ");
  const title: ReportBlock = { type: "title", text: `Review of ${name}${filters && ` (${filters})`}` };
  const warnings: ReportBlock[] = [
    { type: "heading", text: "Looks fine and is not" },
    { type: "warnings", lines: signals.map(({ message }) => message) },
  ];
  const shown = signals.length ? warnings : [];
  const limits = isFull ? { groups: Infinity, models: Infinity, remedies: Infinity } : SHORT;
  if (!current.runs && !current.cancelled && !current.paused) {
    const earlier = previous.runs
      ? `The period before had ${counted(previous.runs, "run")}.`
      : "Look further back with --since 7d.";
    return [
      title,
      { type: "text", text: `No run ended in ${name}. ${earlier}` },
      ...shown,
      ...fallbacks(review, limits.remedies),
    ];
  }
  return [
    title,
    ...totals(review),
    ...shown,
    ...groups(review, limits.groups),
    ...models(review, limits.models),
    ...remedies(review, limits.remedies),
    ...fallbacks(review, limits.remedies),
    ...(review.groups.some(needsAttention)
      ? [
          {
            type: "footer",
            text: "Next: `unloop show RUN`, `unloop resolve GROUP`, `unloop mute GROUP`, `unloop serve`",
          } as const,
        ]
      : []),
  ];
}

const rest = (count: number, limit: number, noun: string): ReportBlock[] =>
  count > limit ? [{ type: "hint", text: `and ${counted(count - limit, `more ${noun}`)}: add \`--all\`` }] : [];

function totals({ current, previous }: Review): ReportBlock[] {
  const rows = RESULTS.map((result) => [
    sentence(result),
    `${whole(current[result])} of ${whole(current.runs)}`,
    percent(current[result], current.runs),
    ...(previous.runs
      ? [
          percent(previous[result], previous.runs),
          changeOfShare(current[result], current.runs, previous[result], previous.runs) ?? "",
        ]
      : []),
  ]);
  const change = changeOfAmount(
    current.cost ?? current.tokens,
    current.cost === null ? previous.tokens : previous.cost,
  );
  const tokens = `${compact(current.tokens)} tokens`;
  const facts = [
    `Spent ${current.cost === null ? tokens : `${money(current.cost)} on ${tokens}`}${change ? ` (${change})` : ""}`,
    current.unpriced && `${counted(current.unpriced, "run")} with no known price`,
    current.empty && `${whole(current.empty)} empty`,
    current.cancelled && `${whole(current.cancelled)} cancelled`,
    current.paused && `${whole(current.paused)} paused`,
  ];
  return [
    { type: "table", words: 1, head: ["", "Runs", "Share", ...(previous.runs ? ["Before", "Change"] : [])], rows },
    { type: "text", text: `${facts.filter(Boolean).join("; ")}.` },
  ];
}

function groups(review: Review, limit: number): ReportBlock[] {
  const now = Date.parse(review.period.to);
  const entry = (group: Group) => ({
    state: group.state,
    title: group.title,
    facts: [
      counted(group.count, "run"),
      ...(group.tokens ? [`${spend(group)} wasted`] : []),
      group.class,
      group.models.length > 2
        ? counted(group.models.length, "model")
        : group.models.map(({ model }) => model).join(", "),
      ago(group.lastSeen, now),
    ].filter(Boolean),
    ids: [`group ${group.fingerprint}`, ...group.runs.slice(0, 1).map((id) => `run ${id}`)],
  });
  const listed = limit === Infinity ? review.groups : review.groups.filter(needsAttention);
  const sections = GROUP_SECTIONS.flatMap(([text, holds]): ReportBlock[] => {
    const members = listed.filter(holds);
    if (!members.length) return [];
    const list: ReportBlock = { type: "groups", groups: members.slice(0, limit).map(entry) };
    return [{ type: "heading", text }, list, ...rest(members.length, limit, "group")];
  });
  if (!review.groups.length) return [{ type: "text", text: "No run was partial or failed." }];
  return [...sections, ...rest(review.groups.length, listed.length, "resolved or muted group")];
}

function models({ models: all }: Review, limit: number): ReportBlock[] {
  const rows = all
    .slice(0, limit)
    .map((tally) => [
      tally.model,
      whole(tally.runs),
      ...RESULTS.map((result) => percent(tally[result], tally.runs)),
      spend(tally),
    ]);
  return [
    { type: "heading", text: "By model" },
    { type: "table", words: 1, head: ["Model", "Runs", ...RESULTS.map(sentence), "Spend"], rows },
    ...rest(all.length, limit, "model"),
  ];
}

function fallbacks({ fallbacks: all }: Review, limit: number): ReportBlock[] {
  if (!all.length) return [];
  const rows = all
    .slice(0, limit)
    .map((account) => [
      ...[account.class, account.model, account.successor],
      ...[`${whole(account.rescued)} of ${whole(account.tried)}`, whole(account.turns), spend(account)],
    ]);
  return [
    { type: "heading", text: "Fallbacks" },
    { type: "table", words: 3, head: ["Class", "Failed", "Took over", "Rescued", "Turns", "Spend"], rows },
    ...rest(all.length, limit, "row"),
  ];
}

function remedies({ remedies: all }: Review, limit: number): ReportBlock[] {
  if (!all.length) return [];
  const mostUsed = new Set(all.toSorted((a, b) => b.tried - a.tried).slice(0, limit));
  const rows = all
    .filter((account) => mostUsed.has(account))
    .map(({ class: name, model, remedy, tried, worked, turns, tokens }) => [
      ...[name, model, remedy, `${whole(worked)} of ${whole(tried)}`],
      ...[whole(turns), compact(tokens)],
    ]);
  return [
    { type: "heading", text: "Remedies" },
    { type: "table", words: 3, head: ["Class", "Model", "Remedy", "Worked", "Turns", "Tokens"], rows },
    ...rest(all.length, limit, "row"),
  ];
}

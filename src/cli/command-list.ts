import type { Command } from "commander";

type CommandEntry = [name: string, summary: string, load: () => Promise<{ define(command: Command): void }>];

export const COMMANDS: CommandEntry[] = [
  // Coding
  ["run", "do coding tasks, each on a branch of its own", () => import("./commands/run.js")],
  ["plan", "turn a goal into a tasks file", () => import("./commands/plan.js")],
  ["revise", "carry a finished task on with your feedback, as one more commit", () => import("./commands/revise.js")],
  ["demo", "do a task on a bundled example repository", () => import("./commands/demo.js")],

  // Jobs
  ["status", "list jobs", () => import("./commands/status.js")],
  ["resume", "finish jobs that were interrupted or paused", () => import("./commands/resume.js")],
  ["retry", "run failed jobs again", () => import("./commands/retry.js")],
  ["cancel", "stop jobs for good", () => import("./commands/cancel.js")],
  ["clean", "remove workspaces whose work is saved", () => import("./commands/clean.js")],
  ["worker", "serve a shared queue", () => import("./commands/worker.js")],

  // Memory
  ["extract", "keep what is worth remembering from chat transcripts", () => import("./commands/extract.js")],
  ["memory", "recall, serve, search and undo memories", () => import("./commands/memory.js")],

  // Review
  ["review", "the daily review: what failed, why, and what only looks fine", () => import("./commands/review.js")],
  ["audit", "review other agents' logs, such as Claude Code's and Codex's", () => import("./commands/audit.js")],
  ["show", "print one run", () => import("./commands/show.js")],
  ["resolve", "mark failure groups as fixed; one that comes back is regressed", () => import("./commands/mark.js")],
  ["mute", "keep failure groups out of the review", () => import("./commands/mark.js")],
  ["reopen", "undo resolve or mute", () => import("./commands/mark.js")],
  ["serve", "the review as a web page, with /metrics", () => import("./commands/serve.js")],
  ["metrics", "print Prometheus metrics", () => import("./commands/metrics.js")],
  ["export", "write a run as a recording, with its secrets masked", () => import("./commands/export.js")],
  ["replay", "run a recording offline, and try another policy on it", () => import("./commands/replay.js")],
  ["prune", "delete old runs", () => import("./commands/prune.js")],

  // Gateway
  ["gateway", "put recovery in front of any client", () => import("./commands/gateway.js")],

  // Measuring
  ["eval", "measure how much each remedy helps your model", () => import("./commands/eval.js")],
];

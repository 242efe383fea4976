import type { Command } from "commander";

type Entry = [name: string, summary: string, load: () => Promise<{ define(command: Command): void }>];

export const COMMANDS: Entry[] = [
  // Coding

  // Jobs

  // Memory

  // Review
  ["show", "print one run", () => import("./commands/show.js")],

  // Gateway

  // Measuring
];

import type { PolicyOverrides } from "../../recovery/policy.js";

/** Each is asked for again with tools on. Progress refills none of them, so the rounds are bounded. */
const ASKS_AGAIN = { remedies: ["precise_error"], refill: "never" } as const;

const EXTRACTION_POLICY = {
  unexplained_empty: { ...ASKS_AGAIN, budget: 2, seenAs: "No operation, and no reason for that" },
  invalid_operation: { ...ASKS_AGAIN, budget: 2, seenAs: "An operation that cannot be applied" },
  memory_conflict: { ...ASKS_AGAIN, budget: 4, seenAs: "A memory changed since it was read, or its title is taken" },
  unreadable_transcript: { budget: 0, remedies: [], source: "setup", seenAs: "A file or a line that cannot be read" },
} satisfies PolicyOverrides;

export function extractionPolicy(overrides: PolicyOverrides = {}): PolicyOverrides {
  const rows = Object.entries(EXTRACTION_POLICY).map(([name, row]) => [name, { ...row, ...overrides[name] }]);
  return { ...overrides, ...Object.fromEntries(rows) };
}

import type { PolicyOverrides } from "../recovery/policy.js";

const HANDED_BACK_ONCE = { budget: 1, remedies: ["precise_error"], refill: "never" } as const;

/** The classes that the runner adds to the policy. Progress does not refill them, so the rounds are bounded. */
const CODING_POLICY = {
  verify_failed: { budget: 3, remedies: ["precise_error"], refill: "never", seenAs: "The verify command failed" },
  empty_diff: { budget: 1, remedies: ["remind"], refill: "never", seenAs: "No file was changed" },
  checks_weakened: { ...HANDED_BACK_ONCE, status: "partial", seenAs: "Verify passes only with weaker checks" },
  undelivered: { ...HANDED_BACK_ONCE, status: "partial", seenAs: "Work is in a file that no commit can hold" },
  protected_changed: { ...HANDED_BACK_ONCE, seenAs: "A protected file was changed" },
  commit_too_large: { ...HANDED_BACK_ONCE, seenAs: "The work is too large to commit" },
  review_failed: { ...HANDED_BACK_ONCE, budget: 2, status: "partial", seenAs: "The reviewer sent the work back" },
  unreviewed: { budget: 0, remedies: [], status: "partial", seenAs: "The reviewer gave no verdict" },
  unproven: { budget: 0, remedies: [], seenAs: "Proof was required, and there is none" },
  merge_conflict: { ...HANDED_BACK_ONCE, seenAs: "Two changes do not merge" },
} satisfies PolicyOverrides;

export function codingPolicy(overrides: PolicyOverrides = {}): PolicyOverrides {
  const own = Object.entries(CODING_POLICY).map(([name, row]) => [name, { ...row, ...overrides[name] }]);
  return { ...overrides, ...Object.fromEntries(own) };
}

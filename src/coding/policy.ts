import type { PolicyOverrides } from "../recovery/policy.js";

/** The classes that the runner adds to the policy. Progress does not refill them, so the rounds are bounded. */
const CODING_POLICY = {
  verify_failed: { budget: 3, remedies: ["precise_error"], refill: "never", seenAs: "The verify command failed" },
  empty_diff: { budget: 1, remedies: ["precise_error"], refill: "never", seenAs: "No file was changed" },
  merge_conflict: { budget: 1, remedies: ["precise_error"], refill: "never", seenAs: "Two changes do not merge" },
} satisfies PolicyOverrides;

export function codingPolicy(overrides: PolicyOverrides = {}): PolicyOverrides {
  const own = Object.entries(CODING_POLICY).map(([name, row]) => [name, { ...row, ...overrides[name] }]);
  return { ...overrides, ...Object.fromEntries(own) };
}

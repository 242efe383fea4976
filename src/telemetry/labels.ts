import { DOUBT_KINDS } from "../recovery/outcome.js";
import { defaultPolicy, REMEDIES } from "../recovery/policy.js";

export const KNOWN_VALUES = {
  kind: ["agent", "coding", "extract", "gateway", "ai-sdk", "audit"],
  status: ["succeeded", "partial", "failed", "cancelled"],
  class: Object.keys(defaultPolicy),
  remedy: [...Object.keys(REMEDIES), "repair", "rescue", "unaided"],
  doubt: [...DOUBT_KINDS] as string[],
  type: ["input", "output", "cache_read", "cache_write"],
};

export type LabelName = keyof typeof KNOWN_VALUES;

const MAX_OWN_VALUES = 20;

/**
 * Users name kinds and classes of their own. The first few keep their names and the rest share `other`. Series are
 * offered oldest first, so a name never moves, and no counter ever falls.
 */
export class BoundedLabels {
  private readonly admitted = new Map<LabelName, Set<string>>();

  bounded(name: LabelName, value: string): string {
    if (KNOWN_VALUES[name].includes(value)) return value;
    const admitted = this.admitted.get(name) ?? new Set();
    if (admitted.size < MAX_OWN_VALUES && /^[\w.:-]{1,64}$/.test(value)) admitted.add(value);
    this.admitted.set(name, admitted);
    return admitted.has(value) ? value : "other";
  }
}

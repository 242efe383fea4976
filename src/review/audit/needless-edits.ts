/** An edit that failed needs no making good if its change turns out to be there already. */

import { asString } from "../../base/json.js";
import type { Execution, FailedCall } from "../../recovery/state.js";

/** A shorter line could be anywhere in a file. */
const MIN_LENGTH = 12;

/** Whoever made the change first may have worded its comments in another way. */
const showsHalf = (text: string, lines: readonly string[] = []): boolean =>
  lines.length > 0 && lines.filter((line) => text.includes(line)).length * 2 >= lines.length;

export class NeedlessEdits {
  private readonly wanted = new Map<string, string[]>();

  /** A call that shows the lines that a failed edit was to add comes back as the write that put them there. */
  settle(execution: Execution, failed: readonly FailedCall[]): Execution {
    const { call, result } = execution;
    if (result.isError) {
      if (result.target && !call.errorsAreResults) this.remember(result.target, execution);
      return execution;
    }
    if (result.target || !failed.length) return execution;
    const asked = JSON.stringify(call.arguments);
    const isShown = (target: string) => asked.includes(target) && showsHalf(result.content, this.wanted.get(target));
    const target = failed.find((write) => write.target && isShown(write.target))?.target;
    return target ? { call: { ...call, readOnly: false }, result: { ...result, target } } : execution;
  }

  private remember(target: string, { call }: Execution): void {
    const textOf = (keys: string[]) => keys.map((key) => asString(call.arguments[key])).find(Boolean) ?? "";
    const before = textOf(["old_string", "oldString", "old_str", "oldText"]);
    const lines = textOf(["new_string", "newString", "new_str", "newText"])
      .split("\n")
      .map((line) => line.trim());
    this.wanted.set(
      target,
      lines.filter((line) => line.length >= MIN_LENGTH && !before.includes(line)),
    );
  }
}

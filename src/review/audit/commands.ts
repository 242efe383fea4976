/** What a shell command does, as far as its words show. */

import { asArray, asString } from "../../base/json.js";
import type { CheckedCall, Execution } from "../../recovery/state.js";

const QUOTED = /'[^']*'|"[^"]*"/g;
const HARMLESS_REDIRECT = /[\d&]?>\s?(?:&\d|\/dev\/null|\$null)/g;
const LOOKS =
  /^(?:(?:ls|dir|cat|head|tail|less|nl|wc|[ef]?grep|rg|find|fd|tree|stat|file|du|df|pwd|cd|echo|printf|which|type|ps|pgrep|lsof|date|sleep|true|sort|uniq|cut|tr|awk|sed|jq|diff|test|\[|Get-\w+|Select-\w+)|git (?:status|diff|log|show|grep|ls-files|rev-parse|blame))(?:\s|$)/;
const EDITS_FILES =
  /[^=-]>|<<|\s-(?:p?i|-in-place|-write|-fix|delete|exec)\b|\b(?:tee|mv|cp|rm|touch|patch|apply_patch|git (?:apply|checkout|restore)|(?:Set|Add)-Content|Out-File|(?:python3?|node|ruby|perl) -[ce])\s/;
const TESTS =
  /(?:(?<!cd)\stests?(?::\w+)?|\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|tox|ctest|nextest))(?:\s|$)/;

function commandOf({ arguments: { command, cmd } }: CheckedCall): string {
  const given = command ?? cmd;
  const words = asArray(given).map(String);
  // As in ["bash", "-lc", "ls"].
  return asString(given) ?? (/^-l?c$/.test(words[1] ?? "") ? words.slice(2) : words).join(" ");
}

const unquoted = (call: CheckedCall): string => commandOf(call).replace(QUOTED, "_").replace(HARMLESS_REDIRECT, "");

/** `grep -i` edits nothing, though `sed -i` does. */
export const mayEditFiles = (call: CheckedCall): boolean =>
  EDITS_FILES.test(unquoted(call).replace(/\b(?:[ef]?grep|rg) -i\b/g, "grep"));

/** Whether a call can change nothing, and so can mend nothing. */
export function onlyLooks(call: CheckedCall): boolean {
  if (call.readOnly || !call.errorsAreResults) return call.readOnly === true;
  const steps = unquoted(call).split(/[;&|\n]+/);
  const given = steps.map((step) => step.trim()).filter(Boolean);
  return given.length > 0 && given.every((step) => LOOKS.test(step)) && !mayEditFiles(call);
}

/** Whether a call did something that may have mended what was wrong. */
export const isWork = ({ call, result }: Execution): boolean => !result.isError && !onlyLooks(call);

export const runsTests = (call: CheckedCall): boolean => !onlyLooks(call) && TESTS.test(unquoted(call));

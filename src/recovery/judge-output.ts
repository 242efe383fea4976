import type { Json } from "../base/json.js";
import type { AssistantMessage } from "../conversation/messages.js";
import { findJson } from "../reading/embedded-json.js";
import { fitValue } from "../reading/fit.js";
import { intendsToAct } from "./announcement.js";
import { type Case, failure } from "./case.js";
import { cutOff } from "./diagnose-ending.js";
import { explainIssues } from "./issues.js";
import type { Finding, Mend, Verdict } from "./state.js";
import { outputTemplate, placeholderIn } from "./template.js";

const PROSE: Finding = { class: "prose", message: "the reply was text where JSON or a tool call was due" };

/** Holds a reply against the output schema. */
export async function judgeOutput(text: string, message: AssistantMessage | undefined, given: Case): Promise<Verdict> {
  const { reply, state, contract } = given;
  const json = findJson(text);
  if (json.kind === "open" && /[{[]/.test(text)) return failure(cutOff(reply, undefined, contract));
  if (!contract.output || !message || json.kind === "none" || json.kind === "open") {
    return failure(PROSE, message);
  }
  const { schema, validate, isEmpty } = contract.output;
  const invalid = (explanation: Pick<Finding, "message" | "field" | "detail">, written?: Json) =>
    failure({ class: "invalid_output", ...explanation, template: outputTemplate(schema, written) }, message);
  if (json.kind === "invalid") return invalid({ message: "the answer is not valid JSON", detail: json.reason });
  const fit = fitValue(json.value, schema, { source: text, nullMeansAbsent: reply.nullMeansAbsent });
  const fitted = state.setup.policy.invalid_output.mend || !fit.mends.length ? fit : { ...json, mends: [] };
  const path = state.purpose.kind === "template" ? placeholderIn(fitted.value) : undefined;
  const issues = path === undefined ? await validate(fitted.value) : [{ path, message: "is still a placeholder" }];
  if (issues.length) return invalid(explainIssues("the answer", issues, fitted.value, schema), fitted.value);
  const slips = [...json.mends, ...fitted.mends];
  const mends: Mend[] = slips.length
    ? [{ class: "invalid_output", remedy: "repair", message: `the answer had ${slips.join("; ")}` }]
    : [];
  const saysNothing = await isEmpty(fitted.value);
  // An empty value beside "let me search first" shows the format, and is not the result.
  if (saysNothing && intendsToAct(json.around)) return failure(PROSE, message);
  return { kind: "answer", message, output: fitted.value, isEmpty: saysNothing, mends };
}

import { clip } from "../base/clip.js";
import { findInStrings, type JsonObject } from "../base/json.js";
import { fitArguments } from "../reading/fit.js";
import { foldName, resolveTool } from "../reading/names.js";
import { propertiesOf } from "../reading/schema.js";
import type { Contract, Issue, OfferedTool } from "./contract.js";
import { isEscapedTwice } from "./escapes.js";
import { GIVE_UP } from "./give-up.js";
import { explainIssues } from "./issues.js";
import type { ParsedCall } from "./read-calls.js";
import type { Attempt, CheckedCall, Finding, Mend, State } from "./state.js";
import { callTemplate, ownPlaceholderIn, placeholderIn } from "./template.js";

export interface CallContext {
  contract: Contract;
  state: State;
  nullMeansAbsent?: boolean;
}

/** Mends what has one meaning, then holds the call against its tool. */
export async function checkCall(
  written: ParsedCall,
  id: string,
  { contract, state, nullMeansAbsent }: CallContext,
): Promise<{ call: CheckedCall; mends: Mend[] }> {
  const { policy } = state.setup;
  const resolved = resolveTool(written.name, contract.tools);
  const tool = policy.unknown_tool.mend || resolved?.name === written.name ? resolved : undefined;
  if (!tool) {
    // The name goes into history, where providers accept only these characters.
    const name = written.name.slice(0, 64).replace(/[^\w-]/g, "_") || "unnamed";
    const rejection = unknownTool(written.name, { contract, state });
    return { call: { id, name, arguments: written.arguments, readOnly: true, polling: false, rejection }, mends: [] };
  }
  if (tool === GIVE_UP)
    return { call: { id, name: tool.name, arguments: written.arguments, readOnly: true, polling: false }, mends: [] };
  const fit = fitArguments(written.arguments, tool, { source: written.source, nullMeansAbsent });
  // The nulls that strict tool use asks for are no slip, so they go even when nothing may be mended.
  const fitted = policy.invalid_arguments.mend || !fit.mends.length ? fit : { value: written.arguments, mends: [] };
  const slips = [...written.mends, ...fitted.mends];
  const unreadable = written.unreadable ?? (policy.invalid_arguments.mend ? undefined : written.mends[0]);
  const rejection = unreadable
    ? invalidArguments(tool, { message: `the arguments of \`${tool.name}\` are not valid JSON`, detail: unreadable })
    : await objectionTo(fitted.value, tool, state);
  const { name, readOnly = false, polling = false, errorsAreResults } = tool;
  const call = { id, name, arguments: fitted.value, readOnly, polling, ...(errorsAreResults && { errorsAreResults }) };
  if (rejection) return { call: { ...call, rejection }, mends: [] };

  const mends: Mend[] = [];
  const note = (kind: Mend["class"], remedy: Mend["remedy"], message: string) =>
    mends.push({ class: kind, remedy, message: clip(message, 300), tool: name });
  if (written.dialect)
    note("leaked_markup", "rescue", `a call to \`${name}\` was left in the text as ${written.dialect}`);
  if (written.name !== name) note("unknown_tool", "repair", `\`${written.name}\` was written for \`${name}\``);
  if (slips.length) note("invalid_arguments", "repair", `\`${name}\` had ${slips.join("; ")}`);
  return { call, mends };
}

async function objectionTo(values: JsonObject, tool: OfferedTool, state: State): Promise<Finding | undefined> {
  const suspect = suspectValue(values, tool, state);
  const issues = suspect ? [suspect] : await tool.validate(values);
  return issues.length
    ? invalidArguments(tool, explainIssues(`\`${tool.name}\``, issues, values, tool.schema), values)
    : undefined;
}

/** A value that may pass its schema and is still not what the model meant. */
function suspectValue(values: JsonObject, tool: OfferedTool, { purpose, templateShown }: State): Issue | undefined {
  const findPlaceholder = purpose.kind === "template" ? placeholderIn : templateShown ? ownPlaceholderIn : undefined;
  const path = findPlaceholder?.(values);
  if (path !== undefined) return { path, message: "is still a placeholder, not a real value" };
  return swallowedParameter(values, tool) ?? (tool.readOnly ? undefined : escapedText(values));
}

const FILE_TEXT = /^(?:new_?|file_?)?(?:contents?|text|body|code|source|patch|diff)$|^new_?str(?:ing)?$/i;

function escapedText(values: JsonObject): Issue | undefined {
  const path = findInStrings(values, (text, key) => (FILE_TEXT.test(key) && isEscapedTwice(text) ? key : undefined));
  const message =
    "has its line breaks escaped twice. Write real ones or, if you do mean \\n, end the text with a real one";
  return path === undefined ? undefined : { path, message };
}

const SWALLOWED_TAIL = 4096;
const NEXT_PARAMETER = /<\/[^<>]{1,40}>\s{0,8}<(?:[^<>\s]{0,20}parameter(?: name="|=)|arg_key>)([\w-]{1,64})/g;

/** A wrong closing tag makes a server read the next parameter's markup as the end of a string. */
function swallowedParameter(values: JsonObject, tool: OfferedTool): Issue | undefined {
  for (const [path, value] of Object.entries(values)) {
    if (typeof value !== "string") continue;
    const tail = value.slice(-SWALLOWED_TAIL);
    if (!tail.includes("</") || /<[^<>\s]{0,20}(?:invoke |function=|tool_call>)/.test(tail)) continue;
    for (const [, key = ""] of tail.matchAll(NEXT_PARAMETER)) {
      if (!Object.hasOwn(propertiesOf(tool.schema), key) || Object.hasOwn(values, key)) continue;
      return { path, message: `ends with the markup of \`${key}\`, which must be a separate argument` };
    }
  }
  return undefined;
}

export function invalidArguments(
  tool: OfferedTool,
  explanation: Pick<Finding, "message" | "field" | "detail">,
  written?: JsonObject,
): Finding {
  const attempt = { tool: tool.name, writes: !tool.readOnly };
  return {
    class: "invalid_arguments",
    ...explanation,
    tool: tool.name,
    template: callTemplate(tool, written),
    attempt,
  };
}

/** What a model calls, once its work is done, when it expects a tool for ending. The final answer does that job. */
const ENDS_RUN =
  /^(?:done|finish(?:task)?|final(?:answer|response|result)?|answer|(?:task|attempt|mark)complet(?:ed?|ion))$/;

export function unknownTool(written: string, { contract, state }: Pick<CallContext, "contract" | "state">): Finding {
  const tool = clip(written, 64);
  // With nothing to change, the output is all that such a run is for.
  const needsOnlyOutput = contract.output && !state.setup.canWrite;
  const isOwed = state.setup.toolNames.length && !needsOnlyOutput && !ENDS_RUN.test(foldName(tool));
  const attempt = isOwed ? attemptAt(tool, contract) : undefined;
  return { class: "unknown_tool", message: `there is no tool named \`${tool}\``, tool, attempt };
}

const WRITING_VERB = /write|creat|edit|replac|updat|delet|remov|save|patch|append|insert|send|commit|move|renam/i;

/** For a tool that does not exist, only its name can say whether it was meant to change something. */
export function attemptAt(written: string | undefined, { tools }: Contract): Attempt {
  const tool = written === undefined ? undefined : resolveTool(written, tools);
  if (tool) return { tool: tool.name, writes: !tool.readOnly };
  const writes = WRITING_VERB.test(written ?? "") && tools.some((offered) => !offered.readOnly);
  return { tool: written && clip(written, 64), writes };
}

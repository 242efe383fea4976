/** Checks a caller's options, and makes a session of them. */

import { UsageError } from "../base/errors.js";
import { type Json, parseJson } from "../base/json.js";
import { type Message, promptIn, type UserMessage } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import { type Contract, isEmptyValue } from "../recovery/contract.js";
import { GIVE_UP } from "../recovery/give-up.js";
import { endContract, firstCallContract, outputContract } from "../recovery/notes.js";
import type { Failure } from "../recovery/outcome.js";
import { resolvePolicy } from "../recovery/policy.js";
import { asksForChange } from "../recovery/wording.js";
import { type Restored, restore } from "./checkpoint.js";
import { resolveLimits } from "./limits.js";
import type { Acceptance, AnyOptions, Objection } from "./options.js";
import { isBlank, readMessages, userMessage } from "./read-messages.js";
import { newRunId } from "./recorder.js";
import type { CompiledSchema } from "./schema.js";
import type { Session } from "./session.js";
import { checkTools } from "./tool.js";

const MAX_RECAP_LENGTH = 600;

export interface AgentSession extends Session {
  /** What the caller gave: the system text, that part of it which was in `messages`, the conversation so far, and the prompt or task. */
  asked: { system?: string; instructions: string[]; messages?: Message[]; request?: UserMessage };
  /** Makes the caller's output of the machine's. */
  parse(answer: Json): Promise<unknown>;
}

export function sessionFor(options: AnyOptions, schema: CompiledSchema | undefined): AgentSession {
  const { model, fallbacks = [], tools = [], check, isEmpty, approve, signal, onCheckpoint } = options;
  const models = modelsIn(options);
  const asked = askedIn(options);
  const restored = restoredFrom(options, asked.request);
  const isTask = restored ? restored.state.isTask : options.task !== undefined;
  checkTools(tools, isTask);
  const { endsAt, firstCall } = namedToolsIn(options);
  const output = endsAt ? undefined : schema;
  const parse = async (answer: Json) =>
    !schema ? answer : endsAt ? parseResult(answer, schema) : schema.parse(answer);
  const contract: Contract = {
    tools: isTask ? [...tools, GIVE_UP] : tools,
    markup: options.markup,
    output: output && {
      schema: output.json,
      validate: output.validate,
      isEmpty: isEmpty ? async (value) => isEmpty(await parse(value)) : isEmptyValue,
    },
  };
  const { $schema, ...shown } = output?.json ?? {};
  const instructions = [
    asked.system,
    firstCall && firstCallContract(firstCall),
    endsAt && endContract(endsAt),
    output && outputContract(JSON.stringify(shown), isTask),
  ];
  const text = asked.request?.text.trim() ?? "";
  const messages = [...(asked.messages ?? []), ...(asked.request ? [asked.request] : [])];
  return {
    id: options.id ?? restored?.id ?? newRunId(),
    setup: {
      policy: resolvePolicy(options.policy),
      limits: resolveLimits(options.limits, ...models),
      model: model.traits,
      models: fallbacks.length ? models.map(({ provider, id, traits }) => ({ provider, id, traits })) : undefined,
      toolNames: tools.map((tool) => tool.name),
      canWrite: tools.some((tool) => !tool.readOnly),
      task: isTask
        ? {
            asksForChange: options.asksForChange ?? asksForChange(text),
            requiresChange: options.asksForChange,
            ...(text.length <= MAX_RECAP_LENGTH && { recap: text }),
          }
        : undefined,
      expects: endsAt ? "call" : output ? "output" : "text",
      endsAt,
      firstCall,
      summarizes: options.summarize ?? isTask,
      checksAnswer: check !== undefined,
      checkOnlyScreens: options.checkProvesWork === false,
      handsOff: false,
    },
    contract,
    model,
    fallbacks,
    system: instructions.filter(Boolean).join("\n\n") || undefined,
    messages,
    pinned: promptIn(messages),
    tools,
    approve,
    check: check && (async (value, context) => failureOf(await check(await parse(value), context))),
    signal,
    onCheckpoint,
    restored,
    asked,
    parse,
  };
}

function modelsIn({ model, fallbacks = [] }: AnyOptions): Model[] {
  const isModel = (given: Model) => typeof given?.send === "function";
  if (!isModel(model)) throw new UsageError("invalid_model", "model must come from a provider, such as anthropic(id)");
  if (!Array.isArray(fallbacks) || !fallbacks.every(isModel))
    throw new UsageError("invalid_model", "fallbacks must be a list of models, such as [anthropic(id)]");
  return [model, ...fallbacks];
}

function askedIn({ system, task, prompt, messages: given }: AnyOptions): AgentSession["asked"] {
  if (task !== undefined && prompt !== undefined)
    throw new UsageError("invalid_option", "give either task or prompt, and not both");
  const [name, said] = task === undefined ? ["prompt", prompt] : ["task", task];
  const read = given ? readMessages(given) : undefined;
  const request = typeof said === "string" || Array.isArray(said) ? userMessage(said, name) : undefined;
  if (said === undefined ? !read?.messages.length : !request || isBlank(request))
    throw new UsageError("missing_prompt", `${name} must be a string that is not blank, or a list of parts`);
  const instructions = [...new Set(read?.system)];
  const whole = [...new Set([system, ...instructions])].filter(Boolean).join("\n\n");
  return { system: whole || undefined, instructions, messages: read?.messages, request };
}

function restoredFrom(
  { resume, approve, fallbacks = [] }: AnyOptions,
  request: UserMessage | undefined,
): Restored | undefined {
  const restored = resume && restore(resume);
  if (restored?.awaitsApproval && !approve)
    throw new UsageError("invalid_option", "this run is paused for approval, so resuming it needs approve");
  if (restored?.awaitsApproval && request && request.text !== promptIn(restored.messages))
    throw new UsageError(
      "invalid_option",
      "a paused run resumes with its own prompt. To say more, carry its messages on in a new run",
    );
  if ((restored?.state.modelIndex ?? 0) > fallbacks.length)
    throw new UsageError(
      "invalid_option",
      "a fallback had taken this run over, so resuming it needs the same fallbacks",
    );
  return restored;
}

function namedToolsIn({ endAt, firstCall, tools = [] }: AnyOptions): { endsAt?: string[]; firstCall?: string | true } {
  const names = tools.map(({ name }) => name);
  const endsAt = [endAt ?? []].flat();
  const named = { endAt: endsAt, firstCall: firstCall ? [firstCall === true ? names[0] : firstCall] : [] };
  for (const [option, given] of Object.entries(named)) {
    if (given.some((name) => !names.includes(name as string)))
      throw new UsageError(
        "invalid_option",
        `${option} must be the name of a tool. Tools: ${names.join(", ") || "none"}`,
      );
  }
  return { endsAt: endsAt.length ? endsAt : undefined, firstCall: firstCall || undefined };
}

/** The model cannot mend what a tool returns, so a result that does not fit is the caller's mistake. */
async function parseResult(result: Json, schema: CompiledSchema): Promise<unknown> {
  const value = schema.json.type === "string" ? result : (parseJson(String(result)) ?? result);
  const [issue] = await schema.validate(value);
  if (!issue) return schema.parse(value);
  const message = `the result of the tool in endAt does not fit output: ${issue.path || "it"} ${issue.message}`;
  throw new UsageError("invalid_result", message);
}

function failureOf(objection: Objection | Acceptance): Failure | undefined {
  if (!objection) return undefined;
  if (typeof objection !== "string" && typeof objection.message !== "string")
    throw new UsageError(
      "invalid_option",
      "check must return nothing to accept an answer, or a sentence that says what is wrong",
    );
  return typeof objection === "string"
    ? { class: "check_failed", message: objection }
    : { ...objection, class: objection.class ?? "check_failed" };
}

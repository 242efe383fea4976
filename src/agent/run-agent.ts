import { randomBytes } from "node:crypto";
import { UsageError } from "../base/errors.js";
import type { Json, JsonObject } from "../base/json.js";
import type { Message } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import type { MarkupOptions } from "../reading/markup/reading.js";
import { type Contract, isEmptyValue } from "../recovery/contract.js";
import { GIVE_UP } from "../recovery/give-up.js";
import { outputContract } from "../recovery/notes.js";
import type { Failure, Outcome } from "../recovery/outcome.js";
import { type PolicyOverrides, resolvePolicy } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import { asksForChange } from "../recovery/wording.js";
import { type CheckpointEntry, restore } from "./checkpoint.js";
import { drive, type Session } from "./driver.js";
import type { RunEvent } from "./events.js";
import { resolveLimits } from "./limits.js";
import { type Recorder, recorded } from "./recorder.js";
import type { Approve } from "./run-calls.js";
import { type CompiledSchema, compileSchema, type Infer, type Schema } from "./schema.js";
import { checkTools, type Tool } from "./tool.js";

/** Why an answer is refused: a sentence, or a failure of a class from the policy. */
export type Objection = string | (Omit<Failure, "class"> & { class?: Failure["class"] });

export interface AgentOptions<S extends Schema | undefined = undefined, Output = OutputOf<S>> {
  model: Model;
  system?: string;
  /** A turn of a conversation. A question or an "I can't" is a fair answer to it. */
  prompt?: string;
  /** Work that nobody is watching, in place of `prompt`. The model can give up, and is asked about a doubtful ending. */
  task?: string;
  /** A conversation to carry on, such as an earlier outcome's. `prompt` or `task` follows it. */
  messages?: readonly Message[];
  tools?: readonly Tool[];
  /** The run must end in JSON that fits this. Without one, the output is the final text. */
  output?: S;
  /** Whether an output says nothing. By default: every list and string in it is empty. */
  isEmpty?(output: Output): boolean;
  /** The caller's own test of a final answer. An objection goes back to the model, within a budget. */
  check?(output: Output, context: { signal: AbortSignal }): Objection | undefined | Promise<Objection | undefined>;
  /** False when `check` only screens the answer, so that its passing does not outweigh a write that failed. */
  checkProvesWork?: boolean;
  /** Whether the task is undone until something is changed. By default this is read from its wording, in English. */
  asksForChange?: boolean;
  approve?: Approve;
  limits?: Limits;
  policy?: PolicyOverrides;
  markup?: MarkupOptions;
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  journal?: Recorder;
  /** How the run appears in the journal. */
  id?: string;
  kind?: string;
  label?: string;
  /** Gets what is needed to resume the run. Each entry is awaited before the run goes on. */
  onCheckpoint?(entry: CheckpointEntry): void | Promise<void>;
  /** The entries that `onCheckpoint` got, in order, from a run that was interrupted, or that an outage or a limit ended. */
  resume?: readonly CheckpointEntry[];
}

type OutputOf<S> = S extends undefined ? string : Infer<S, Json>;

const MAX_RECAP_LENGTH = 600;

export const newRunId = (): string => randomBytes(6).toString("hex");

/** Runs an agent to its end. It throws only for the caller's own mistakes: every other failure is in the outcome. */
export async function runAgent<S extends Schema | undefined = undefined>(
  options: AgentOptions<S>,
): Promise<Outcome<OutputOf<S>>> {
  const given = options as AgentOptions<Schema | undefined, unknown>;
  const output = given.output === undefined ? undefined : compileSchema(given.output, "output");
  const session = sessionFor(given, output);
  const log = beginLog(given, session, output?.json);
  const onEvent = (event: RunEvent) => {
    log?.event(event);
    given.onEvent?.(event);
  };
  const outcome = await recorded(log, session.id, async () => {
    const ended = await drive(log || given.onEvent ? { ...session, onEvent } : session);
    return output && ended.output !== undefined ? { ...ended, output: await output.parse(ended.output) } : ended;
  });
  return outcome as Outcome<OutputOf<S>>;
}

export function sessionFor(
  options: AgentOptions<Schema | undefined, unknown>,
  output: CompiledSchema | undefined,
): Session {
  const { model, task, tools = [], check, isEmpty, approve, signal, onCheckpoint } = options;
  const prompt = task ?? options.prompt;
  if (typeof model?.send !== "function")
    throw new UsageError("invalid_model", "model must come from a provider, such as anthropic(id)");
  if (task !== undefined && options.prompt !== undefined)
    throw new UsageError("invalid_option", "give either task or prompt, and not both");
  if (prompt === undefined ? !options.messages?.length : typeof prompt !== "string" || !prompt.trim()) {
    throw new UsageError(
      "missing_prompt",
      `${task === undefined ? "prompt" : "task"} must be a string that is not blank`,
    );
  }
  const restored = options.resume && restore(options.resume);
  const isTask = restored ? restored.state.isTask : task !== undefined;
  checkTools(tools, isTask);
  const text = prompt?.trim() ?? "";
  const parse = async (value: Json) => (output ? output.parse(value) : value);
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
  return {
    id: options.id ?? newRunId(),
    setup: {
      policy: resolvePolicy(options.policy),
      limits: resolveLimits(options.limits, model),
      model: model.traits,
      toolNames: tools.map((tool) => tool.name),
      canWrite: tools.some((tool) => !tool.readOnly),
      task: isTask
        ? {
            asksForChange: options.asksForChange ?? asksForChange(text),
            ...(text.length <= MAX_RECAP_LENGTH && { recap: text }),
          }
        : undefined,
      expects: output ? "output" : "text",
      checksAnswer: check !== undefined,
      checkOnlyScreens: options.checkProvesWork === false,
      handsOff: false,
    },
    contract,
    model,
    system:
      [options.system, output && outputContract(JSON.stringify(shown), isTask)].filter(Boolean).join("\n\n") ||
      undefined,
    messages: [...(options.messages ?? []), ...(prompt === undefined ? [] : [{ role: "user" as const, text: prompt }])],
    pinned: prompt,
    tools,
    approve,
    check: check && (async (value, checkSignal) => failureOf(await check(await parse(value), { signal: checkSignal }))),
    signal,
    onCheckpoint,
    restored,
  };
}

function failureOf(objection: Objection | undefined): Failure | undefined {
  if (!objection) return undefined;
  return typeof objection === "string"
    ? { class: "check_failed", message: objection }
    : { ...objection, class: objection.class ?? "check_failed" };
}

function beginLog(
  options: AgentOptions<Schema | undefined, unknown>,
  { id, model, setup, pinned: prompt }: Session,
  output: JsonObject | undefined,
) {
  const {
    journal,
    kind = "agent",
    label,
    system,
    tools = [],
    messages,
    policy,
    limits,
    markup,
    checkProvesWork,
  } = options;
  if (!journal) return undefined;
  const specs = tools.map(({ validate, run, target, timeoutMs, ...spec }) => spec);
  const asked = {
    system,
    prompt,
    ...(setup.task && { isTask: true, asksForChange: setup.task.asksForChange, checkProvesWork }),
  };
  return journal.begin({
    id,
    kind,
    label,
    provider: model.provider,
    model: model.id,
    request: { ...asked, tools: specs, output, messages, policy, limits, traits: model.traits, markup },
  });
}

import type { JsonObject } from "../base/json.js";
import { warnOfUnknownOptions } from "../base/unknown-options.js";
import type { Outcome } from "../recovery/outcome.js";
import { drive, driveOrPause } from "./driver.js";
import type { RunEvent } from "./events.js";
import { requirePrices } from "./limits.js";
import { type AgentOptions, type AnyOptions, OPTION_NAMES, type OutputOf } from "./options.js";
import type { Paused } from "./pause.js";
import { type RunInfo, recorded } from "./recorder.js";
import type { Approval, PAUSE } from "./run-calls.js";
import { compileSchema, type Schema } from "./schema.js";
import type { Session } from "./session.js";
import { type AgentSession, sessionFor } from "./session-for.js";
import { type SubAgents, subAgentsIn } from "./sub-agents.js";

/** Only a run whose `approve` can return `PAUSE` can be `paused`. */
export type OutcomeOf<S, Answer> = Outcome<OutputOf<S>> | (Answer extends typeof PAUSE ? Paused : never);

/** Changes how a session reports, for a front that shows it. */
export type Watch = (session: Session) => Pick<Session, "onEvent" | "onAppend">;

/** Runs an agent to its end. It throws only for the caller's own mistakes: every other failure is in the outcome. */
export function runAgent<
  S extends Schema | undefined = undefined,
  Answer extends Approval = boolean | string,
  Classes extends string = string,
>(options: AgentOptions<S, OutputOf<S>, Answer, Classes>): Promise<OutcomeOf<S, Answer>> {
  return startAgent(options as AnyOptions) as Promise<OutcomeOf<S, Answer>>;
}

export async function startAgent(options: AnyOptions, watch?: Watch): Promise<Outcome | Paused> {
  warnOfUnknownOptions("runAgent", options, OPTION_NAMES);
  const siblings = options.parent ? subAgentsIn(options.parent) : undefined;
  const outcome = run(options, siblings, watch);
  siblings?.watch(outcome as Promise<Outcome>, options.task !== undefined);
  return outcome;
}

async function run(options: AnyOptions, siblings: SubAgents | undefined, watch?: Watch): Promise<Outcome | Paused> {
  const output = options.output === undefined ? undefined : compileSchema(options.output, "output");
  const session = sessionFor(options, output);
  const { id, model, fallbacks = [], parse, asked } = session;
  const above = siblings?.parent;
  if (above?.account.hasCostLimit) requirePrices([model, ...fallbacks]);
  const journal = options.journal ?? above?.journal;
  const parent = above && options.parent && { parent: { id: above.id, callId: options.parent.callId } };
  const log = journal?.begin({ ...runInfo(options, session, output?.json), ...parent });
  const watcher = watch?.(session);
  const listeners = [log?.event.bind(log), options.onEvent?.bind(options), watcher?.onEvent].filter((given) => given);
  const onEvent = (event: RunEvent) => {
    for (const listener of listeners) listener?.(event);
  };
  const signals = [options.signal, options.parent?.signal, siblings?.signal].filter((given) => given !== undefined);
  const whole: Session = {
    ...session,
    ...watcher,
    onEvent: listeners.length ? onEvent : undefined,
    signal: signals.length > 1 ? AbortSignal.any(signals) : signals[0],
    above: above?.account,
    journal,
  };
  return recorded(log, id, async () => {
    const ended = await (siblings ? drive(whole) : driveOrPause(whole));
    const kept = asked.instructions.map((text) => ({ role: "user", text, isNote: true, isSystem: true }) as const);
    if (kept.length) ended.messages = [...kept, ...ended.messages];
    return ended.output === undefined ? ended : { ...ended, output: await parse(ended.output) };
  });
}

function runInfo(options: AnyOptions, { id, model, setup, asked }: AgentSession, output?: JsonObject): RunInfo {
  const { kind = "agent", label, tools = [], policy, limits, markup, checkProvesWork } = options;
  const request = {
    system: asked.system,
    prompt: asked.request?.text,
    parts: asked.request?.parts,
    ...(setup.task && { isTask: true, asksForChange: options.asksForChange, checkProvesWork }),
    tools: tools.map(({ validate, parse, run, target, timeoutMs, ...spec }) => spec),
    output,
    messages: asked.messages,
    policy,
    limits,
    traits: model.traits,
    fallbacks: setup.models?.slice(1),
    endAt: setup.endsAt,
    firstCall: setup.firstCall,
    summarize: setup.summarizes || undefined,
    markup,
  };
  return { id, kind, label, provider: model.provider, model: model.id, request };
}

import { drive } from "../../agent/driver.js";
import type { RunEvent } from "../../agent/events.js";
import { compileSchema } from "../../agent/schema.js";
import type { Session } from "../../agent/session.js";
import { sessionFor } from "../../agent/session-for.js";
import type { Tool } from "../../agent/tool.js";
import { handOff } from "../../hand-off/hand-off.js";
import { GATEWAY_RULES } from "../../hand-off/rules.js";
import { OfferedTools } from "../../hand-off/schemas/offered-tools.js";
import type { Model } from "../../providers/model.js";
import { INTERRUPTED } from "../../recovery/notes.js";
import type { Status } from "../../recovery/outcome.js";
import type { PolicyOverrides } from "../../recovery/policy.js";
import { resolvePolicy } from "../../recovery/policy.js";
import type { Limits } from "../../recovery/spending.js";
import type { CheckedCall, TimedResult } from "../../recovery/state.js";
import type { RunRecording } from "./export-run.js";

/** These surfaces leave the tools to their client. */
const HAND_OFF_KINDS = ["gateway", "middleware", "ai-sdk"];

/** Stands in for the model, the tools, the caller's check and the clock. It cancels the run when it has no more to give. */
export class RecordedWorld {
  readonly events: RunEvent[] = [];
  turn = 0;
  private clock = 0;
  private readonly used = { exchanges: 0, checks: 0 };
  private readonly end = new AbortController();
  private readonly results: Map<string, TimedResult & { at: number }>;
  /** The machine's own object. What other runs spent is taken out of it, since they are not replayed. */
  private limits: Limits = {};

  constructor(private readonly recording: RunRecording) {
    this.results = new Map(recording.run.results.map((result) => [result.id, result]));
  }

  async play(policy: PolicyOverrides): Promise<Status> {
    const { id, kind, request, checks } = this.recording.run;
    const { system, prompt, parts, messages, limits, markup, asksForChange, checkProvesWork } = request;
    if (HAND_OFF_KINDS.includes(kind)) return this.playHandOff(policy);
    const tools = request.tools.map((spec): Tool => {
      const { validate } = compileSchema(spec.schema, `the recorded tool ${spec.name}`);
      return { ...spec, validate, run: () => Promise.reject(new Error("a replay runs no tool")) };
    });
    const text = parts ?? (prompt || (messages?.length ? undefined : "(not recorded)"));
    const asked = { system, messages, [request.isTask ? "task" : "prompt"]: text };
    const { endAt, firstCall, summarize = false, fallbacks = [] } = request;
    const options = {
      id,
      model: this.model(),
      fallbacks: fallbacks.map((fallback) => ({ ...this.model(), ...fallback })),
      endAt,
      firstCall,
      summarize,
      ...asked,
      tools,
      policy,
      limits,
      markup,
      asksForChange,
      checkProvesWork,
      isEmpty: () => this.wasEmpty(),
    };
    const session: Session = {
      ...sessionFor(options, request.output && compileSchema(request.output, "the recorded output")),
      ...this.surroundings(),
      check: async () => this.next(checks[this.used.checks++])?.failure,
    };
    this.limits = session.setup.limits;
    return (await drive({ ...session, setup: { ...session.setup, checksAnswer: checks.length > 0 } })).status;
  }

  private async playHandOff(policy: PolicyOverrides): Promise<Status> {
    const { id, kind, request } = this.recording.run;
    const { outcome } = await handOff({
      id,
      model: this.model(),
      messages: request.messages ?? [{ role: "user", text: request.prompt || "(not recorded)" }],
      tools: new OfferedTools(
        request.tools,
        request.tools.flatMap(({ name, polling }) => (polling ? name : [])),
      ).tools,
      rules: request.handOff ?? (kind === "gateway" ? GATEWAY_RULES : {}),
      policy: resolvePolicy(policy),
      limits: request.limits,
      ...this.surroundings(),
    });
    return outcome.status;
  }

  private surroundings(): Pick<Session, "signal" | "onEvent" | "standIns"> {
    return {
      signal: this.end.signal,
      onEvent: (event) => this.witness(event),
      standIns: { now: () => this.clock, runCalls: async (calls) => this.runCalls(calls) },
    };
  }

  private model(): Model {
    const { model, exchanges } = this.recording;
    const send: Model["send"] = async () => {
      const exchange = this.next(exchanges[this.used.exchanges++]);
      if (this.used.exchanges === exchanges.length && this.endedAtSharedLimit) this.limits.turns = 0;
      return exchange?.result ?? { type: "fault", kind: "fatal", message: "no more replies" };
    };
    return { provider: "replay", id: model.id, traits: model.traits ?? {}, send };
  }

  /** The limit may be that of any run above it, so all that is known is when it was spent. */
  private get endedAtSharedLimit(): boolean {
    const { parent, errors } = this.recording.run;
    const last = errors.at(-1);
    return parent !== undefined && last?.class === "limit" && last.field !== "time";
  }

  private next<Entry extends { at: number }>(entry: Entry | undefined): Entry | undefined {
    if (entry) this.clock = Math.max(this.clock, entry.at);
    else this.end.abort();
    return entry;
  }

  private witness(event: RunEvent): void {
    if (event.type === "request") this.turn = event.turn;
    this.events.push(event);
  }

  private runCalls(calls: CheckedCall[]): TimedResult[] {
    const { order = [], results } = this.recording.run;
    const placeOf = ({ id }: CheckedCall) => (order.includes(id) ? order.indexOf(id) : order.length);
    for (const call of calls.toSorted((one, other) => placeOf(one) - placeOf(other)))
      this.witness({ type: "call_started", turn: this.turn, call, at: this.clock });
    if (calls.some(({ id }) => id === results.at(-1)?.id)) this.chargeSubAgents();
    return calls.map((call) => this.resultOf(call));
  }

  /** The run got as far as its last call within its limits, so what sub-agents used can only have stopped it after that. */
  private chargeSubAgents(): void {
    const { delegated } = this.recording.run;
    if (!delegated) return;
    const used = {
      turns: delegated.turns,
      tokens: delegated.inputTokens + delegated.outputTokens,
      cost: delegated.cost,
    };
    for (const name of ["turns", "tokens", "cost"] as const) {
      const limit = this.limits[name];
      if (limit !== undefined) this.limits[name] = Number((limit - (used[name] ?? 0)).toFixed(12));
    }
  }

  private resultOf({ id, name }: CheckedCall): TimedResult {
    const result = this.results.get(id);
    this.clock = Math.max(this.clock, result?.at ?? 0);
    return result ?? { id, name, content: INTERRUPTED, isError: true, durationMs: 0 };
  }

  /** The caller's own `isEmpty` is code, so all that is known of it is what it said. */
  private wasEmpty(): boolean {
    return this.recording.run.steps.some(({ turn, found }) => turn === this.turn && found === "forced_empty");
  }
}

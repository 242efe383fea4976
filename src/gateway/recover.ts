import type { HandedOff } from "../hand-off/hand-off.js";
import type { Failure, Outcome } from "../recovery/outcome.js";
import { withError } from "../recovery/outcome.js";
import type { Policy } from "../recovery/policy.js";
import { ModelAttempt } from "./attempt.js";
import { openChannel } from "./channels/open-channel.js";
import { ClientStream } from "./client-stream.js";
import { deliverAnswer, deliverFailure, spentBudget } from "./deliver.js";
import { GatewayError } from "./gateway-error.js";
import type { RecentFailures } from "./recent-failures.js";
import type { Records } from "./record/records.js";
import type { RequestRecord } from "./record/request-record.js";
import type { Destination } from "./routes.js";
import type { ModelVisit } from "./visit.js";

/** A model that takes over a loop is given this many rounds to leave it. */
const FALLBACK_ROUNDS = 3;
/** Another model would do no better with these. */
const FINAL_CLASSES = ["refusal", "context_overflow"];

/**
 * Answers a client's request with one good reply, or with the reason that there is none. Each model that is tried is a
 * run of its own, and the outcome is the last one's.
 */
export async function recover(
  visit: ModelVisit,
  destinations: readonly Destination[],
  records: Records,
  recent: RecentFailures,
): Promise<Outcome> {
  const { request, client, signal, settings } = visit;
  const repeat = recent.of(visit);
  if (repeat?.isFinal) throw repeat.error;
  const stream = request.isStreamed ? new ClientStream(visit) : undefined;
  const channels = channelsTo(destinations, visit, records.latest);
  const deadline = performance.now() + settings.limits.time;
  const attempts: ModelAttempt[] = [];
  let handed: HandedOff | undefined;
  for (const [at, way] of channels.entries()) {
    if (handed && (!wantsFallback(handed) || stream?.writer.canGoOn === false)) break;
    if (handed) records.next(handed.outcome);
    const time = at ? Math.max(1, Math.round(deadline - performance.now())) : settings.limits.time;
    const attempt = new ModelAttempt({
      ...way,
      visit,
      stream,
      record: records.latest,
      policy: policyFor(settings.policy, at, repeat ? 0 : at < channels.length - 1 ? 1 : undefined),
      limits: { ...settings.limits, time, ...(repeat?.error && { turns: 1 }) },
      owesCall: handed && (attempts.at(-1)?.rules.owesCall || handed.outcome.errors.some(isRejectedCall)),
      isHeld: repeat?.error !== undefined,
    });
    attempts.push(attempt);
    handed = await attempt.run();
  }
  const { outcome, answer } = handed as HandedOff;
  try {
    if (signal.reason instanceof GatewayError) throw signal.reason;
    if (signal.aborted) return outcome;
    if (answer) {
      if (repeat) recent.forget(visit);
      deliverAnswer(attempts, answer);
      return outcome;
    }
    const isUpstreams = outcome.errors.some(({ kind }) => kind);
    const error = isUpstreams ? undefined : (repeat?.error ?? spentBudget(outcome, settings));
    const isFinal = Boolean(error && repeat?.error);
    if (isUpstreams ? isOutage(outcome) : client.hasBegun || isFinal) recent.add(visit, { error, isFinal });
    if (error && isFinal) client.fail(error);
    else deliverFailure(attempts.at(-1) as ModelAttempt, outcome);
    return outcome;
  } catch (error) {
    if (!(error instanceof GatewayError)) throw error;
    client.fail(error, stream?.writer);
    return withError(outcome, error.failure);
  }
}

/** A fallback that cannot be sent the request is left out, and the record says so. */
function channelsTo(destinations: readonly Destination[], visit: ModelVisit, record: RequestRecord) {
  return destinations.flatMap((destination, at) => {
    try {
      return { destination, channel: openChannel(visit, destination, at > 0) };
    } catch (error) {
      if (!at || !(error instanceof GatewayError)) throw error;
      record.details.fallbackLeftOut = error.message;
      return [];
    }
  });
}

const isRejectedCall = ({ class: name, tool }: Failure): boolean =>
  tool !== undefined && !["no_progress", "tool_errors", "unknown_tool"].includes(name);

const isOutage = ({ errors }: Outcome): boolean =>
  errors.some(({ kind, count }) => kind === "transient" || (kind === "rate_limit" && count > 1));

function wantsFallback({ answer, outcome: { status, errors } }: HandedOff): boolean {
  const isFinal = ({ class: name, field }: Failure) =>
    FINAL_CLASSES.includes(name) || (name === "limit" && field === "time");
  return !answer && status !== "cancelled" && !errors.some(isFinal);
}

/** `retries` bounds the wait for an upstream that is down. */
function policyFor(policy: Policy, fallbacksIn: number, retries: number | undefined): Policy {
  if (!fallbacksIn && retries === undefined) return policy;
  const { provider_transient: transient, no_progress: loops } = policy;
  return {
    ...policy,
    provider_transient: { ...transient, budget: Math.min(transient.budget, retries ?? Infinity) },
    no_progress: { ...loops, budget: loops.budget + fallbacksIn * FALLBACK_ROUNDS },
  };
}

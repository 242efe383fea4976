import { isInterrupted } from "../../journal/counters.js";
import type { Status } from "../../recovery/outcome.js";
import type { PolicyOverrides } from "../../recovery/policy.js";
import type { RunRecording } from "./export-run.js";
import { RecordedWorld } from "./recorded-world.js";
import { isSameStep, type ReplayStep, stepsOf } from "./steps.js";

export interface Replay {
  /** The steps that the recording and the replay share. */
  steps: ReplayStep[];
  /** Where they part. Nothing after it is reported: the recorded replies answer what is no longer asked. */
  difference?: { recorded: ReplayStep; replayed: ReplayStep };
  /** How the replay ended. Absent when that would take replies that the recording does not have. */
  status?: Status;
}

/** Takes a recording through the machine again, under its own policy with `changes` on top. Nothing runs or waits. */
export async function replay(recording: RunRecording, changes: PolicyOverrides = {}): Promise<Replay> {
  const { steps: recordedSteps, status: recordedStatus, errors } = recording.run;
  const world = new RecordedWorld(recording);
  const status = await world.play(mergePolicies(recording.run.request.policy ?? {}, changes));
  const replayed = stepsOf(world.events);
  const ranOutOfTime = errors.at(-1)?.field === "time" && status === "cancelled";
  const wasInterrupted = ranOutOfTime || isInterrupted(recordedStatus) || recordedStatus === "running";
  const recorded = ranOutOfTime ? recordedSteps.slice(0, -1) : recordedSteps;
  const parting = firstDifference(recorded, replayed);
  const steps = recorded.slice(0, parting);
  const turn = Math.max(recorded[parting]?.turn ?? 0, replayed[parting]?.turn ?? 0) || world.turn;
  // An error that no step found was added after the machine had succeeded, as by a failed commit.
  const isCause = ({ found, did }: ReplayStep) =>
    did === "give up" || errors.some((error) => found.split(" ")[0] === error.class);
  const machineStatus = recorded.some(isCause) ? recordedStatus : "succeeded";
  if (parting === recorded.length && wasInterrupted) return { steps };
  if (
    parting === recorded.length &&
    parting === replayed.length &&
    (status === machineStatus || status === recordedStatus)
  )
    return { steps, status };
  const ending = (ended: string): ReplayStep => ({
    turn,
    found: "",
    did: ended === "cancelled" ? "go on" : `end as ${ended}`,
  });
  const difference = earlierOf(recorded[parting] ?? ending(machineStatus), replayed[parting] ?? ending(status));
  const endsThere = status !== "cancelled" && /^(?:give up|end as)/.test(difference.replayed.did);
  return { steps, difference, status: endsThere ? status : undefined };
}

function firstDifference(recorded: ReplayStep[], replayed: ReplayStep[]): number {
  const at = recorded.findIndex((step, index) => !isSameStep(step, replayed[index]));
  return at < 0 ? recorded.length : at;
}

/** When one side has a step on a turn on which the other has none, the other simply went on. */
function earlierOf(recorded: ReplayStep, replayed: ReplayStep): NonNullable<Replay["difference"]> {
  const turn = Math.min(recorded.turn, replayed.turn);
  const at = (step: ReplayStep): ReplayStep => (step.turn === turn ? step : { turn, found: "", did: "go on" });
  return { recorded: at(recorded), replayed: at(replayed) };
}

export const mergePolicies = (base: PolicyOverrides, changes: PolicyOverrides): PolicyOverrides => ({
  ...base,
  ...Object.fromEntries(Object.entries(changes).map(([name, row]) => [name, { ...base[name], ...row }])),
});

import type { Command } from "commander";
import { UsageError } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import { plainLine } from "../../base/plain-text.js";
import type { PolicyOverrides } from "../../recovery/policy.js";
import type { RunRecording } from "../../review/replay/export-run.js";
import { readRunRecording } from "../../review/replay/read-run.js";
import { mergePolicies, type Replay, replay } from "../../review/replay/replay.js";
import type { ReplayStep } from "../../review/replay/steps.js";
import { loadConfig } from "../config.js";
import { describeError } from "../describe.js";
import { EXIT, print, printJson } from "../output.js";

export function define(command: Command): void {
  command
    .argument("<file>", "a recording from unloop export")
    .option(
      "--policy <change>",
      "a change to the recorded policy: CLASS.SETTING=VALUE, or a config file with a `policy`; can be repeated",
      (change: string, earlier: string[] = []) => [...earlier, change],
    )
    .option("--check", "exit with 1 when the replay differs from the recording")
    .option("--json", "print the steps and the difference as JSON")
    .action(async (path: string, flags: { policy?: string[]; check?: boolean; json?: boolean }) => {
      const recording = readRunRecording(path);
      const changes = flags.policy?.map(policyChange).reduce(mergePolicies);
      const unchanged = await replay(recording);
      const result = changes ? await replay(recording, changes) : unchanged;
      const reproduces = !unchanged.difference;
      const { id, status, errors } = recording.run;
      if (flags.json) printJson({ id, recorded: { status, errors }, reproduces, ...result });
      else print(render(recording, result, changes && !reproduces ? unchanged : undefined));
      if (flags.check && result.difference) process.exitCode = EXIT.failed;
    });
}

function policyChange(change: string): PolicyOverrides {
  const [, name, setting, value = ""] = /^(\w+)\.(\w+)=(.*)$/.exec(change) ?? [];
  if (name && setting) {
    const remedies = value.split(",").flatMap((remedy) => remedy.trim() || []);
    return { [name]: { [setting]: setting === "remedies" ? remedies : (parseJson(value) ?? value) } };
  }
  if (/^[\w.]+=/.test(change))
    throw new UsageError(
      "invalid_policy",
      `write --policy CLASS.SETTING=VALUE, such as cut_off.budget=5, not ${change}`,
    );
  const { policy } = loadConfig(change);
  if (!policy) throw new UsageError("invalid_policy", `${change} has no \`policy\``);
  return policy;
}

const action = ({ found, did }: ReplayStep): string => plainLine(found ? `${found} -> ${did}` : did);

function render({ run, model }: RunRecording, { steps, difference, status }: Replay, unfaithful?: Replay): string {
  const [cause] = run.errors;
  const lines = [
    plainLine(`Run ${run.id} on ${model.id} was recorded as ${run.status}`),
    ...(cause ? [`First cause: ${describeError(cause)}`] : []),
    "",
    ...steps.map((step) => `  turn ${step.turn}: ${action(step)}`),
  ];
  if (!difference) return [...lines, "", "No difference: the replay took every step that the run took."].join("\n");
  const { recorded, replayed } = difference;
  const after = status
    ? `The run would have ended there, as ${status}.`
    : "What the model would have answered next is not in the recording.";
  const caveat = `Without the change, the replay also leaves the recording, at turn ${unfaithful?.difference?.recorded.turn}.`;
  return [
    ...lines,
    `- turn ${recorded.turn}: ${action(recorded)} (recorded)`,
    `+ turn ${replayed.turn}: ${action(replayed)} (replayed)`,
    "",
    `The replay differs at turn ${replayed.turn}. ${after}`,
    ...(unfaithful ? [caveat] : []),
  ].join("\n");
}

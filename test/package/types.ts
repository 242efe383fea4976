// What the compiler must refuse, and what it must let pass. It is compiled with the examples, and never run.
import { type AgentOptions, type Outcome, PAUSE, type PolicyOverrides, type Status, streamAgent } from "unloop";
import { z } from "zod";

// @ts-expect-error The name is mistyped.
await runAgent({ model, prompt, policy: { invalid_argument: { budget: 2 } } });
// @ts-expect-error The setting is mistyped.
await runAgent({ model, prompt, policy: { invalid_arguments: { budgets: 2 } } });
// @ts-expect-error The setting is another class's.
streamAgent({ model, prompt, policy: { prose: { waitMs: 2 } } });
await runAgent({
  model,
  prompt,
  policy: { prose: { budget: 2 }, too_long: { budget: 1, remedies: ["precise_error"] } },
});

// As programs for version 0.1 have them.
const policy: PolicyOverrides = { prose: { budget: 2 }, no_progress: { waitMs: 1 } };
const options: AgentOptions = { model, prompt, policy, approve: ({ name }) => name !== "pay" || "not today" };
const outcome: Outcome<string> = await runAgent(options);
const answer = z.object({ time: z.string() });
const typed = await runAgent<typeof answer>({ model, prompt, output: answer, check: ({ time }) => time.trim() });
const inferred = await runAgent({
  model,
  prompt,
  output: answer,
  approve: async () => true,
  isEmpty: ({ time }) => !time,
});
export const statuses: Status[] = [outcome.status, typed.status, inferred.status];

const pausing = await streamAgent({ model, prompt, output: answer, approve: async ({ name }) => !name || PAUSE })
  .outcome;
// @ts-expect-error It may be paused.
export const status: Status = pausing.status;
export const next: string | undefined =
  pausing.status === "paused"
    ? pausing.pending[0]?.name
    : pausing.status === "succeeded"
      ? pausing.output.time
      : undefined;

import { z } from "zod";
import { UsageError } from "../../base/errors.js";
import { asNumber, asObject } from "../../base/json.js";
import { readRecording } from "../../providers/recording.js";
import { RUN_VERSION, type RunRecording } from "./export-run.js";

const object = z.record(z.string(), z.unknown());
const failure = z.object({ class: z.string(), message: z.string() });
const part = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "reasoning"]), text: z.string() }),
  z.object({ type: z.literal("call"), name: z.string(), raw: z.string() }),
  z.object({ type: z.literal("opaque") }),
]);
const result = z.discriminatedUnion("type", [
  z.object({ type: z.literal("reply"), parts: z.array(part), finish: z.string() }),
  z.object({ type: z.literal("fault"), kind: z.string(), message: z.string() }),
]);

/** People edit recordings into tests, so what a replay relies on is checked. */
const SHAPE = z.object({
  exchanges: z.array(z.object({ at: z.number(), result })),
  run: z.object({
    id: z.string(),
    kind: z.string(),
    request: z.object({
      system: z.string().optional(),
      prompt: z.string().optional(),
      messages: z.array(z.object({ role: z.enum(["user", "assistant", "tool"]) })).optional(),
      tools: z.array(z.object({ name: z.string(), schema: object })),
      parts: z.array(object).optional(),
      fallbacks: z.array(z.object({ provider: z.string(), id: z.string(), traits: object })).optional(),
      output: object.optional(),
      policy: object.optional(),
      limits: object.optional(),
    }),
    results: z.array(z.object({ id: z.string(), content: z.string(), durationMs: z.number(), at: z.number() })),
    checks: z.array(z.object({ at: z.number(), failure: failure.optional() })),
    steps: z.array(z.object({ turn: z.number(), found: z.string(), did: z.string() })),
    status: z.string(),
    errors: z.array(failure),
    order: z.array(z.string()).optional(),
    delegated: z.object({ turns: z.number(), inputTokens: z.number(), outputTokens: z.number() }).optional(),
  }),
});

export function readRunRecording(path: string): RunRecording {
  const recording = readRecording(path);
  const refuse = (problem: string) => new UsageError("invalid_recording", `${path} ${problem}`);
  const version = asNumber(asObject(asObject(recording)?.run)?.version);
  if (!version) throw refuse("holds only a model's replies. A replay needs a file from unloop export");
  if (version > RUN_VERSION) throw refuse(`has a run of format ${version}, and needs a newer unloop`);
  const [issue] = SHAPE.safeParse(recording).error?.issues ?? [];
  if (issue) throw refuse(`is broken at ${issue.path.join(".")}: ${issue.message}`);
  return recording as RunRecording;
}

import { anthropic, defineTool, openai, openaiCompatible, runAgent } from "unloop";
import { z } from "zod";

const tools = [
  defineTool({
    name: "find_port",
    input: z.object({ near: z.union([z.string(), z.object({ lat: z.number(), lon: z.number() })]) }),
    execute: () => "Dover",
  }),
  defineTool({
    name: "tide_table",
    input: { type: "object", properties: { port: { type: "string", pattern: "^[A-Z]" } }, required: ["port"] },
    execute: () => "High water is at 06:12.",
  }),
];

export async function runOnEachWire(origin) {
  const options = { apiKey: "none", baseURL: `${origin}/v1`, stallMs: 2000 };
  const models = [
    anthropic("claude-sonnet-4-5", { ...options, baseURL: origin }),
    openai("gpt-5", options),
    openaiCompatible("deepseek-chat", { ...options, server: "deepseek" }),
  ];
  const runs = [];
  for (const model of models) {
    const { status, errors, output, recoveries, usage } = await runAgent({
      model,
      prompt: "When is high water?",
      tools,
      output: z.object({ time: z.string() }),
      policy: { provider_transient: { firstDelayMs: 1 } },
      limits: { time: 20_000 },
    });
    runs.push({ status, errors, output, mended: recoveries.map(({ message }) => message), isPriced: usage.cost > 0 });
  }
  return runs;
}

export const answer = async ({ url }) => Response.json(await runOnEachWire(new URL(url).searchParams.get("origin")));

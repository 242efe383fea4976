import { compileSchema } from "../../agent/schema.js";
import { estimateTokens } from "../../conversation/estimate.js";
import type { Model } from "../../providers/model.js";
import { costOf } from "../../recovery/spending.js";
import { whyUnreadable } from "../../transcripts/read-file.js";
import { memoryTools } from "../tools.js";
import { ANSWER } from "./answer.js";
import { checkReading, type ExtractOptions, withSource } from "./extract-memories.js";
import { jobFor } from "./extract-transcript.js";
import { promptFor, systemPrompt } from "./prompt.js";
import { UnreadChunks } from "./unread-chunks.js";

type Reading = "transcript" | "memory" | "instructions" | "chunkSize" | "again" | "since" | "exclude" | "secrets";

export interface EstimateOptions extends Pick<ExtractOptions, Reading> {
  /** For its price and its window. It is not called. */
  model?: { traits: Pick<Model["traits"], "price" | "contextWindow"> };
}

export interface Spend {
  requests: number;
  inputTokens: number;
  outputTokens: number;
  /** US dollars, with no discount for caching. Absent when the model's price is unknown. */
  cost?: number;
}

export interface Estimate {
  chunks: number;
  /** Each chunk is answered at once, and briefly. */
  low: Spend;
  /** Each chunk takes three requests, is shown as many memories as it can be, and gets long replies. It is no limit. */
  high: Spend;
  /** Why the transcript, or a part of it, cannot be read. */
  problem?: string;
}

const LOW = { requests: 1, outputTokens: 100 };
const HIGH = { requests: 3, outputTokens: 1000 };
/** Logs are full of code and JSON, which can take a token for every three characters. */
const DENSE_TEXT = 4 / 3;

/** What `extractMemories` would spend on what is still unread. It calls no model, and moves no place in the transcript. */
export async function estimateExtraction({ model, ...options }: EstimateOptions): Promise<Estimate> {
  checkReading(options);
  const price = model?.traits.price;
  const nothing = () => ({ requests: 0, inputTokens: 0, outputTokens: 0, ...(price && { cost: 0 }) });
  const estimate: Estimate = { chunks: 0, low: nothing(), high: nothing() };
  const add = (spend: Spend, { requests, outputTokens }: typeof LOW, inputTokens: number) => {
    spend.requests += requests;
    spend.inputTokens += requests * inputTokens;
    spend.outputTokens += requests * outputTokens;
    if (price) spend.cost = (spend.cost ?? 0) + requests * costOf({ inputTokens, outputTokens }, price);
  };
  return withSource({ ...options, dryRun: true }, async (source) => {
    const job = jobFor({ ...options, ...source, id: "estimate", dryRun: true }, model ? [model] : []);
    const tools = memoryTools(job.folder).map(({ name, description, schema }) => ({ name, description, schema }));
    const schemas = [...tools, compileSchema(ANSWER, "the answer").json];
    const unread = new UnreadChunks({ ...options, ...job, ...source });
    try {
      for await (const chunk of unread) {
        const tokensWith = (memories: string) => {
          const text = memories + promptFor(chunk, [], job.secrets);
          return estimateTokens(systemPrompt(options.instructions), [{ role: "user", text }], schemas);
        };
        estimate.chunks++;
        add(estimate.low, LOW, tokensWith(""));
        add(estimate.high, HIGH, Math.ceil(tokensWith(" ".repeat(job.size / 4)) * DENSE_TEXT));
      }
    } catch (error) {
      return { ...estimate, problem: whyUnreadable(error) };
    }
    return unread.problems ? { ...estimate, problem: unread.problems.first } : estimate;
  });
}

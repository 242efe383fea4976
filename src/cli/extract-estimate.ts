import { compact, counted, money } from "../base/format.js";
import { plainLine } from "../base/plain-text.js";
import { textTable } from "../base/table.js";
import { type ModelChoice, splitName } from "../jobs/model-choice.js";
import { type Estimate, type EstimateOptions, estimateExtraction, type Spend } from "../memory/extraction/estimate.js";
import { listedTraits } from "../providers/price-list.js";
import { EXIT, print, printJson, say } from "./output.js";

/** From the price list, since a model itself cannot be made without its key. */
function traitsOf({ model, baseUrl, price, contextWindow }: ModelChoice) {
  const { provider, id } = splitName(model);
  const host = provider === "compatible" && baseUrl ? { providerApiUrl: baseUrl } : { providerId: provider };
  const listed = listedTraits(id, host);
  return { price: price ?? listed.price, contextWindow: contextWindow ?? listed.contextWindow };
}

function totalOf(spends: Spend[], isPriced: boolean): Spend {
  const sum = (name: keyof Spend) => spends.reduce((total, spend) => total + (spend[name] ?? 0), 0);
  const counts = { requests: sum("requests"), inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") };
  return isPriced ? { ...counts, cost: sum("cost") } : counts;
}

/** Prints what extracting these transcripts would spend. */
export async function printEstimate(
  transcripts: Map<string, EstimateOptions["transcript"]>,
  choice: ModelChoice | undefined,
  { json, ...options }: Omit<EstimateOptions, "transcript" | "model"> & { json?: boolean },
): Promise<void> {
  const model = choice && { traits: traitsOf(choice) };
  const files: (Estimate & { task: string })[] = [];
  for (const [task, transcript] of transcripts)
    files.push({ task, ...(await estimateExtraction({ ...options, transcript, model })) });
  const totalAt = (end: "low" | "high") =>
    totalOf(
      files.map((file) => file[end]),
      Boolean(model?.traits.price),
    );
  const [low, high] = [totalAt("low"), totalAt("high")];
  const chunks = files.reduce((sum, file) => sum + file.chunks, 0);
  const broken = files.filter(({ problem }) => problem);
  for (const { task, problem } of broken) say(plainLine(`unloop: cannot read ${task}: ${problem}`));
  if (broken.length) process.exitCode = EXIT.failed;
  if (json) return printJson({ status: broken.length ? "partial" : "succeeded", chunks, low, high, files });
  const row = (name: string, key: keyof Spend, format = compact) => [
    name,
    format(low[key] ?? 0),
    format(high[key] ?? 0),
  ];
  const rows = [
    ["", "Low", "High"],
    row("Requests", "requests"),
    row("Input tokens", "inputTokens"),
    row("Output tokens", "outputTokens"),
    ...(low.cost === undefined ? [] : [row("Cost", "cost", money)]),
  ];
  const unpriced = choice
    ? `The price of ${choice.model} is not known: set \`price\` in the config.`
    : "Name a --model for the cost.";
  print(
    [
      `${counted(chunks, "chunk")} to read, in ${files.filter((file) => file.chunks).length} of ${counted(files.length, "transcript")}. No model was called.`,
      ...textTable(rows),
      low.cost === undefined ? unpriced : "This is no limit: --batch-cost sets one.",
    ].join("\n"),
  );
}

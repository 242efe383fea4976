import { UsageError } from "../base/errors.js";
import { type LocalModel, type LocalOptions, local } from "../providers/local/model.js";
import type { ModelOptions } from "../providers/model.js";
import { Progress, progressBar } from "./progress.js";

/** Loads the model before any run starts, so that its download has a progress bar and spends no run's time. */
export async function openLocalModel(name: string, options: ModelOptions): Promise<LocalModel> {
  const { extraBody, maxTokens, maxTokensCeiling, contextWindow, price, strictTools } = options;
  const { temperature = options.temperature, seed, ...unknown } = extraBody ?? {};
  const [stray] = Object.keys(unknown);
  if (stray)
    throw new UsageError("invalid_model", `a local model takes temperature and seed in extraBody, not ${stray}`);
  const unsupported = (["effort", "structuredOutput", "query"] as const).find((setting) => options[setting]);
  if (unsupported) throw new UsageError("invalid_model", `a local model takes no ${unsupported}`);
  const threads = process.env.UNLOOP_THREADS ? Number(process.env.UNLOOP_THREADS) : undefined;
  let share = 0;
  let progress: Progress | undefined;
  const model = local(name, {
    ...{ maxTokens, maxTokensCeiling, contextWindow, price, strictTools },
    ...({ temperature, seed } as LocalOptions),
    threads,
    onDownload(received, total) {
      const passedTenth = !progress || Math.floor((received / total) * 10) > Math.floor(share * 10);
      const figures = () => `${model.id}: ${Math.floor(share * 100)}% of ${(total / 1e9).toFixed(1)} GB`;
      share = received / total;
      progress ??= new Progress((spinner) => [`${spinner} ${progressBar(share)} Downloading ${figures()}`]);
      if (passedTenth && !progress.isLive) progress.line(`Downloading ${figures()}`);
    },
  });
  await model.load().finally(() => progress?.stop());
  return model;
}

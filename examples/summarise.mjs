// node summarise.mjs FILE BASE_URL MODEL
import { readFile, rename, writeFile } from "node:fs/promises";
import { openaiCompatible, runAgent } from "unloop";
import { z } from "zod";

const [file, baseURL, model] = process.argv.slice(2);
const text = await readFile(file, "utf8");
const point = z.strictObject({ claim: z.string().min(1), quote: z.string().min(1) });

const { status, output, errors } = await runAgent({
  model: openaiCompatible(model, { baseURL }),
  prompt: `Summarise this in a few points, each with an exact quote that supports it.\n\n${text}`,
  output: z.strictObject({ points: z.array(point).min(1) }),
  check: ({ points }) => points.flatMap(({ quote }) => (text.includes(quote) ? [] : `Not in the text: ${quote}`))[0],
});
if (status !== "succeeded") throw new Error(`${status}: ${errors[0]?.message}`);

// The commit. A rename is atomic, so the summary is whole or absent.
await writeFile(`${file}.tmp`, output.points.map(({ claim }) => `- ${claim}\n`).join(""));
await rename(`${file}.tmp`, `${file}.summary.md`);

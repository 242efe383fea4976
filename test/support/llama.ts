import { existsSync } from "node:fs";

export const lacksLlama = !existsSync("node_modules/node-llama-cpp") && !process.env.CI;
if (lacksLlama) process.stderr.write("Skipped the tests that run a local model: they need `npm run install:local`\n");

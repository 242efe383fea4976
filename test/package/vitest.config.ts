import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/package/*.check.ts"],
    globalSetup: ["test/package/pack.ts"],
    setupFiles: ["test/support/environment.ts"],
    testTimeout: 180_000,
    hookTimeout: 300_000,
    maxWorkers: 2,
  },
});

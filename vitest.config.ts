import { defineConfig } from "vitest/config";

/** These kill processes and meet the limits of a machine, which takes a fifth of all the time. */
const STRESS = ["test/batch-crashes.test.ts", "test/night.test.ts", "src/memory/folder/crash.test.ts"];

export default defineConfig(({ mode }) => ({
  test: {
    ...(mode === "stress"
      ? { include: STRESS }
      : { include: ["src/**/*.test.ts", "test/**/*.test.ts"], exclude: STRESS }),
    globalSetup: ["test/support/build.ts"],
    setupFiles: ["test/support/environment.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    // No test mocks a module, and loading the source anew for each file would take a fifth of the run.
    isolate: false,
    unstubEnvs: true,
  },
}));

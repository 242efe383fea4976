import { expect, it } from "vitest";
import { testsRunIn } from "./tests-run.js";

it.each([
  [5, "# tests 6\n# suites 1\n# pass 3\n# fail 2\n# skipped 1\n"],
  [7, "Test Suites: 1 failed, 1 total\nTests:       2 failed, 1 skipped, 5 passed, 8 total\n"],
  [4, " Test Files  1 passed (1)\n      Tests  \u001b[32m4 passed\u001b[39m | 2 skipped (6)\n"],
  [12, "\n  11 passing (40ms)\n  1 pending\n  1 failing\n"],
  [9, "===== 1 failed, 8 passed, 3 deselected in 0.21s =====\n"],
  [0, "2 skipped in 0.01s\n"],
  [3, "Ran 4 tests in 0.002s\n\nFAILED (failures=1, skipped=1)\n"],
  [6, "test result: ok. 4 passed; 0 failed; 1 ignored\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n"],
  [
    8,
    "[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 1 s\n[INFO] Tests run: 9, Failures: 0, Errors: 0, Skipped: 1\n",
  ],
  [0, "All 12 tides are in order.\n"],
])("counts %i in %j", (count, output) => {
  expect(testsRunIn(output)).toBe(count);
});

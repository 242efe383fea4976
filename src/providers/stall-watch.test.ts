import { afterEach, expect, it, vi } from "vitest";
import { StallWatch } from "./stall-watch.js";

afterEach(() => vi.useRealTimers());

it("waits for a buffered argument as long as the cap could take, and for text no longer than the limit", () => {
  vi.useFakeTimers();
  const stalls = { buffered: vi.fn(), text: vi.fn() };
  new StallWatch(undefined, 64_000, () => true, stalls.buffered);
  new StallWatch(undefined, 64_000, () => false, stalls.text);
  vi.advanceTimersByTime(400_000);
  expect(stalls.text).toHaveBeenCalled();
  expect(stalls.buffered).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1_400_000);
  expect(stalls.buffered).toHaveBeenCalled();
});

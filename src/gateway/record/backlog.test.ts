import { expect, test } from "vitest";
import { Backlog } from "./backlog.js";

const entry = (type, id, size = 0) => ({ type, id, bytes: new Uint8Array(size) });

test("past its limit, it lets in only the rest of the requests that have begun, until the store catches up", () => {
  const lines = [];
  const backlog = new Backlog((line) => lines.push(line), 100_000);
  const [first, large] = [entry("begin", "a"), entry("event", "a", 100_000)];
  const offered = [first, large, entry("begin", "b"), entry("end", "b"), entry("end", "a"), entry("begin", "c")];
  expect(offered.map((one) => backlog.add(one))).toEqual([true, true, false, false, true, false]);
  backlog.remove([first]);
  expect(lines).toEqual([expect.stringContaining("too far behind")]);
  backlog.remove([large]);
  expect(lines[1]).toMatch(/not recorded: 2$/);
  expect([backlog.add(entry("end", "c")), backlog.add(entry("begin", "d"))]).toEqual([false, true]);
});

import fc from "fast-check";
import { expect, it } from "vitest";
import { fingerprintOf } from "./fingerprint.js";

const of = (message, rest = {}) => fingerprintOf({ class: "environment", message, ...rest });

it("does not change between releases", () => {
  const cause = { class: "invalid_arguments", tool: "replace_file", field: "content" };
  expect(of("`replace_file` lacks `content`", cause)).toBe("v1-d8b7e7db3de2");
});

it.each([
  ["the reply was cut off after 400 output tokens", "the reply was cut off after 8192 output tokens"],
  ["`items[0].title` must be string", "`items[12].title` must be string"],
  ["HTTP 429: try again in 1m3.5s (req_011CXyzAb9)", "HTTP 429: Try again in 250ms (req_7f3a9c2b11)"],
  ["cannot write /tmp/a1/out.txt", "cannot write C:\\Users\\b\\other.txt"],
  ["cannot reach http://127.0.0.1:4001/v1", "cannot reach https://models.example/v1?key=2"],
  ["no commit 9fceb02d0ae5 for 3f2b8c1e-aaaa-4bbb-8ccc-0123456789ab", "no commit 1a2b3c4 for 7"],
  ['the branch "one" exists', "the branch 'two words' exists"],
])("joins %s and %s", (one, other) => expect(of(one)).toBe(of(other)));

it.each([
  ["HTTP 500: failed", "HTTP 503: failed"],
  ["`a` lacks `line1`", "`a` lacks `line2`"],
  ["`a` must be string", "`a` must be integer"],
  ["it can't read what it doesn't own", "it can't write what it doesn't own"],
])("keeps %s apart from %s", (one, other) => expect(of(one)).not.toBe(of(other)));

it("keeps classes, tools and fields apart", () => {
  const variants = [{}, { class: "limit" }, { tool: "a" }, { field: "a" }];
  expect(new Set(variants.map((rest) => of("same", rest))).size).toBe(4);
});

it("ignores amounts, whatever surrounds them", () => {
  const words = fc.stringMatching(/^[a-g ]{0,40}$/);
  fc.assert(
    fc.property(words, words, fc.nat(), fc.nat(), (before, after, one, other) => {
      expect(of(`${before} ${one} ${after}`)).toBe(of(`${before} ${other} ${after}`));
    }),
  );
});

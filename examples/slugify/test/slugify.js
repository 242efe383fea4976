import assert from "node:assert/strict";
import { test } from "node:test";
import { slugify } from "../src/slugify.js";

test("joins every word with a hyphen", () => {
  assert.equal(slugify("Tides of the North Sea"), "tides-of-the-north-sea");
});

test("drops punctuation", () => {
  assert.equal(slugify("Hello, world!"), "hello-world");
});

import { expect, it } from "vitest";
import { SPELLINGS, TOOLS } from "../../../test/support/spellings.js";
import { MarkupStream } from "./markup-stream.js";

const PING = { name: "ping", arguments: {} };

function releases(...chunks) {
  const stream = new MarkupStream(TOOLS);
  return [...chunks.map((chunk) => stream.push(chunk)), stream.end().rest];
}

it("releases plain text at once", () => {
  expect(releases("Hello", ", 1 < 2", " and <b>bold</b>.", ' {"id": 1}')).toEqual([
    "Hello",
    ", 1 < 2",
    " and <b>bold</b>.",
    ' {"id": 1}',
    "",
  ]);
});

it("holds a possible opener until it turns out to be none", () => {
  expect(releases("Wait <too", "th> more.")).toEqual(["Wait", " <tooth> more.", ""]);
  expect(releases("sa", "fe now.")).toEqual(["", "safe now.", ""]);
});

it("goes on releasing after a mention or a quoted call", () => {
  expect(releases("The <tool_call> tag opens it.", " More.").at(-2)).toBe(" More.");
  expect(releases(`So:\n\`\`\`\n${SPELLINGS.dsml([PING])}\n\`\`\`\nDone.`, " More.").at(-2)).toBe(" More.");
});

it("never releases a call, and gives the prose after it at the end", () => {
  const [head, tail] = [SPELLINGS.dsml([PING]).slice(0, 4), SPELLINGS.dsml([PING]).slice(4)];
  expect(releases(`Checking.\n\n${head}`, tail, "\nBack soon.")).toEqual(["Checking.", "", "", "\nBack soon."]);
});

it("holds back special tokens of an unknown dialect", () => {
  expect(releases("Checking.<|do|>", "ping<|done|>")).toEqual(["Checking.", "", ""]);
});

it("reads the reasoning field at the end", () => {
  expect(new MarkupStream(TOOLS).end(SPELLINGS.glm([PING]))).toMatchObject({ calls: [PING], rest: "" });
});

it("holds a caller's opener that is split between chunks", () => {
  const dialects = [{ name: "acme", opener: /DO (?<name>\w+) WITH /, body: { kind: "arguments" } }];
  const stream = new MarkupStream(TOOLS, { dialects });
  expect([..."Now.\nDO ping WITH {}"].map((letter) => stream.push(letter)).join("")).toBe("Now.");
  expect(stream.end()).toMatchObject({ calls: [PING], rest: "" });
});

import fc from "fast-check";
import { expect, it } from "vitest";
import { ERROR_BODIES } from "../../../test/support/error-bodies.js";
import { KNOWN_ERRORS } from "./known-errors.js";
import { readError } from "./read-error.js";

const wrapped = (message, more = {}) => ({ error: { message, ...more } });

it.each(ERROR_BODIES)("reads $server, from $source", ({ status, body, reading }) => {
  expect(readError({ status, body })).toMatchObject(reading);
  expect(readError({ status, body: JSON.stringify(body, null, 2) })).toMatchObject(reading);
});

it("has no row that no real body needs", () => {
  const readings = () => JSON.stringify(ERROR_BODIES.map((response) => readError(response)));
  const whole = readings();
  const idle = [...KNOWN_ERRORS].filter((row, at) => {
    KNOWN_ERRORS.splice(at, 1);
    const isIdle = readings() === whole;
    KNOWN_ERRORS.splice(at, 0, row);
    return isIdle;
  });
  expect(idle).toEqual([]);
});

it.each([
  [429, wrapped("Busy", { type: "engine_overloaded_error" }), { kind: "rate_limit" }],
  [403, wrapped("Forbidden"), { kind: "auth" }],
  [404, wrapped("no such model"), { kind: "fatal", message: "HTTP 404: no such model" }],
  [408, "", { kind: "transient" }],
  [413, "<html><h1>Request Entity Too Large</h1></html>", { kind: "overflow" }],
  [undefined, wrapped("Upstream is down", { code: 502 }), { kind: "transient", status: 502 }],
  [undefined, wrapped("No credits", { code: 402 }), { kind: "quota" }],
  [undefined, wrapped("Bad field", { type: "invalid_request_error" }), { kind: "fatal" }],
  [
    400,
    wrapped("max_completion_tokens is too large: 32768. qwen-2048b supports at most 16,384"),
    { maxTokens: 16_384 },
  ],
  [400, wrapped("[{'msg': 'Input should be a list', 'input': 'Is the prompt is too long?'}]"), { kind: "fatal" }],
  [400, wrapped("Unknown parameter: 'visits_per_day'"), { kind: "fatal" }],
])("reads HTTP %s %j", (status, body, expected) => {
  expect(readError({ status, body })).toMatchObject(expected);
});

it.each([
  ["Please try again in 1h2m3s.", 3_723_000],
  ["Please wait 60 seconds before retrying.", 60_000],
  ["Retry after 2 minutes 30 seconds", 150_000],
  ["Try again in 250 milliseconds", 250],
  ["Please try again in a few minutes, or retry in 3 different ways.", undefined],
])("reads the wait in %j", (message, expected) => {
  expect(readError({ status: 429, body: wrapped(message) }).retryAfterMs).toBe(expected);
});

it("waits for the end of OpenRouter's minute", () => {
  const metadata = { headers: { "X-RateLimit-Reset": String(Date.now() + 60_000) } };
  const body = wrapped("Rate limit exceeded: free-models-per-min.", { metadata });
  expect(readError({ status: 429, body }).retryAfterMs).toBeGreaterThan(0);
});

it("reads any body without throwing", () => {
  const field = fc.constantFrom("error", "message", "code", "status", "details", "metadata", "response", "raw");
  const { body } = fc.letrec((tie) => ({
    body: fc.oneof({ maxDepth: 4 }, fc.jsonValue({ maxDepth: 1 }), fc.dictionary(field, tie("body"))),
  }));
  fc.assert(
    fc.property(fc.constantFrom(undefined, 400, 429, 500), body, (status, given) => {
      expect(readError({ status, body: given }).message.length).toBeLessThan(402);
    }),
  );
});

it("reads retry-after as a date", () => {
  const header = (name) => (name === "retry-after" ? new Date(Date.now() + 3_600_000).toUTCString() : undefined);
  expect(readError({ status: 429, body: "", header }).retryAfterMs).toBeGreaterThan(3_000_000);
});

it("offers only an adaptation that would change the request", () => {
  const refused = { status: 400, body: wrapped("Invalid schema for function 'a'") };
  expect(readError(refused, ["no_strict"]).adaptation).toBe("no_strict");
  expect(readError(refused, []).kind).toBe("fatal");
});

it("takes no parameter of a refused tool for an option", () => {
  const body = wrapped("Unknown name at 'tools[0].function_declarations[2].parameters.properties[reasoning]'");
  expect(readError({ status: 400, body }, ["no_reasoning_echo"])).toMatchObject({ toolClue: { index: 2 } });
});

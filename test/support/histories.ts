import { expect } from "vitest";

/** Every call has an id of its own, and is answered, in order, by the message after it. */
export function expectPaired(messages) {
  const callsIn = (message) => message?.parts?.filter((part) => part.type === "call") ?? [];
  const ids = messages.flatMap(callsIn).map(({ id }) => id);
  expect(new Set(ids).size).toBe(ids.length);
  for (const [at, message] of [...messages, undefined].entries()) {
    expect(message?.results?.map(({ id }) => id) ?? []).toEqual(callsIn(messages[at - 1]).map(({ id }) => id));
    for (const made of callsIn(message))
      expect(made).toMatchObject({ name: expect.stringMatching(/^[\w-]+$/), arguments: {} });
  }
}

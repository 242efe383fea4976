import fc from "fast-check";
import { expect, test } from "vitest";
import { GrowingText } from "./growing-text.js";

test("holds its pieces in order, whenever it is read", () => {
  fc.assert(
    fc.property(fc.array(fc.string(), { size: "large" }), fc.nat(100), (pieces, readAt) => {
      const text = new GrowingText(">");
      for (const [at, piece] of pieces.entries()) {
        if (at === readAt) expect(String(text)).toBe(`>${pieces.slice(0, at).join("")}`);
        text.add(piece);
      }
      expect(String(text)).toBe(`>${pieces.join("")}`);
    }),
  );
});

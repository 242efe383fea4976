import fc from "fast-check";
import { expect, it } from "vitest";
import { withExactNumbers } from "./exact-numbers.js";

it("gives back the digits of any whole numbers, also of neighbours that round alike", () => {
  const ids = fc.tuple(fc.bigInt(-(10n ** 30n), 10n ** 30n), fc.array(fc.bigInt(0n, 9n), { maxLength: 5 }));
  fc.assert(
    fc.property(ids, ([first, steps]) => {
      const source = `{"note":"about ${first}","ids":[${steps.map((step) => first + step)}],"share":0.12345678901234568}`;
      expect(withExactNumbers(JSON.stringify(JSON.parse(source)), () => source)).toBe(source);
    }),
    { examples: [[[1234567890123456789n, [0n, 1n]]]] },
  );
});

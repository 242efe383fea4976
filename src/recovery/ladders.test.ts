import { describe, expect, it } from "vitest";
import {
  call,
  classesOf,
  dsmlCall,
  FACTS,
  NO_WAITING,
  NOTE,
  play,
  remediesOf,
  save,
  withoutBody,
} from "../../test/support/desk.js";

const filled = JSON.stringify({ name: "save", arguments: NOTE });
const saved = [{ name: "save", values: NOTE }];
const choicesOf = (requests) => requests.map(({ choice }) => choice.tool ?? choice);
const SOME = { facts: [{ subject: "tide", claim: "high at six" }] };

describe("a required value that keeps going missing", () => {
  it("gets a precise error first, with tools on", async () => {
    const { outcome, told, requests } = await play([withoutBody(), save(), "Done."]);
    expect(told(2)).toMatch(/`body` \(string\) is required.*Keys received: path/);
    expect(choicesOf(requests)).toEqual(["auto", "auto", "auto"]);
    expect(remediesOf(outcome)).toEqual(["invalid_arguments precise_error"]);
  });

  it("then a template, whose fill runs with no further request", async () => {
    const { outcome, ran, requests } = await play([
      withoutBody(),
      withoutBody(),
      `Here:\n\`\`\`json\n${filled}\n\`\`\``,
      "Done.",
    ]);
    expect(choicesOf(requests)).toEqual(["auto", "auto", "none", "auto"]);
    expect(ran).toEqual(saved);
    expect(outcome.recoveries.map(({ remedy, worked }) => [remedy, worked])).toEqual([
      ["precise_error", false],
      ["template_turn", true],
    ]);
  });

  it.each([
    ["bare arguments", JSON.stringify(NOTE)],
    ["markup", dsmlCall("save", NOTE)],
    ["a real call", save()],
  ])("takes a fill written as %s", async (_, fill) => {
    expect((await play([withoutBody(), withoutBody(), fill, "Done."])).ran).toEqual(saved);
  });

  it.each(["<<fill in: string>>", "...", "<body>", "your text here", "[file body]"])(
    "does not run a fill that says %s",
    async (body) => {
      const { ran } = await play([withoutBody(), withoutBody(), JSON.stringify({ ...NOTE, body }), filled, "Done."]);
      expect(ran).toEqual(saved);
    },
  );

  it("runs no other tool on a template turn", async () => {
    const { ran } = await play([withoutBody(), withoutBody(), dsmlCall("shell", { line: "rm -r ." }), filled, "Done."]);
    expect(ran).toEqual(saved);
  });

  it.each([
    [true, ["auto", "auto", "none", "none", "save", "none"]],
    [false, ["auto", "auto", "none", "none", "none", "none"]],
  ])("ends with its first cause (forced calls: %s)", async (forcedCalls, choices) => {
    const { outcome, requests } = await play(({ choice }) => (choice === "none" ? "Sorry." : withoutBody()), {
      traits: { forcedCalls },
    });
    expect(choicesOf(requests)).toEqual(choices);
    expect(outcome).toMatchObject({
      status: "failed",
      errors: [{ message: "`save` lacks `body`", tool: "save", field: "body", count: 6 }],
    });
  });

  it("leaves tools out once a server has ignored tool_choice", async () => {
    const { ran, requests } = await play([withoutBody(), withoutBody(), withoutBody(), filled, "Done."]);
    expect(choicesOf(requests)).toEqual(["auto", "auto", "none", "omit", "auto"]);
    expect(ran).toEqual(saved);
  });

  it("is not hidden by reading in between", async () => {
    const { requests } = await play([withoutBody(), call("find", { words: "a" }), withoutBody(), filled, "Done."]);
    expect(requests[3].choice).toBe("none");
  });

  it("can be met with reflection alone", async () => {
    const policy = { invalid_arguments: { remedies: ["reflect"] } };
    const { requests, told, ran } = await play([withoutBody(), filled, save(), "Done."], { policy });
    expect(choicesOf(requests)).toEqual(["auto", "none", "auto", "auto"]);
    expect(told(2)).not.toContain("fill in");
    expect(ran).toEqual(saved);
  });

  it("makes a claim of success partial, which a read does not mend", async () => {
    const { outcome } = await play([withoutBody(), "Saved.", call("find", { words: "a" }), "Saved, truly."]);
    expect(outcome).toMatchObject({ status: "partial", output: "Saved, truly." });
    expect(classesOf(outcome.errors)).toEqual(["invalid_arguments", "abandoned_call"]);
  });

  it("names the cause before the limit that ended the run", async () => {
    const { outcome } = await play(withoutBody, { limits: { turns: 2 } });
    expect(classesOf(outcome.errors)).toEqual(["invalid_arguments", "limit"]);
  });
});

describe("a run that must end in JSON", () => {
  const extract = (script, options = {}) => play(script, { output: FACTS, ...options });

  it("keeps its tools after prose, and loses them for one turn after three", async () => {
    const { outcome, requests } = await extract(["First a search.", "Soon.", "Nearly.", "Well.", JSON.stringify(SOME)]);
    expect(choicesOf(requests)).toEqual(["auto", "auto", "auto", "none", "auto"]);
    expect(outcome).toMatchObject({ status: "succeeded", output: SOME });
  });

  it("trusts an empty result only from a turn with tools", async () => {
    expect((await extract(["Soon.", '{"facts": []}'])).outcome.status).toBe("succeeded");
    const { outcome } = await extract(["Soon.", "Soon.", "Soon.", '{"facts": []}']);
    expect(outcome.status).toBe("failed");
    expect(outcome.output).toBeUndefined();
    expect(classesOf(outcome.errors)).toEqual(["prose", "forced_empty"]);
  });

  it("takes JSON that stands between sentences", async () => {
    expect((await extract([`Certainly! ${JSON.stringify(SOME)} That is all.`])).outcome.output).toEqual(SOME);
  });

  it("takes the caller's own test of emptiness", async () => {
    const isEmpty = ({ facts }) => facts.every(({ claim }) => claim.startsWith("high"));
    const { outcome } = await extract(["Soon.", "Soon.", "Soon.", JSON.stringify(SOME)], { isEmpty });
    expect(classesOf(outcome.errors)).toContain("forced_empty");
  });

  it("has a budget for each kind of failure", async () => {
    const broken = "<｜DSML｜function_calls>\n<｜DSML｜invoke>\n</｜DSML｜function_calls>";
    const script = [
      broken,
      broken,
      "",
      "Soon.",
      dsmlCall("find", { words: "tide" }),
      "{}",
      '{"facts": 1}',
      JSON.stringify(SOME),
    ];
    const { outcome, ran } = await extract(script);
    expect(outcome.output).toEqual(SOME);
    expect(ran).toEqual([{ name: "find", values: { words: "tide" } }]);
  });

  it.each([
    'If the search finds nothing I will answer {"facts": []} and stop.',
    'The answer will look like this:\n{"facts": []}\nBut let me search first.',
    `One way:\n{"facts": []}\nAnother:\n${JSON.stringify(SOME)}`,
    '{"facts": [{"subject": "tide", "claim": "hi',
  ])("takes no answer from %j", async (text) => {
    expect((await extract([text, JSON.stringify(SOME)])).requests).toHaveLength(2);
  });
});

describe("a policy", () => {
  it("can add a class, which a check then reports", async () => {
    const policy = { ...NO_WAITING, too_short: { budget: 1, remedies: ["precise_error"], status: "partial" } };
    const { outcome, told } = await play(["No.", "Nope."], {
      policy,
      check: () => ({ class: "too_short", message: "say more" }),
    });
    expect(told(2)).toContain("Say more");
    expect(outcome).toMatchObject({ status: "partial", errors: [{ class: "too_short", count: 2 }] });
  });

  it("can turn rescue off, as a tool can", async () => {
    const script = [dsmlCall("save", NOTE), save(), "Done."];
    for (const options of [{ policy: { leaked_markup: { mend: false } } }, { extras: { save: { rescue: false } } }]) {
      const { outcome, ran } = await play(script, options);
      expect(ran).toEqual(saved);
      expect(remediesOf(outcome)).toEqual(["leaked_markup ask_again"]);
    }
  });

  it.each([
    [{ cutoff: { budget: 1 } }, /cutoff is no built-in class/],
    [{ prose: { budjet: 1 } }, /unknown setting "budjet"/],
    [{ prose: { budget: -1 } }, /no whole number/],
    [{ prose: { remedies: ["pray"] } }, /unknown remedy "pray"/],
  ])("is refused when it is %j", (policy, message) => expect(play([], { policy })).rejects.toThrow(message));
});

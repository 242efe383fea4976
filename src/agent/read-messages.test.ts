import { expect, it, onTestFinished, vi } from "vitest";
import { call, play } from "../../test/support/desk.js";
import { expectPaired } from "../../test/support/histories.js";
import { png } from "../../test/support/media.js";
import { content } from "./content.js";
import { shownMessages } from "./shown-text.js";

const picture = { type: "image", mediaType: "image/png", data: png().toString("base64") };
const made = (id) => ({ id, type: "function", function: { name: "find", arguments: '{"words": "tide"}' } });

it("reads the usual messages, and mends a call with no result", async () => {
  const messages = [
    { role: "system", content: "Be brief." },
    {
      role: "user",
      content: [
        { type: "text", text: "What is this?" },
        { ...picture, data: png() },
      ],
    },
    { role: "assistant", content: null, tool_calls: [made("a"), made("b"), made("c")] },
    { role: "tool", tool_call_id: "c", content: "Third." },
    { role: "tool", tool_call_id: "a", content: "First." },
    { role: "assistant", content: "A tide table." },
    { role: "user", parts: [{ type: "text", text: "Thanks." }] },
  ];
  const [{ system, messages: sent }] = (await play(["Welcome."], { messages, prompt: undefined, system: "Be kind." }))
    .requests;
  expect(system).toBe("Be kind.\n\nBe brief.");
  expectPaired(sent);
  expect(sent).toMatchObject([
    { text: "What is this?", parts: [{}, picture] },
    { parts: [{ arguments: { words: "tide" } }, {}, {}] },
    {
      results: [
        { name: "find", content: "First." },
        { isError: true, content: expect.stringContaining("interrupted") },
        { content: "Third." },
      ],
    },
    { parts: [{ text: "A tide table." }] },
    { text: "Thanks." },
  ]);
});

it.each([
  [{ role: "user" }, "messages[0] must be"],
  [{ role: "user", content: "" }, "has no content"],
  [{ role: "human", content: "Hello." }, 'unknown role "human"'],
  [{ role: "user", content: [{ type: "input_audio" }] }, "messages[0].content[0] must be"],
  [{ role: "assistant", parts: [{ type: "tool-find" }] }, 'unknown type "tool-find"'],
  [{ role: "tool", tool_call_id: "a", content: "First." }, 'answers the call "a"'],
  [{ role: "assistant", content: "", toolInvocations: [{}] }, "has toolInvocations"],
  [null, "must be an object"],
])("refuses %j", async (message, problem) => {
  await expect(play([], { messages: [message] })).rejects.toThrow(problem);
});

it("takes a picture's data in any usual form, and names what is wrong with another", async () => {
  const bytes = png();
  const lines = picture.data.replace(/.{20}/g, "$&\r\n");
  for (const data of [
    bytes,
    new Uint8Array(bytes).buffer,
    lines,
    bytes.toString("base64url"),
    `data:image/png;base64,${picture.data}`,
  ]) {
    const { requests } = await play(["Black."], { prompt: [{ ...picture, mediaType: "IMAGE/PNG", data }] });
    expect(requests[0].messages).toEqual([{ role: "user", text: "", parts: [picture] }]);
  }
  for (const data of ["./tide.png", "", [1, 2], { type: "Buffer", data: [1] }])
    await expect(play([], { prompt: [{ ...picture, data }] })).rejects.toThrow("prompt[0] needs data");
  await expect(play([], { prompt: [{ type: "image", data: bytes }] })).rejects.toThrow("needs a mediaType");
});

it.each([png(), { shot: new Uint8Array(png()) }, [picture], { inner: content([picture]) }])(
  "sends no bytes that a tool gives as text, and says how to send them (%#)",
  async (value) => {
    const { told } = await play([call("find", { words: "x" }), "Sorry."], { results: { find: () => value } });
    expect(told(2)).toContain("content([...])");
    expect(told(2)).not.toMatch(/137|iVBOR/);
  },
);

it("takes a new picture for progress, and the same one for a loop", async () => {
  const looks = (_, count) => (count < 15 ? call("find", { words: "screen" }) : "Seen.");
  const statusWith = async (sideAt) =>
    (await play(looks, { results: { find: (_, count) => content([{ ...picture, data: png(sideAt(count)) }]) } }))
      .outcome.status;
  expect([await statusWith((count) => count), await statusWith(() => 8)]).toEqual(["succeeded", "failed"]);
});

it("warns once of an option that it does not know", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  for (const _ of [1, 2]) await play(["Yes."], { maxTurns: 3 });
  expect(warn.mock.calls.map(([message]) => message)).toEqual([
    expect.stringContaining('runAgent has no option "maxTurns"'),
  ]);
});

it("keeps a system message for the next turn, once, and does not show it", async () => {
  const rule = { role: "system", content: "Name no price." };
  const { outcome } = await play(["Hello."], { messages: [rule] });
  for (const messages of [outcome.messages, [rule, ...outcome.messages]]) {
    const [request] = (await play(["No."], { messages })).requests;
    expect([request.system, request.messages.length]).toEqual(["Name no price.", 3]);
  }
  expect(shownMessages(outcome.messages)).toHaveLength(2);
});

it("gives another library's calls ids and names that every provider takes", async () => {
  const turn = (id) => [
    { role: "assistant", content: null, tool_calls: [{ id, function: { name: "files.find", arguments: "" } }] },
    { role: "tool", tool_call_id: id, content: "Found." },
  ];
  const messages = [{ role: "user", content: "Look." }, ...["call_0", "call_0", "x".repeat(70)].flatMap(turn)];
  const [{ messages: sent }] = (await play(["Yes."], { messages })).requests;
  expectPaired(sent);
  expect(JSON.stringify(sent)).not.toMatch(/x{41}/);
});

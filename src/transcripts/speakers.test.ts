import { createHash } from "node:crypto";
import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { claude, codex, logOf } from "../../test/support/agent-logs.js";
import { extraction, jsonLines, opened } from "../../test/support/memory.js";

const usersWords = ({ shown }) => shown.filter(({ role }) => role === "user").map(({ text }) => text);
const read = async (groups) => usersWords(await extraction({ "log.jsonl": logOf(groups) }).extract());

test("in a Claude Code log, only a person's words are the user's", async () => {
  const refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";
  const reminder =
    "<system-reminder>\nThe user sent the following message:\nBe brief.\n\nPlease address this message</system-reminder>";
  expect(
    await read([
      claude.user("<ide_opened_file>Hidden.</ide_opened_file>Fix the <b>pager</b>."),
      claude.user(
        "<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>it</command-args>",
      ),
      claude.user("<bash-stdout>Hidden.</bash-stdout><bash-stderr></bash-stderr>"),
      claude.user("Stop hook feedback:\nHidden."),
      claude.user("Hidden.", { origin: { kind: "task-notification" } }),
      claude.user("[Request interrupted by user]"),
      claude.calls("Edit", {}, `${refusal}Use tabs.`, true),
      claude.calls("Read", {}, `${refusal}Hidden.${reminder}`),
      claude.queued("Also the list."),
      claude.queued("Hidden.", "task-notification"),
      claude.user(reminder),
    ]),
  ).toEqual(["Fix the <b>pager</b>.", "/review it", "Use tabs.", "Also the list.", "Be brief."]);
});

test("in a Codex rollout, only a person's words are the user's", async () => {
  const texts = [
    "# AGENTS.md instructions\n\n<INSTRUCTIONS>Hidden.</INSTRUCTIONS>",
    ...["skill", "user_shell_command", "turn_aborted", "subagent_notification"].map(
      (tag) => `<${tag}>Hidden.</${tag}>`,
    ),
    "# Context from my IDE setup:\n\n## Open tabs:\n- Hidden.\n\n## My request for Codex:\nFix the pager.",
    "What does <skill> mean?",
  ];
  expect(await read(texts.map(codex.user))).toEqual(["Fix the pager.", "What does <skill> mean?"]);
});

test.each([1, 2, 3])("a place that version 0.1.0 kept after message %i holds without its bookmark", async (count) => {
  const texts = ["<ide_opened_file>a</ide_opened_file>First.", "<bash-stdout>b</bash-stdout>", "Second."];
  const lines = [...claude.user(texts[0]), ...claude.calls("Bash", {}, "").slice(2), ...claude.user(texts[1])];
  const { extract, memory, transcript } = extraction({ "log.jsonl": jsonLines([...lines, ...claude.user(texts[2])]) });
  const digestOf = (...values) => createHash("sha256").update(JSON.stringify(values)).digest("base64url").slice(0, 22);
  const end = texts
    .slice(0, count)
    .reduce((digest, text) => digestOf(digest, [{ role: "user", text }]), digestOf(transcript));
  await extract(undefined, { transcript: { name: "other", content: "User: Hello.\nAssistant: Hello." } });
  opened(memory).ledger.database.run("insert into chunk_ends (digest, run) values (?, 'old')", `${end}.0.0`);
  appendFileSync(transcript, jsonLines(claude.queued("Third.")));
  expect(usersWords(await extract())).toEqual(count < 3 ? ["Second.", "Third."] : ["Third."]);
  expect((await extract()).output.result).toBe("nothing_new");
});

import { parentPort } from "node:worker_threads";
import { openJournal } from "../../journal/journal.js";
import { messageOf, UsageError } from "../../recovery/usage-error.js";
import type { Answer, Question } from "./journal-thread.js";
import { JournalWriter } from "./journal-writer.js";

const tell = (answer: Answer) => parentPort?.postMessage(answer);
let writer: JournalWriter | undefined;

async function answer(question: Question): Promise<string | undefined> {
  writer ??= new JournalWriter(await openJournal(), (warning) => tell({ warning }));
  for (const entry of question.entries) writer.write(entry);
  if (question.action === "metrics") return writer.metrics();
  await (question.action === "close" ? writer.close() : writer.settled());
  return undefined;
}

parentPort?.on("message", (question: Question) => {
  const { serial } = question;
  answer(question).then(
    (text) => tell({ serial, text }),
    (error: unknown) =>
      tell({ serial, error: messageOf(error), code: error instanceof UsageError ? error.code : undefined }),
  );
});

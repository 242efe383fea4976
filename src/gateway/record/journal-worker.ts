import { parentPort, workerData } from "node:worker_threads";
import { openJournal } from "../../journal/journal.js";
import { messageOf, UsageError } from "../../recovery/usage-error.js";
import type { Answer, Question, StoreOptions } from "./journal-thread.js";
import { JournalWriter } from "./journal-writer.js";
import { startRetention } from "./retention.js";

const { store, retentionMs }: StoreOptions = workerData;
const tell = (answer: Answer) => parentPort?.postMessage(answer);
const warn = (warning: string) => tell({ warning });
let writer: JournalWriter | undefined;
let stopRetention: (() => void) | undefined;

async function open(): Promise<JournalWriter> {
  const journal = await openJournal({ store });
  if (retentionMs) stopRetention = startRetention(journal.db, retentionMs, warn);
  return new JournalWriter(journal, warn);
}

async function answer({ entries, action }: Question): Promise<string | undefined> {
  writer ??= await open();
  await Promise.all(entries.map(writer.write, writer));
  if (action === "metrics") return writer.metrics();
  if (action !== "close") return undefined;
  stopRetention?.();
  await writer.close();
  return undefined;
}

parentPort?.on("message", (question: Question | "quit") => {
  if (question === "quit") process.exit();
  const { serial } = question;
  answer(question).then(
    (text) => tell({ serial, text }),
    (error: unknown) =>
      tell({ serial, error: messageOf(error), code: error instanceof UsageError ? error.code : undefined }),
  );
});

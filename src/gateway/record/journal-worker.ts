import { parentPort, workerData } from "node:worker_threads";
import type { Asked } from "../../base/rpc.js";
import { answerWith } from "../../base/rpc.js";
import { openJournal } from "../../journal/journal.js";
import type { JournalMessage, JournalWork, StoreOptions } from "./journal-thread.js";
import { JournalWriter } from "./journal-writer.js";
import { startRetention } from "./retention.js";

const { store, retentionMs }: StoreOptions = workerData;
const tell = (message: JournalMessage) => parentPort?.postMessage(message);
const warn = (warning: string) => tell({ warning });
let writer: JournalWriter | undefined;
let stopRetention: (() => void) | undefined;

async function open(): Promise<JournalWriter> {
  const journal = await openJournal({ store });
  if (retentionMs) stopRetention = startRetention(journal.db, retentionMs, warn);
  return new JournalWriter(journal, warn);
}

async function answer({ entries, action }: JournalWork): Promise<string> {
  writer ??= await open();
  await Promise.all(entries.map(writer.write, writer));
  if (action === "metrics") return writer.metrics();
  if (action !== "close") return "";
  stopRetention?.();
  await writer.close();
  return "";
}

parentPort?.on("message", async (asked: Asked<JournalWork> | "quit") => {
  if (asked === "quit") process.exit();
  tell(await answerWith(answer, asked));
});

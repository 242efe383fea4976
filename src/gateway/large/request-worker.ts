import { parentPort, workerData } from "node:worker_threads";
import type { RequestJournal } from "../record/entry.js";
import { startGateway } from "../server.js";
import type { ThreadMessage } from "./request-thread.js";

const tell = (message: ThreadMessage) => parentPort?.postMessage(message);
const journal: RequestJournal = {
  write: (entry) => tell({ entry }),
  metrics: () => Promise.reject(new Error("only the main thread serves the metrics")),
};
const report = (line: string) => tell({ line });

// The main thread has waited for the requests in flight by the time that it says to close.
const gateway = await startGateway({ ...workerData, port: 0, drainMs: 0, isThread: true, journal, report });
parentPort?.on("message", () => gateway.close().then(() => process.exit()));
tell({ url: gateway.url });

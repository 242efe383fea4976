/** All that the page can change. Each is a plain form that is answered with a redirect. */
import { type Context, Hono } from "hono";
import { UsageError } from "../../base/errors.js";
import { plainLine } from "../../base/plain-text.js";
import { cancelJobs } from "../../queue/control.js";
import { findGroup, MARKS, markGroups } from "../groups.js";
import { isRetryable, taskOf } from "../jobs.js";
import { localPath } from "./access.js";
import { batchPath, type PageServices } from "./view.js";

export const idIn = (context: Context): string => plainLine(context.req.param("id") ?? "");

const goBack = async (context: Context) => context.redirect(localPath((await context.req.parseBody()).back), 303);

/** Undoing a mark can also put a group back as regressed. */
const PAGE_MARKS = [...MARKS, "regressed"] as const;

export function actions(services: PageServices): Hono {
  const { journal } = services;
  const pending = new Map<string, Promise<string>>();

  /** A form that is sent twice shares the first one's work, and its answer. */
  function once(key: string, work: () => Promise<string>): Promise<string> {
    const promise = pending.get(key) ?? work().finally(() => pending.delete(key));
    pending.set(key, promise);
    return promise;
  }

  /** A task that is already running again, or has succeeded since the page was drawn, is left alone. */
  async function retry(id: string): Promise<string> {
    const task = await taskOf(journal.db, id);
    if (!task) throw new UsageError("unknown_job", `there is no job ${id}`);
    const { state } = task.current;
    if (state !== "succeeded" && (state !== "running" || task.isInterrupted)) await services.retry(task.own.id);
    return id;
  }

  return new Hono()
    .post("/groups/:id/mark", async (context) => {
      const form = await context.req.parseBody();
      const chosen = PAGE_MARKS.find((name) => name === form.mark);
      const forMs = form.for === undefined ? undefined : services.durationMs(String(form.for));
      if (!chosen) throw new UsageError("invalid_mark", `mark must be one of ${MARKS.join(", ")}`);
      if (form.for !== undefined && !forMs) throw new UsageError("invalid_mark", "for must be a duration, such as 7d");
      const { fingerprint } = await findGroup(journal.db, idIn(context));
      await markGroups(journal.db, [fingerprint], chosen, forMs);
      return goBack(context);
    })
    .post("/runs/:id/retry", async (context) => {
      const { run } = await journal.readRun(idIn(context));
      const task = await taskOf(journal.db, run.job_id);
      const isUnderWay = task?.current.state === "queued" || task?.current.state === "running";
      if (!task || !(isUnderWay || (isRetryable(task.current) && task.job.run_id === run.id)))
        throw new UsageError("not_retryable", "only the latest run of a job that did not succeed can be retried");
      await once(task.own.id, () => retry(task.own.id));
      return goBack(context);
    })
    .post("/jobs/:id/retry", async (context) => {
      await once(idIn(context), () => retry(idIn(context)));
      return goBack(context);
    })
    .post("/jobs/:id/revise", async (context) => {
      const { feedback } = await context.req.parseBody();
      const text = typeof feedback === "string" ? feedback.replaceAll("\r\n", "\n").trim() : "";
      if (!text) throw new UsageError("usage", "the feedback is empty");
      const id = idIn(context);
      return context.redirect(batchPath(await once(`${id} ${text}`, () => services.revise(id, text))), 303);
    })
    .on("POST", ["/jobs/:id/cancel", "/batches/:id/cancel"], async (context) => {
      await cancelJobs(journal, [idIn(context)]);
      return goBack(context);
    });
}

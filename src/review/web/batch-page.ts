import { html } from "hono/html";
import { UsageError } from "../../base/errors.js";
import { counted, whole } from "../../base/format.js";
import { queueDb } from "../../queue/tables.js";
import { readBoard, TASK_STATUSES } from "../board.js";
import { strandedBatches } from "../jobs.js";
import { batchPanel } from "./batch-panel.js";
import { filterChip, type Page } from "./layout.js";
import type { View } from "./view.js";

const PAGE_SIZE = 200;

export async function batchPage(view: View, id: string): Promise<Page> {
  const { db, now } = view;
  if (!(await queueDb({ db }).selectFrom("batches").select("id").where("id", "=", id).executeTakeFirst()))
    throw new UsageError("unknown_batch", `there is no batch ${id}`);
  const [status, offset] = [view.choice("status", TASK_STATUSES), view.number("after") ?? 0];
  const board = await readBoard(db, id, { status, offset, limit: PAGE_SIZE });
  const stranded = (await strandedBatches(db, now)).find((batch) => batch.id === id);
  const end = offset + board.tasks.length;
  const paging =
    (board.tasks.length < board.matching || !board.matching) &&
    html`<p class="more">${offset > 0 && html`<a href="${view.with({ after: Math.max(0, offset - PAGE_SIZE) })}">Earlier tasks</a>`}
      <span>${board.tasks.length ? `${whole(offset + 1)} to ${whole(end)} of ${whole(board.matching)}` : "No such task"}</span>
      ${end < board.matching && html`<a href="${view.with({ after: end })}">Later tasks</a>`}</p>`;
  const total = [...board.counts.values()].reduce((sum, count) => sum + count, 0);
  const body = html`<header class="page detail"><div>
      <nav class="crumbs"><a href="${view.link("/live")}">Live</a><span class="mono">${id}</span></nav>
      <h1>${counted(total, "task")}</h1>
      <p>Up to ${whole(board.settings.parallel)} at once. This page keeps itself up to date.${filterChip(view, "status")}</p>
    </div></header>${batchPanel(view, board, stranded, paging)}`;
  return { title: `Batch ${id}`, section: "Live", body, live: view.here };
}

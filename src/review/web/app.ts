import { readdirSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { html } from "hono/html";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { AccessGuard } from "../../base/access-guard.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { packagePath } from "../../base/own-package.js";
import { plainLine } from "../../base/plain-text.js";
import { METRICS_CONTENT_TYPE, metricsText } from "../../telemetry/metrics.js";
import { countUnderWay } from "../activity.js";
import { sentence } from "../format.js";
import { exportRun } from "../replay/export-run.js";
import { access } from "./access.js";
import { actions, idIn } from "./actions.js";
import { batchPage } from "./batch-page.js";
import { groupPage } from "./group-page.js";
import { layout, notice, type Page } from "./layout.js";
import { livePage } from "./live-page.js";
import { serveMedia } from "./media.js";
import { overviewPage } from "./overview.js";
import { remediesPage } from "./remedies-page.js";
import { runPage } from "./run-page.js";
import { runsPage } from "./runs-page.js";
import { type PageServices, View } from "./view.js";

const ASSETS = packagePath("dist/review/web/assets");
const ASSET_TYPES: Record<string, string> = { ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
const [SELF, NONE] = [["'self'"], ["'none'"]];

/** Should a model's text ever get through as markup, the browser would still neither run it nor fetch for it. */
const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    ...{ defaultSrc: NONE, baseUri: NONE, frameAncestors: NONE },
    ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF, formAction: SELF },
  },
  // With no referrer at all, a browser would send a form's Origin as "null".
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
});

/** The review's pages and `/metrics`. `report` hears of errors that are the server's own. */
export function reviewApp(services: PageServices, guard: AccessGuard, report: (error: unknown) => void): Hono {
  const { journal } = services;
  const app = new Hono().use(HEADERS, bodyLimit({ maxSize: 256 * 1024 }), access(guard));
  const page = (path: string, render: (view: View, id: string) => Promise<Page>) =>
    app.get(path, async (context) => {
      const view = new View(services, new URL(context.req.url));
      const content = await render(view, idIn(context));
      context.header("Cache-Control", "no-store");
      return context.html(layout(view, content, await countUnderWay(journal.db, view.now)));
    });
  page("/", overviewPage);
  page("/groups/:id", groupPage);
  page("/runs", runsPage);
  page("/runs/:id", runPage);
  page("/live", livePage);
  page("/batches/:id", batchPage);
  page("/remedies", remediesPage);
  app.get("/metrics", async (context) =>
    context.body(await metricsText(journal), 200, { "Content-Type": METRICS_CONTENT_TYPE }),
  );
  app.get("/runs/:id/recording", (context) => download(context, services));
  app.get("/media/:file", (context) => serveMedia(context, journal));
  app.route("/", actions(services));
  for (const name of readdirSync(ASSETS)) {
    const text = readFileSync(join(ASSETS, name), "utf8");
    app.get(`/assets/${name}`, (context) =>
      context.body(text, 200, { "Content-Type": `${ASSET_TYPES[extname(name)]}; charset=utf-8` }),
    );
  }
  app.notFound((context) => problem(context, 404, "there is no such page"));
  return app.onError((error, context) => {
    if (error instanceof HTTPException) return error.getResponse();
    if (error instanceof UsageError)
      return problem(context, error.code.startsWith("unknown_") ? 404 : 400, error.message);
    report(error);
    return problem(context, 500, messageOf(error));
  });
}

function problem(context: Context, status: 400 | 404 | 500, message: string) {
  const title = { 400: "That cannot be done", 404: "Not found", 500: "Something broke" }[status];
  const home = html`<a class="button" href="/">Back to the review</a>`;
  return context.html(notice("warning", title, `${sentence(plainLine(message))}.`, home), status);
}

async function download(context: Context, { journal }: PageServices) {
  const recording = await exportRun(journal, idIn(context));
  return context.body(`${JSON.stringify(recording, null, 2)}\n`, 200, {
    "Content-Type": "application/json",
    "Content-Disposition": `attachment; filename="${recording.run.id.replace(/[^\w-]/g, "_")}.json"`,
  });
}

import type { Context, MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { html } from "hono/html";
import { type AccessGuard, bearerToken } from "../../base/access-guard.js";
import { sentence } from "../format.js";
import { notice } from "./layout.js";

const COOKIE = "unloop_token";

/** A path on this server, whatever was asked for: a redirect must not lead anywhere else. */
export const localPath = (asked: unknown): string =>
  typeof asked === "string" && /^\/(?![/\\])[!-~]*$/.test(asked) ? asked : "/";

/** Programs send the token as a bearer. People type it once, so that it is in no address and no history. */
export function access(guard: AccessGuard): MiddlewareHandler {
  return async (context, next) => {
    const { req: request } = context;
    const visitor = { host: request.header("host"), origin: request.header("origin") };
    const token = bearerToken(request.header("authorization")) ?? getCookie(context, COOKIE);
    const refusal = guard.refusalOf({ ...visitor, token });
    if (refusal?.status === 403) return context.text(`${sentence(refusal.message)}.\n`, 403);
    if (request.path === "/sign-in" && request.method !== "POST") return context.redirect("/", 303);
    const isSigningIn = request.path === "/sign-in";
    if (!isSigningIn && (!refusal || request.path.startsWith("/assets/"))) return next();
    const { pathname, search } = new URL(request.url);
    if (request.method !== "POST") return askForToken(context, `${pathname}${search}`, false);
    const form = await request.parseBody();
    // An action has no page of its own to come back to.
    if (!isSigningIn) return askForToken(context, localPath(form.back), false, "Nothing was changed. ");
    // Another tab has signed in meanwhile.
    if (!refusal) return context.redirect(localPath(form.back), 303);
    const typed = String(form.token).trim();
    if (guard.refusalOf({ ...visitor, token: typed })) return askForToken(context, localPath(form.back), true);
    setCookie(context, COOKIE, typed, {
      httpOnly: true,
      sameSite: "Lax",
      secure: visitor.origin?.startsWith("https:"),
    });
    return context.redirect(localPath(form.back), 303);
  };
}

function askForToken(context: Context, back: string, wasWrong: boolean, remark = "") {
  const form = html`<form class="sign-in" method="post" action="/sign-in">
    <input type="hidden" name="back" value="${back}">
    <input type="password" name="token" aria-label="Access token" placeholder="Access token" autocomplete="current-password" autofocus required>
    <button class="button primary">Sign in</button>
  </form>`;
  const title = wasWrong ? "That is not the token" : "This server needs its token";
  context.header("WWW-Authenticate", "Bearer");
  return context.html(
    notice("lock", title, `${remark}The token is the value of UNLOOP_TOKEN where unloop serve was started.`, form),
    401,
  );
}

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { accessGuard, bearerToken } from "./access-guard.js";

const TOKEN = "0123456789abcdef0123";

describe("on loopback", () => {
  const guard = accessGuard();

  it("is where a server listens by default", () => {
    expect(guard.urlFor(7000)).toBe("http://127.0.0.1:7000");
    expect(accessGuard({ host: "[::1]" }).urlFor(7000)).toBe("http://[::1]:7000");
  });

  it.each(["127.0.0.1:7000", "LOCALHOST:7000", "[::1]:7000", "127.8.0.1"])("serves the host %s", (host) => {
    expect(guard.refusalOf({ host })).toBeUndefined();
    expect(guard.refusalOf({ host, origin: `http://${host.toLowerCase()}` })).toBeUndefined();
  });

  it.each([undefined, "", "site.example", "127.0.0.1.site.example", "site.example@127.0.0.1", "localhost/x"])(
    "refuses the host %s",
    (host) => expect(guard.refusalOf({ host })?.status).toBe(403),
  );

  it.each(["null", "", "https://site.example", "http://127.0.0.1:7001"])("refuses the origin %s", (origin) => {
    expect(guard.refusalOf({ host: "127.0.0.1:7000", origin })?.status).toBe(403);
  });
});

describe("on any other address", () => {
  it.each(["0.0.0.0", "::", "192.0.2.1", "review.example"])("does not start on %s without a token", (host) => {
    expect(() => accessGuard({ host })).toThrow(/set UNLOOP_TOKEN/);
  });

  it("does not start with a short token", () => {
    expect(() => accessGuard({ host: "0.0.0.0", token: "short" })).toThrow(/16 or more/);
  });

  it("serves the token's holder under any name, and still checks the origin", () => {
    const guard = accessGuard({ host: "0.0.0.0", token: TOKEN });
    const visitor = { host: "review.example", token: bearerToken(`Bearer ${TOKEN}`) };
    expect(guard.refusalOf({ ...visitor, origin: "https://review.example" })).toBeUndefined();
    expect(guard.refusalOf({ ...visitor, origin: "https://site.example" })?.status).toBe(403);
  });

  it("refuses every other token", () => {
    const guard = accessGuard({ host: "0.0.0.0", token: TOKEN });
    const near = fc.nat(TOKEN.length - 1).map((length) => TOKEN.slice(0, length));
    fc.assert(
      fc.property(fc.oneof(fc.string(), near, fc.constant(undefined)), (token) => {
        expect(guard.refusalOf({ host: "127.0.0.1", token })?.status).toBe(401);
      }),
    );
  });
});

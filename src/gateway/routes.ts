import { clip } from "../base/clip.js";
import { UsageError } from "../base/errors.js";
import type { Model } from "../providers/model.js";
import type { Quirks } from "../wires/chat/quirks.js";
import { SERVERS, STANDARD, serverAt } from "../wires/chat/quirks.js";
import type { Wire } from "../wires/wire.js";
import { WIRES } from "../wires/wires.js";
import { GatewayError } from "./gateway-error.js";
import type { GatewayOptions, RouteOptions } from "./settings.js";
import { Upstream } from "./upstream.js";
/** A model that requests can be sent to. */
export interface Destination {
  /** The server, or the model itself if it runs in this process. */
  via: Upstream | Model;
  /** Absent if it speaks whichever wire the client does. */
  wire: Wire | undefined;
  quirks: Quirks;
  /** In place of the name that the client gave. */
  model?: string;
  key?: string;
  passesKey: boolean;
}

interface Route {
  name: string;
  destination: Destination;
  fallbacks: readonly string[];
}

const isPattern = (name: string): boolean => name.includes("*");

/** Decides where each model name goes. It holds the connections, so no request can lead to any other host. */
export class Routes {
  /** For every request that no route takes. */
  readonly rest: Destination | undefined;
  private readonly routes: Route[];
  private readonly fallbacks: Destination[];

  constructor(options: GatewayOptions) {
    const { upstream, upstreamWire: wire, server, withholdKeys, model, routes = {}, fallbacks = [], observe } = options;
    if (observe && (wire || model || fallbacks.length || Object.keys(routes).length))
      throw new UsageError(
        "invalid_option",
        "--observe changes nothing, so it cannot translate, route, fall back or serve a model",
      );
    this.rest = model
      ? { via: model, wire: undefined, quirks: STANDARD, passesKey: false }
      : upstream === undefined
        ? undefined
        : serverDestination(upstream, { wire, server, passKey: !withholdKeys });
    this.routes = Object.entries(routes).map(([name, route]) => {
      const unknown = route.fallbacks?.find((other) => other === name || !Object.hasOwn(routes, other));
      if (unknown !== undefined) throw wrongRoute(name, `falls back to "${unknown}", which is no other route`);
      return { name, destination: this.destinationOf(name, route), fallbacks: route.fallbacks ?? [] };
    });
    this.fallbacks = fallbacks.map((fallback) => this.destinationOf(fallback.model ?? "*", fallback));
  }

  get isEmpty(): boolean {
    return !this.routes.length;
  }

  /** The names that a client can be told of. */
  get names(): string[] {
    const served = this.rest && !(this.rest.via instanceof Upstream) ? [this.rest.via.id] : [];
    return [...this.routes.map(({ name }) => name).filter((name) => !isPattern(name)), ...served];
  }

  /** Where a model's requests go, and then its fallbacks. None of the gateway's own repeats a model before it. */
  for(model: string): [Destination, ...Destination[]] {
    const destinations = this.routed(model);
    for (const fallback of this.fallbacks) {
      const isSame = (other: Destination) => other.via === fallback.via && (other.model ?? model) === fallback.model;
      if (!destinations.some(isSame)) destinations.push(fallback);
    }
    return destinations;
  }

  /** A whole name wins over a pattern, and then the first does. */
  private routed(model: string): [Destination, ...Destination[]] {
    const route = this.named(model) ?? this.routes.find(({ name }) => matches(name, model));
    if (route) return [route.destination, ...route.fallbacks.flatMap((name) => this.named(name)?.destination ?? [])];
    if (this.rest) return [this.rest];
    const known = this.routes.map(({ name }) => name).join(", ");
    throw new GatewayError(404, "unknown_model", `no route takes the model "${clip(model, 200)}". Routes: ${known}`);
  }

  close(): void {
    for (const destination of [this.rest, ...this.routes.map((route) => route.destination), ...this.fallbacks])
      if (destination?.via instanceof Upstream) destination.via.close();
  }

  private named(name: string): Route | undefined {
    return this.routes.find((route) => route.name === name);
  }

  private destinationOf(name: string, route: RouteOptions): Destination {
    const model = route.model ?? (isPattern(name) ? undefined : name);
    if (route.upstream !== undefined) return { ...serverDestination(route.upstream, route), model };
    if (!this.rest) throw wrongRoute(name, "needs an upstream, since the gateway has none of its own");
    const own = route.wire ?? route.server ?? route.key ?? route.passKey;
    if (own !== undefined) throw wrongRoute(name, "sets a wire, a server or a key, so it needs an upstream of its own");
    return { ...this.rest, model };
  }
}

const wrongRoute = (name: string, problem: string) => new UsageError("invalid_route", `the route "${name}" ${problem}`);

function serverDestination(upstream: string, { wire, server, key, passKey = false }: RouteOptions): Destination {
  const via = new Upstream(upstream);
  const known = server ?? serverAt(via.url.href);
  const quirks = { ...STANDARD, ...(known && SERVERS[known]) };
  return { via, wire: wire && WIRES[wire], quirks, key, passesKey: passKey && !key };
}

/** In linear time, since the name is a client's. */
function matches(pattern: string, name: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined || !name.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = name.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return name.length - last.length >= at && name.endsWith(last);
}

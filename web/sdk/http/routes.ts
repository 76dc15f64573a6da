// The routes that `offhand serve` and `offhand/fetch` share.

import { isObject } from "../router/subschemas.ts";
import type { BaseRequest, GenerateOptions, Offhand, Routing } from "../types.ts";
import { type BodyOptions, readJson } from "./body.ts";
import { streamText } from "./events.ts";
import { errorReply, HttpError, jsonReply } from "./replies.ts";

export type Service = Omit<Offhand, "dispose">;
export type RequestMethod = Exclude<keyof Service, "capabilities">;

/** Any of those methods, given a request that only the validator will look at. */
export type Ask = (request: unknown, options?: GenerateOptions) => Promise<object>;

export interface FetchOptions {
  /** For what a request's own `routing` leaves unsaid. */
  routing?: Routing;
  /** 8 MiB by default, which is also the most that a request may be. */
  maxBodyBytes?: number;
}

const POSTS = new Map<string, RequestMethod>([
  ["evaluate", "evaluate"],
  ["systemone", "evaluate"],
  ["preflight", "preflight"],
  ["teach", "teach"],
  ["call", "call"],
  ["extract", "extract"],
  ["generate", "generate"],
  ["embed", "embed"],
]);

/** In System One's shape, which wants a date that we do not have. */
async function listModels(service: Service): Promise<object> {
  const { backends } = await service.capabilities();
  const models = backends.map(({ backend, model, remote, tasks }) => ({
    name: model,
    description: `The ${remote ? "remote" : "local"} backend "${backend}": ${tasks.join(", ")}`,
    release_date: "",
  }));
  return { models };
}

const GETS = new Map<string, (service: Service) => Promise<object>>([
  ["capabilities", (service) => service.capabilities()],
  ["models", listModels],
]);

const PATH = /^(?:\/remote\/(?<remote>[^/]+))?\/v1\/(?<route>\w+)\/?$/;

/** A stock client can set its address but not `routing`, so the address is its opt-in. */
function routingTo(encodedName: string): Routing {
  let name = encodedName;
  try {
    name = decodeURIComponent(name);
  } catch {
    // A name that is not percent-encoded stands as it is.
  }
  return { primary: name, allow_remote: [name], fallback: false };
}

/** What is malformed is left for the validator. */
function withRouting(body: unknown, defaults: Routing): unknown {
  const own = isObject(body) && ((body as BaseRequest).routing ?? {});
  return isObject(own) ? { ...(body as object), routing: { ...defaults, ...own } } : body;
}

/** A browser names its user's locale, which says more of the text than the server's does. */
function withLocale(body: unknown, { headers }: Request): unknown {
  const locale = /^[a-z]{2,3}(-[a-z\d]{2,8}){0,4}(?![\w-])/i.exec(
    headers.get("accept-language") ?? "",
  );
  if (!locale || !isObject(body)) return body;
  return { ...body, locale: body.locale ?? locale[0] };
}

export function refuseMethod(request: Request, allow: string): Response | undefined {
  if (allow.split(", ").includes(request.method)) return undefined;
  const error = new HttpError(405, "method_not_allowed", `This address takes ${allow}.`);
  return errorReply(error, undefined, { allow });
}

function notFound(): HttpError {
  const list = (routes: Map<string, unknown>): string =>
    [...routes.keys()].map((name) => `/v1/${name}`).join(", ");
  const message = `There is no such address. POST to ${list(POSTS)}, or GET ${list(GETS)}.`;
  return new HttpError(404, "not_found", message);
}

/** Rejects only when the request's signal fires, or on a fault of our own. */
export async function respond(
  pending: Service | Promise<Service>,
  request: Request,
  options: FetchOptions & BodyOptions,
  path = new URL(request.url).pathname,
): Promise<Response> {
  let body: unknown;
  try {
    const { remote, route = "" } = PATH.exec(path)?.groups ?? {};
    const describe = GETS.get(route);
    if (describe) {
      return refuseMethod(request, "GET, HEAD") ?? jsonReply(await describe(await pending));
    }
    const method = POSTS.get(route);
    if (!method) throw notFound();
    const refusal = refuseMethod(request, "POST");
    if (refusal) return refusal;

    const routing = { ...options.routing, ...(remote && routingTo(remote)) };
    body = withRouting(await readJson(request, options), routing);
    if (method === "call" || method === "extract") body = withLocale(body, request);
    const service = await pending;
    const ask = (settings: GenerateOptions): Promise<object> =>
      (service[method] as Ask)(body, settings);
    const { signal, headers } = request;
    const streams = method === "generate" && headers.get("accept")?.includes("text/event-stream");
    return streams ? await streamText(ask, signal) : jsonReply(await ask({ signal }));
  } catch (error) {
    return errorReply(error, body);
  }
}

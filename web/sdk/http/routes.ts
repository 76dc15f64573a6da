// The routes that `offhand serve` and `offhand/fetch` share.

import { selectedBy } from "../router/request.ts";
import { isObject } from "../router/subschemas.ts";
import type { BaseRequest, GenerateOptions, Offhand, Routing } from "../types.ts";
import { type BodyOptions, readJson } from "./body.ts";
import { streamText } from "./events.ts";
import { completeChat } from "./openai/completions.ts";
import { createEmbeddings } from "./openai/embeddings.ts";
import { openAiErrorReply } from "./openai/errors.ts";
import { type Described, describeModel, listModels, named } from "./openai/models.ts";
import { readChatRequest } from "./openai/parameters.ts";
import { Crew } from "./openai/work.ts";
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

const describe = async (service: Service): Promise<Described[]> =>
  named((await service.capabilities()).backends);

const GETS = new Map<string, (service: Service) => Promise<object>>([
  ["capabilities", (service) => service.capabilities()],
  ["models", async (service) => listModels(await describe(service))],
]);

const OPENAI_POSTS = ["chat/completions", "embeddings"];

/** The end of a path. `offhand/fetch` takes anything before it as a base address. */
export const ROUTE =
  /(?:\/remote\/(?<remote>[^/]+))?\/v1\/(?<route>\w+|chat\/completions|models\/(?<model>[^/]+))\/?$/;

function decoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    // A name that is not percent-encoded stands as it is.
    return step;
  }
}

/** A stock client can set its address but not `routing`, so the address is its opt-in. */
function routingTo(name: string): Routing {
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

function notFound(route: string): HttpError {
  const list = (names: Iterable<string>): string =>
    [...names].map((name) => `/v1/${name}`).join(", ");
  const advice =
    route === "responses"
      ? "Use /v1/chat/completions: in the AI SDK, `openai.chat(MODEL)` in place of `openai(MODEL)`."
      : `POST to ${list([...POSTS.keys(), ...OPENAI_POSTS])}, or GET ${list(GETS.keys())}.`;
  return new HttpError(404, "not_found", `There is no such address. ${advice}`);
}

/** A request's `model` comes before a default `primary`. */
async function defaultRouting(
  service: Service,
  body: unknown,
  routing: Routing = {},
): Promise<Routing> {
  const { primary, ...rest } = routing;
  const selects = primary && isObject(body) && selectedBy(body.model, await describe(service));
  return selects ? rest : routing;
}

async function answerOpenAi(
  service: Service,
  route: string,
  body: unknown,
  http: Request,
): Promise<Response> {
  const { signal } = http;
  const crew = new Crew(await describe(service), isObject(body) ? body : {});
  if (route === "embeddings") return createEmbeddings(service, crew, body, signal);
  return completeChat({ service, crew, request: readChatRequest(withLocale(body, http)), signal });
}

async function answer(
  service: Service,
  method: RequestMethod,
  body: unknown,
  http: Request,
): Promise<Response> {
  const { signal, headers } = http;
  const request = method === "call" || method === "extract" ? withLocale(body, http) : body;
  const ask = (settings: GenerateOptions): Promise<object> =>
    (service[method] as Ask)(request, settings);
  const streams = method === "generate" && headers.get("accept")?.includes("text/event-stream");
  return streams ? streamText(ask, signal) : jsonReply(await ask({ signal }));
}

/** Rejects only when the request's signal fires, or on a fault of our own. */
export async function respond(
  pending: Service | Promise<Service>,
  request: Request,
  options: FetchOptions & BodyOptions,
  path = new URL(request.url).pathname,
): Promise<Response> {
  const match = ROUTE.exec(path);
  const { remote, route = "", model } = (match?.index === 0 && match.groups) || {};
  const isOpenAi = OPENAI_POSTS.includes(route);
  let body: unknown;
  try {
    const get = model
      ? async (service: Service) => describeModel(decoded(model), await describe(service))
      : GETS.get(route);
    if (get) return refuseMethod(request, "GET, HEAD") ?? jsonReply(await get(await pending));
    const method = POSTS.get(route);
    if (!method && !isOpenAi) throw notFound(route);
    const refusal = refuseMethod(request, "POST");
    if (refusal) return refusal;

    body = await readJson(request, options);
    const service = await pending;
    const routing = await defaultRouting(service, body, options.routing);
    body = withRouting(body, { ...routing, ...(remote && routingTo(decoded(remote))) });
    return await (method
      ? answer(service, method, body, request)
      : answerOpenAi(service, route, body, request));
  } catch (error) {
    return isOpenAi || model ? openAiErrorReply(error) : errorReply(error, body);
  }
}

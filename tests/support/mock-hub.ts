// Hugging Face as its own client sees it: a hub, a CDN on another origin, and a proxy before both.

import { createServer, request as forward, type IncomingHttpHeaders, type Server } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { type Exchange, type Fault, serve } from "./server.ts";
import { type Files, hashOf } from "./small-models.ts";

export const TOKEN = "hf_right0123456789";
/** The token of an account that has access to nothing. */
export const STRANGERS_TOKEN = "hf_stranger0123456789";

export interface Repo {
  commits: Record<string, Files>;
  refs: Record<string, string>;
  access?: "private" | "gated";
  movedTo?: string;
}

export interface Visit {
  server: "hub" | "cdn";
  url: string;
  headers: IncomingHttpHeaders;
}

/** No preflight passes, as on most static hosts. */
export const CORS = {
  "access-control-allow-origin": "*",
  "access-control-expose-headers": "ETag, Content-Range, X-Repo-Commit, X-Error-Code, RateLimit",
};

export const etagOf = (body: Buffer): string => `"${hashOf(body)}"`;

/** With an ETag, and with the range that was asked for unless If-Range names another version. */
export function sendVersioned({ request, response }: Exchange, body: Buffer): true {
  const etag = etagOf(body);
  const [, first, end] = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? "") ?? [];
  const last = end ? Number(end) : body.length - 1;
  if (!first || (request.headers["if-range"] ?? etag) !== etag) {
    response.writeHead(200, { etag, "content-length": body.length }).end(body);
  } else {
    response.writeHead(206, { etag, "content-range": `bytes ${first}-${last}/${body.length}` });
    response.end(body.subarray(Number(first), last + 1));
  }
  return true;
}

const ROUTES = [
  /^\/api\/(?<route>resolve-cache)\/models\/(?<name>[^/]+\/[^/]+)\/(?<revision>[^/]+)\/(?<file>.+)/,
  /^\/api\/models\/(?<name>[^/]+\/[^/]+)\/(?<route>revision|tree)\/(?<revision>[^/]+)$/,
  /^\/(?<name>[^/]+\/[^/]+)\/(?<route>resolve)\/(?<revision>[^/]+)\/(?<file>.+)/,
];

export async function mockHub(repos: Record<string, Repo>) {
  const blobs = new Map<string, Buffer>();
  const watched =
    (server: Visit["server"], answer: (exchange: Exchange) => unknown): Fault =>
    async (exchange) => {
      const { url = "", headers } = exchange.request;
      mock.visits.push({ server, url, headers });
      const body = server === "cdn" ? blobs.get(exchange.path) : undefined;
      if (!(await mock.faults[server]?.({ ...exchange, body }))) answer({ ...exchange, body });
      return true;
    };

  function answerAsHub(exchange: Exchange): unknown {
    const { request, response } = exchange;
    const [path] = request.url.split("?");
    const reply = (status: number, headers = {}, body?: unknown) =>
      response.writeHead(status, headers).end(body && JSON.stringify(body));
    const refuse = (status: number, code: string) => reply(status, { "x-error-code": code });
    const parts = ROUTES.map((pattern) => pattern.exec(path)?.groups).find(Boolean);
    if (!parts || (mock.isMirror && path.startsWith("/api/models/"))) return reply(404);

    const token = request.headers.authorization?.replace("Bearer ", "");
    if (token && ![TOKEN, STRANGERS_TOKEN].includes(token)) {
      return reply(401, { "x-error-message": "Invalid credentials in Authorization header" });
    }
    const { name, route, file } = parts;
    const repo = repos[name];
    const barred = token === TOKEN ? undefined : repo?.access;
    if (!repo || barred === "private") return refuse(token ? 404 : 401, "RepoNotFound");
    if (repo.movedTo) return reply(307, { location: request.url.replace(name, repo.movedTo) });
    if (barred && file) return refuse(token ? 403 : 401, "GatedRepo");

    const revision = decodeURIComponent(parts.revision);
    const commit = repo.refs[revision] ?? revision;
    const files = repo.commits[commit];
    if (!files) return refuse(404, "RevisionNotFound");
    if (route === "revision") return reply(200, {}, { id: name, sha: commit });
    const listing = Object.keys(files).map((each) => ({ type: "file", path: each }));
    if (route === "tree") return reply(200, {}, listing);

    response.setHeader("x-repo-commit", commit);
    const body = files[decodeURIComponent(file)];
    if (!body) return refuse(404, "EntryNotFound");
    if (route === "resolve-cache") return sendVersioned(exchange, body);
    if (!/\.(gguf|safetensors)$/.test(file)) {
      return reply(307, { location: `/api/resolve-cache/models/${name}/${commit}/${file}` });
    }
    blobs.set(`/${hashOf(body)}`, body);
    return reply(302, {
      location: `${cdn.url}/${hashOf(body)}?Signature=expiring`,
      "x-linked-etag": etagOf(body),
      "x-linked-size": body.length,
    });
  }

  const hub = await serve({ headers: CORS, fault: watched("hub", answerAsHub) });
  const cdn = await serve({
    headers: CORS,
    fault: watched("cdn", (exchange) => sendVersioned(exchange, exchange.body)),
  });
  const mock = {
    url: hub.url,
    visits: [] as Visit[],
    faults: {} as Partial<Record<Visit["server"], Fault>>,
    /** A mirror has the files and no API. */
    isMirror: false,
    close: () => Promise.all([hub.close(), cdn.close()]),
  };
  return mock;
}

export async function onLoopback(server: Server) {
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** Forwards plain HTTP and tunnels the rest, to loopback only. `login` is `user:password`. */
export async function mockProxy(login?: string) {
  const requests: string[] = [];
  const admits = ({ method, url, headers }): boolean => {
    requests.push(`${method} ${url}`);
    return !login || headers["proxy-authorization"] === `Basic ${btoa(login)}`;
  };
  const server = createServer((request, response) => {
    if (!admits(request)) return void response.writeHead(407).end();
    const { port, pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const target = { host: "127.0.0.1", port, path: pathname + search, method, headers };
    const onward = forward({ ...target, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    response.on("close", () => onward.destroy());
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (request, client) => {
    client.on("error", () => {});
    if (!admits(request)) return void client.end("HTTP/1.1 407 Sign in\r\n\r\n");
    const onward = connect(Number(request.url.split(":").at(-1)), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(onward).pipe(client);
    });
    onward.on("error", () => client.destroy());
    client.on("close", () => onward.destroy());
  });
  return { ...(await onLoopback(server)), requests };
}

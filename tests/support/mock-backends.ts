// Decision and chat servers on loopback, with each provider's limits, rounding, error bodies and CORS.

import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import type { ProviderName } from "../../web/sdk/types.ts";
import { answerChat, type ChatScript } from "./mock-chat.ts";
import { type ChatMock, describeServer, readChat, type Seen } from "./mock-chat-servers.ts";
import { answerDecisions, answerSystemOne, errorBody, objection } from "./mock-replies.ts";

/** A status makes the server fail with it, quoting the Authorization header as careless ones do. */
export type MockFault =
  | number
  | "hang"
  | "stall"
  | "cut"
  | "html"
  | "wrong_labels"
  | "oversized"
  | "truncated"
  | "refusal"
  | { redirect: string }
  | { status: number; body: string; headers?: Record<string, string> };

export interface MockOptions {
  provider?: ProviderName;
  apiKey?: string;
  /** By default, as the provider: closed for typesafe and laya, open for the rest. */
  cors?: boolean;
  fault?: MockFault;
  /** The probability of the winner: the first option that the state mentions, else the first. */
  top?: number;
  /** What the provider openai-chat replies. */
  script?: ChatScript;
  /** Which server it is. By default, one that says nothing of itself and reads everything. */
  chat?: ChatMock;
}

export interface MockRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
  /** Settles when the answer has been sent, or the client has hung up. */
  closed: Promise<unknown>;
}

export interface Mock {
  url: string;
  /** Every request so far, preflights included. */
  requests: MockRequest[];
  /** What a chat server's model was given, for each request that reached it. */
  seen: Seen[];
  /** These three may be changed while the server runs. */
  fault: MockFault | undefined;
  top: number;
  script: ChatScript;
  close(): Promise<void>;
}

const ROUTES: Partial<Record<ProviderName, string>> = {
  openai: "/v1/decisions",
  "openai-chat": "/v1/chat/completions",
};

function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** Returns false for a fault that only changes the answers. */
function misbehave(
  provider: ProviderName,
  fault: MockFault | undefined,
  request: MockRequest,
  response: ServerResponse,
): boolean {
  if (typeof fault === "number") {
    if (fault === 429 || fault === 503) response.setHeader("retry-after", "2");
    const message = `Failed for ${request.headers.authorization ?? "no key"}`;
    sendJson(response, fault, errorBody(provider, fault, message, request.text));
  } else if (typeof fault === "object") {
    if ("redirect" in fault) response.writeHead(307, { location: fault.redirect }).end();
    else response.writeHead(fault.status, fault.headers).end(fault.body);
  } else if (fault === "html") {
    response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html><h1>Sign in</h1>");
  } else if (fault === "oversized") {
    sendJson(response, 200, { padding: "x".repeat(4 * 2 ** 20) });
  } else if (fault === "stall" || fault === "cut") {
    response.writeHead(200).write('{"answers":', () => fault === "cut" && response.destroy());
  } else if (fault !== "hang") {
    return false;
  }
  return true;
}

export async function startMock(options: MockOptions = {}): Promise<Mock> {
  const { provider = "systemone", apiKey, chat = {} } = options;
  const { cors = provider !== "typesafe" && provider !== "laya" } = options;
  const route = ROUTES[provider] ?? "/v1/systemone";

  function handle(request: MockRequest, response: ServerResponse): void {
    const fail = (status: number, message: string): void =>
      sendJson(response, status, errorBody(provider, status, message, request.text));
    const authorized = !apiKey || request.headers.authorization === `Bearer ${apiKey}`;
    const description =
      provider === "openai-chat" && describeServer(chat, request.path, request.text);
    const isNative = request.path === "/api/chat" && chat.server === "ollama" && !chat.proxied;
    if (cors) {
      response.setHeader("access-control-allow-origin", "*");
      response.setHeader("access-control-allow-headers", "authorization, content-type");
    }

    // Kev checks its key before its CORS layer, and does not spare a preflight.
    if (request.method === "OPTIONS" && (provider !== "kev" || authorized)) {
      response.writeHead(cors ? 204 : 400).end();
    } else if (!authorized) {
      fail(401, `Incorrect API key provided: ${request.headers.authorization}`);
    } else if (description) {
      sendJson(response, 200, description);
    } else if (request.method !== "POST" || !(isNative || request.path.endsWith(route))) {
      fail(404, "Not found");
    } else if (misbehave(provider, mock.fault, request, response)) {
      return;
    } else if (provider === "openai-chat") {
      const seen = readChat(chat, JSON.parse(request.text), isNative);
      if (typeof seen === "string") {
        sendJson(response, 400, errorBody(isNative ? "ollama" : provider, 400, seen, ""));
        return;
      }
      mock.seen.push(seen);
      void answerChat(JSON.parse(request.text), seen, mock.script, response);
    } else {
      const refusal = objection(provider, request.text);
      const answer = provider === "openai" ? answerDecisions : answerSystemOne;
      if (refusal) fail(...refusal);
      else sendJson(response, 200, answer(JSON.parse(request.text), { provider, ...mock }));
    }
  }

  const server = createServer(async (incoming, response) => {
    const { method = "", url: path = "", headers } = incoming;
    const text = await readText(incoming).catch(() => undefined);
    if (text === undefined) return;
    const request = { method, path, headers, text, closed: once(response, "close") };
    mock.requests.push(request);
    handle(request, response);
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const mock: Mock = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    seen: [],
    fault: options.fault,
    top: options.top ?? 0.9,
    script: options.script ?? {},
    close: () =>
      new Promise((closed) => {
        server.close(() => closed());
        server.closeAllConnections();
      }),
  };
  return mock;
}

// Every address of the server, behind its guards.

import { createMcpHandler } from "@modelcontextprotocol/server";
import { Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { readJson } from "../sdk/http/body.ts";
import { errorReply, failureOf, HttpError, jsonReply } from "../sdk/http/replies.ts";
import { respond } from "../sdk/http/routes.ts";
import { OffhandError } from "../sdk/node.ts";
import { type Access, refuseHost, refuseOrigin, refuseToken } from "./guards.ts";
import { createMcpServer } from "./mcp.ts";
import { type Supervisor, stillLoading } from "./supervisor.ts";

export interface AppOptions extends Access {
  maxBodyBytes?: number;
}

const PREFLIGHT_CACHE_SECONDS = 600;
const JSON_RPC_PARSE_ERROR = -32700;

/** The body is read here, so that MCP has the same limits and refusals as the other routes. */
function mcpRoute(supervisor: Supervisor, limit?: number): (request: Request) => Promise<Response> {
  const handler = createMcpHandler(() => createMcpServer(supervisor.service));
  return async (request) => {
    if (request.method !== "POST") return handler.fetch(request);
    let parsedBody: unknown;
    try {
      parsedBody = await readJson(request, limit);
    } catch (thrown) {
      const { status, message, details: data } = failureOf(thrown);
      const error = { code: JSON_RPC_PARSE_ERROR, message, data };
      return jsonReply({ jsonrpc: "2.0", id: null, error }, status === 422 ? 400 : status);
    }
    return handler.fetch(request, { parsedBody });
  };
}

export function createApp(supervisor: Supervisor, options: AppOptions): Hono {
  const { maxBodyBytes } = options;
  const guard =
    (refuse: (request: Request, access: Access) => Response | undefined): MiddlewareHandler =>
    async ({ req }, next) =>
      refuse(req.raw, options) ?? next();
  const mcp = mcpRoute(supervisor, maxBodyBytes);

  return new Hono()
    .use(guard(refuseHost), guard(refuseOrigin))
    .use(
      // Only an allowed origin gets this far. A preflight never has the token.
      cors({
        origin: (origin) => origin,
        allowMethods: ["GET", "POST", "DELETE"],
        exposeHeaders: ["retry-after", "retry-after-ms", "www-authenticate"],
        maxAge: PREFLIGHT_CACHE_SECONDS,
      }),
    )
    .get("/healthz", () => jsonReply({ status: "alive" }))
    .get("/readyz", async () =>
      (await supervisor.isReady()) ? jsonReply({ status: "ready" }) : errorReply(stillLoading()),
    )
    .use(guard(refuseToken))
    .all("/mcp", ({ req }) => mcp(req.raw))
    .all("*", ({ req }) => respond(supervisor.service, req.raw, { maxBodyBytes }))
    .onError((error, { req }) => {
      if (error instanceof OffhandError) return errorReply(error);
      if (!req.raw.signal.aborted) console.error("offhand:", error);
      return errorReply(
        new HttpError(500, "internal", "The server failed. Its log has the cause."),
      );
    });
}

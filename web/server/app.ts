// Every address of the server, behind its guards.

import { createMcpHandler } from "@modelcontextprotocol/server";
import { Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { type BodyOptions, readJson } from "../sdk/http/body.ts";
import { errorReply, failureOf, HttpError, jsonReply, retryHeaders } from "../sdk/http/replies.ts";
import { respond } from "../sdk/http/routes.ts";
import { OffhandError } from "../sdk/node.ts";
import { limitBodies, type Metered } from "./body-budget.ts";
import { type Access, hasServerToken, refuseHost, refuseOrigin, refuseToken } from "./guards.ts";
import { createMcpServer } from "./mcp.ts";
import { MCP_PATH, type OAuth, refuseAccessToken, wellKnown } from "./oauth.ts";
import { type Supervisor, stillLoading } from "./supervisor.ts";

export interface AppOptions extends Access {
  maxBodyBytes?: number;
  oauth?: OAuth;
}

const PREFLIGHT_CACHE_SECONDS = 600;
const JSON_RPC_PARSE_ERROR = -32700;
const JSON_RPC_SERVER_ERROR = -32000;

/** The body is read here, so that MCP has the same limits and refusals as the other routes. */
function mcpRoute(
  supervisor: Supervisor,
): (request: Request, options: BodyOptions) => Promise<Response> {
  const handler = createMcpHandler(() => createMcpServer(supervisor.service));
  return async (request, options) => {
    if (request.method !== "POST") return handler.fetch(request);
    let parsedBody: unknown;
    try {
      parsedBody = await readJson(request, options);
    } catch (thrown) {
      const { status, message, details: data } = failureOf(thrown);
      const code = status === 503 ? JSON_RPC_SERVER_ERROR : JSON_RPC_PARSE_ERROR;
      const reply = { jsonrpc: "2.0", id: null, error: { code, message, data } };
      return jsonReply(reply, status === 422 ? 400 : status, retryHeaders(data));
    }
    return handler.fetch(request, { parsedBody });
  };
}

export function createApp(supervisor: Supervisor, options: AppOptions): Hono<Metered> {
  const { maxBodyBytes, oauth } = options;
  const guard =
    (refuse: (request: Request, access: Access) => Response | undefined): MiddlewareHandler =>
    async ({ req }, next) =>
      refuse(req.raw, options) ?? next();
  const authorize: MiddlewareHandler = async ({ req }, next) => {
    if (!oauth) return refuseToken(req.raw, options) ?? next();
    if (hasServerToken(req.raw, options)) return next();
    return (await refuseAccessToken(req.raw, req.path === MCP_PATH, oauth)) ?? next();
  };
  const mcp = mcpRoute(supervisor);

  return new Hono<Metered>()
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
    .all("/.well-known/*", ({ req }) => wellKnown(req.raw, oauth))
    .use(authorize, limitBodies())
    .all(MCP_PATH, ({ req, var: { meter } }) => mcp(req.raw, { maxBodyBytes, meter }))
    .all("*", ({ req, var: { meter } }) =>
      respond(supervisor.service, req.raw, { maxBodyBytes, meter }),
    )
    .onError((error, { req }) => {
      if (error instanceof OffhandError) return errorReply(error);
      if (!req.raw.signal.aborted) console.error("offhand:", error);
      return errorReply(
        new HttpError(500, "internal", "The server failed. Its log has the cause."),
      );
    });
}

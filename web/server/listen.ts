import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type AppOptions, createApp } from "./app.ts";
import type { Supervisor } from "./supervisor.ts";

/** How long the requests in flight have to finish once the server is told to stop. */
const GRACE_MS = 10_000;

export interface Listening {
  url: string;
  /** Takes no more requests, and resolves when those in flight have been answered or cut off. */
  close(): Promise<void>;
}

export async function listen(
  supervisor: Supervisor,
  options: AppOptions & { port: number },
): Promise<Listening> {
  // The relay must keep Node's own Request and Response.
  const settings = { overrideGlobalObjects: false };
  const server = createServer(getRequestListener(createApp(supervisor, options).fetch, settings));
  await once(server.listen(options.port, options.host), "listening");
  const { address, port } = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    close: async () => {
      const closed = once(server.close(), "close");
      // A connection that is kept alive falls idle only after its answer.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await closed;
      clearInterval(sweep);
      clearTimeout(cutOff);
    },
  };
}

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

/** With no OAuth resources, they are the address that it gets and that port of `localhost`. */
export async function listen(
  supervisor: Supervisor,
  options: AppOptions & { port: number },
): Promise<Listening> {
  const server = createServer();
  await once(server.listen(options.port, options.host), "listening");
  const { address, port } = server.address() as AddressInfo;
  const url = `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
  let { oauth } = options;
  if (oauth?.resources.length === 0) {
    const resources = [url, `http://localhost:${port}`].map((own) => new URL(own).origin);
    oauth = { ...oauth, resources };
  }
  const app = createApp(supervisor, { ...options, oauth });
  // The relay must keep Node's own Request and Response.
  server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  return {
    url,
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

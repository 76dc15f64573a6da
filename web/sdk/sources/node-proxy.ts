// A file of its own in the package, because undici is large and only a proxy's users need it.

import { EnvHttpProxyAgent, fetch, type RequestInit as UndiciInit } from "undici";

/** Through the proxies, unless `NO_PROXY` lists the host. An empty address stands for none. */
export function proxiedFetch(
  httpProxy: string,
  httpsProxy: string,
): (url: URL, init: RequestInit) => Promise<Response> {
  // Proxies commonly allow tunnels to port 443 alone, so plain HTTP is forwarded.
  const dispatcher = new EnvHttpProxyAgent({ httpProxy, httpsProxy, proxyTunnel: false });
  // Node's own fetch takes only the dispatchers of its own version of undici.
  return (url, init) =>
    fetch(url, { ...(init as UndiciInit), dispatcher }) as Promise<unknown> as Promise<Response>;
}

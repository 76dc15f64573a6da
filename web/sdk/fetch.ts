// The entry `offhand/fetch`: Offhand's HTTP API as a function, with no server and no network.

import { type FetchOptions, ROUTE, respond, type Service } from "./http/routes.ts";

export type { FetchOptions, Service };

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/**
 * A `fetch` for any client of `offhand serve`, System One or OpenAI. It answers from `offhand`, which
 * may still be loading, whatever base address the client has.
 */
export function createFetch(
  offhand: Service | Promise<Service>,
  options: FetchOptions = {},
): Fetch {
  const service = Promise.resolve(offhand);
  // A failed load is reported to each request instead.
  service.catch(() => {});
  return async (input, init) => {
    const target = input instanceof Request ? input : new URL(input, "http://offhand.invalid");
    const request = new Request(target, init);
    const { signal } = request;
    const path = ROUTE.exec(new URL(request.url).pathname)?.[0];
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(request.signal.reason));
      respond(service, request, options, path).then(resolve, reject);
    });
  };
}

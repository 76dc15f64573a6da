import type { Ask } from "../../../web/sdk/http/routes.ts";
import { load, OffhandError } from "../../../web/sdk/index.ts";
import type { Offhand } from "../../../web/sdk/types.ts";
import { HEAVY_REQUESTS, type HeavyRequest } from "../heavy-requests.ts";

export interface Waits {
  longestMs: number;
  /** Only if it was refused. */
  refusalMs?: number;
}

/** It needs a turn in the model's worker, and next to no work. */
const PROBE = {
  state: "Hello",
  questions: { a: { type: "noul", instructions: "Is it?" } },
} as const;

let offhand: Offhand;

export async function open(model: string): Promise<void> {
  offhand = await load({ model, threads: 1, kernel: "cpu" });
}

/** Sends one probe after another until the request ends, or is aborted after `mostMs`. */
export async function measure(name: string, mostMs: number): Promise<Waits> {
  const { method, make } = HEAVY_REQUESTS[name] as HeavyRequest;
  const request = make();
  const waits: Waits = { longestMs: 0 };
  let isRunning = true;
  const start = performance.now();
  const asked = (offhand[method] as Ask)(request, { signal: AbortSignal.timeout(mostMs) });
  const ended = asked
    .catch((error: Error) => {
      if (error.name === "TimeoutError") return;
      if (!(error instanceof OffhandError) || error.status !== 422) throw error;
      waits.refusalMs = performance.now() - start;
    })
    .finally(() => {
      isRunning = false;
    });
  // The last probe is sent after the end, and waits for an aborted job to be freed.
  for (let isLast = false; !isLast; ) {
    isLast = !isRunning;
    const sent = performance.now();
    await offhand.preflight(PROBE);
    waits.longestMs = Math.max(waits.longestMs, performance.now() - sent);
  }
  await ended;
  return waits;
}

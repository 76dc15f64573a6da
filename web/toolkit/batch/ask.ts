import { type EvaluateRequest, type Offhand, OffhandError, type Routing } from "../../sdk/index.ts";
import { type Outcome, type Route, type Target, targetsOf } from "./batch.ts";

export type Client = Pick<Offhand, "evaluate" | "preflight">;

const MAX_RETRIES = 3;
const MAX_RETRY_WAIT_MS = 60_000;

/** Resolves after the time, or as soon as the signal fires. */
export function wait(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", finish);
      resolve();
    };
    const timer = setTimeout(finish, ms);
    signal.addEventListener("abort", finish);
  });
}

/** An error is an outcome too. When a backend says how long to wait, this waits and asks again. */
async function askOne(
  offhand: Client,
  request: EvaluateRequest,
  signal: AbortSignal,
): Promise<Outcome> {
  for (let retries = 0; ; retries++) {
    try {
      return await offhand.evaluate(request, { signal });
    } catch (error) {
      signal.throwIfAborted();
      // A relay that was turned off ends the run. It is no fault of this row's.
      if (!(error instanceof OffhandError) || error.code === "remote_not_allowed") throw error;
      const delay = error.details.retry_after_ms;
      if (delay === undefined || delay > MAX_RETRY_WAIT_MS || retries === MAX_RETRIES) {
        return { error: error.toJSON() };
      }
      await wait(delay, signal);
    }
  }
}

/** Only this backend answers, and only this backend may see the row. */
export function routingFor({ backend, remote }: Target): Routing {
  return { primary: backend, fallback: false, ...(remote && { allow_remote: [backend] }) };
}

/**
 * Goes down a route as the router would. The router's own order is fixed at load, and takes in the
 * backends that are only there to be compared.
 */
export async function ask(
  offhand: Client,
  request: EvaluateRequest,
  route: Route,
  signal: AbortSignal,
): Promise<Outcome> {
  const start = performance.now();
  let outcome = await askOne(offhand, { ...request, routing: routingFor(route) }, signal);
  for (const target of targetsOf(route).slice(1)) {
    if (!("error" in outcome) || outcome.error.code === "invalid_request") break;
    const lostMs = performance.now() - start;
    const next = await askOne(offhand, { ...request, routing: routingFor(target) }, signal);
    if (!("error" in next)) {
      const elapsed_ms = next.provenance.elapsed_ms + lostMs;
      return { ...next, provenance: { ...next.provenance, elapsed_ms } };
    }
    // The first failure is reported, else the first refusal.
    if (outcome.error.code === "ineligible" && next.error.code !== "ineligible") outcome = next;
  }
  return outcome;
}

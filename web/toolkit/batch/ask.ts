import { type EvaluateRequest, type Offhand, OffhandError, type Routing } from "../../sdk/index.ts";
import { type Outcome, type Route, type Target, targetsOf } from "./batch.ts";

export type Client = Pick<Offhand, "evaluate" | "preflight">;

/** Whom a row is waiting for. */
export interface Wait extends Target {
  /** The pause that the backend has asked for. Without one, its answer is awaited. */
  pauseMs?: number;
}

export interface AskOptions {
  /** Stops the run, which then rejects with the signal's reason. Finished rows are kept. */
  signal: AbortSignal;
  onWait?: (wait: Wait) => void;
}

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

/** A relay that was turned off, or a model that was deleted, is no fault of a row's. */
function endsRun({ code, details }: OffhandError): boolean {
  return code === "remote_not_allowed" || details.reason === "not_cached";
}

/** An error is an outcome too. When a backend says how long to wait, this waits and asks again. */
async function askOne(
  offhand: Client,
  request: EvaluateRequest,
  target: Target,
  { signal, onWait }: AskOptions,
): Promise<Outcome> {
  for (let retries = 0; ; retries++) {
    onWait?.(target);
    try {
      return await offhand.evaluate({ ...request, routing: routingFor(target) }, { signal });
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof OffhandError) || endsRun(error)) throw error;
      const delay = error.details.retry_after_ms;
      if (delay === undefined || delay > MAX_RETRY_WAIT_MS || retries === MAX_RETRIES) {
        return { error: error.toJSON() };
      }
      onWait?.({ ...target, pauseMs: delay });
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
  options: AskOptions,
): Promise<Outcome> {
  const start = performance.now();
  let outcome = await askOne(offhand, request, route, options);
  for (const target of targetsOf(route).slice(1)) {
    if (!("error" in outcome) || outcome.error.code === "invalid_request") break;
    const lostMs = performance.now() - start;
    const next = await askOne(offhand, request, target, options);
    if (!("error" in next)) {
      const elapsed_ms = next.provenance.elapsed_ms + lostMs;
      return { ...next, provenance: { ...next.provenance, elapsed_ms } };
    }
    // The first failure is reported, else the first refusal.
    if (outcome.error.code === "ineligible" && next.error.code !== "ineligible") outcome = next;
  }
  return outcome;
}

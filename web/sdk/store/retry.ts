// When a request that failed is worth another try, and how long to wait for it.

import { OffhandError } from "../errors.ts";

const PASSING = ["offline", "interrupted", "host_error"];
/** Tries in a row that may bring no new byte. */
const TRIES = 3;
const RETRY_MS = 150;
/** The same for a host that asks for time. If it names none, the wait doubles from a second. */
const PATIENT_TRIES = 5;
/** In all. The hub counts requests in windows of five minutes. */
const MOST_WAIT_MS = 6 * 60_000;

/** `RateLimit` lists quotas, each with what remains (`r`) and the seconds until it is reset (`t`). */
function quotaReset(header: string): number {
  const spent = header.split(",").filter((quota) => !/;\s*r=0*[1-9]/.test(quota));
  return Math.max(...spent.map((quota) => Number(/;\s*t=(\d+)/.exec(quota)?.[1] ?? -Infinity)));
}

/** The wait that a refusal asks for, as an error's details. */
export function retryAfter(headers: Headers): { retry_after_ms?: number } {
  const after = headers.get("retry-after") ?? "";
  const wait = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
    quotaReset(headers.get("ratelimit") ?? "") * 1000,
  ].find(Number.isFinite);
  return wait === undefined ? {} : { retry_after_ms: Math.max(0, Math.ceil(wait)) };
}

export const mayPass = (error: unknown): error is OffhandError =>
  error instanceof OffhandError && PASSING.includes(error.details.reason);

/** Counts failures in a row. An abort needs no signal here, because it ends the worker. */
export class Retries {
  private failures = 0;
  private waitedMs = 0;

  constructor(private readonly impatient?: boolean) {}

  get isLastTry(): boolean {
    return this.failures >= TRIES - 1;
  }

  /** Resolves when it is time to try again, or throws `error` if there is no point. */
  async after(error: unknown): Promise<void> {
    if (!mayPass(error) || (this.impatient && error.details.reason !== "interrupted")) throw error;
    const { http_status, retry_after_ms: asked } = error.details;
    const isPatient = http_status === 429 || asked !== undefined;
    const unasked = isPatient ? 1000 * 2 ** this.failures : 0;
    this.failures++;
    const wait = Math.max(asked ?? unasked, RETRY_MS * this.failures ** 2);
    this.waitedMs += wait;
    if (this.failures >= (isPatient ? PATIENT_TRIES : TRIES) || this.waitedMs > MOST_WAIT_MS) {
      throw error;
    }
    await new Promise((resume) => setTimeout(resume, wait));
  }
}

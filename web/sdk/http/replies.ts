import type { ErrorData, OffhandError } from "../errors.ts";

type Failure = ErrorData & { status: number };

/** An `OffhandError` in all but its class, which belongs to another entry's bundle. */
export class HttpError extends Error {
  override readonly name = "OffhandError";
  readonly code: ErrorData["code"];
  readonly details: { reason: string };

  constructor(
    readonly status: number,
    reason: string,
    message: string,
    figures: object = {},
  ) {
    super(message);
    this.code = status < 500 ? "invalid_request" : "backend_failed";
    this.details = { reason, ...figures };
  }
}

export const isOurs = (error: unknown): error is OffhandError =>
  error instanceof Error && error.name === "OffhandError";

/** Anything but one of our errors, such as an abort's reason, is thrown on. */
export function failureOf(error: unknown): Failure {
  if (!isOurs(error)) throw error;
  const { code, status, message, details } = error;
  return { code, status, message, details };
}

export function idOf(request: unknown): string | number | null {
  const id = request instanceof Object && "id" in request ? request.id : null;
  return typeof id === "string" || typeof id === "number" ? id : null;
}

export const COMMON_HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

export function jsonReply(body: unknown, status = 200, headers: object = {}): Response {
  return new Response(`${JSON.stringify(body)}\n`, {
    status,
    headers: { "content-type": "application/json", ...COMMON_HEADERS, ...headers },
  });
}

export function retryHeaders({ retry_after_ms: wait }: ErrorData["details"]): object {
  if (wait === undefined) return {};
  return {
    "retry-after": String(Math.max(1, Math.ceil(wait / 1000))),
    "retry-after-ms": String(wait),
  };
}

/** OpenAI's name for the kind of a failure. */
export const errorType = (status: number): string =>
  status < 500 ? "invalid_request_error" : "server_error";

/** It has `type` and `param` because OpenAI's clients also meet the guards and `/v1/models`. */
export function errorReply(thrown: unknown, request?: unknown, headers: object = {}): Response {
  const failure = failureOf(thrown);
  const error = { ...failure, type: errorType(failure.status), param: null };
  const retry = retryHeaders(error.details);
  return jsonReply({ id: idOf(request), error }, error.status, { ...retry, ...headers });
}

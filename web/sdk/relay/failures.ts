// Turns a server's refusal into our error.

import { OffhandError } from "../errors.ts";
import { retryAfter } from "../store/retry.ts";
import { hideKey } from "./secrets.ts";

const QUOTED_CHARACTERS = 300;
const TOO_LONG =
  /max_tokens_exceeded|context.(length|size|window)|too (long|large)|exceeds? .*(token|context)/i;

const STATUSES: Record<number, [reason: string, advice: string]> = {
  400: ["rejected", "The server refused the request."],
  401: ["unauthorized", "The server wants a valid key. Check `apiKey`."],
  402: ["payment_required", "The account has no credit."],
  403: ["unauthorized", "The server refused access. Check `apiKey`."],
  404: ["not_found", "Check the backend's `url` and `model`."],
  422: ["rejected", "The server refused the request."],
  429: ["rate_limited", "There were too many requests. Try again later."],
  501: ["not_a_decision_model", "Load a decision model on the server."],
  503: ["overloaded", "The server is busy or still loading. Try again later."],
  529: ["overloaded", "The server is overloaded. Try again later."],
};

export const failure = (reason: string, message: string, details: object = {}): OffhandError =>
  new OffhandError("backend_failed", message, { reason, ...details });

/** The message in any of the servers' error bodies, without the request data that a 422 echoes. */
function messageIn(body: unknown): string {
  if (typeof body === "string") return body;
  if (Array.isArray(body)) return body.slice(0, 3).map(messageIn).join("; ");
  if (typeof body !== "object" || body === null) return "";
  const { error, message, detail, msg, error_type, loc } = body as Record<string, unknown>;
  const parts = [
    Array.isArray(loc) && loc.join("."),
    error_type,
    error ?? message ?? detail ?? msg,
  ];
  return parts.map(messageIn).filter(Boolean).join(": ");
}

export function quoteError(text: string, apiKey: string): string {
  let message: string;
  try {
    message = messageIn(JSON.parse(text));
  } catch {
    message = text.trimStart().startsWith("<") ? "" : text;
  }
  // Cutting to length comes last, or it could leave a piece of the key too short to recognise.
  const hidden = hideKey(message.slice(0, 20 * QUOTED_CHARACTERS), apiKey);
  return hidden
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, QUOTED_CHARACTERS);
}

export function statusError(
  { status, headers }: Response,
  text: string,
  apiKey: string,
): OffhandError {
  const [reason, advice] = STATUSES[status] ?? ["server_error", "The server failed."];
  // A refusal of the key is where servers quote it, in forms that no filter could list.
  const said = reason === "unauthorized" ? "" : quoteError(text, apiKey);
  const ending = `(HTTP ${status}${said && `: ${said}`})`;
  if (status === 413 || ([400, 422, 500].includes(status) && TOO_LONG.test(said))) {
    const message = `The input is too long for the server. Shorten it, or use another backend. ${ending}`;
    return new OffhandError("ineligible", message, { reason: "too_long", http_status: status });
  }
  return failure(reason, `${advice} ${ending}`, { http_status: status, ...retryAfter(headers) });
}

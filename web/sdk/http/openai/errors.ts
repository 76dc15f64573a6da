// Errors as OpenAI's clients read them.

import { pointerSteps } from "../../wording/outline.ts";
import { errorType, failureOf, HttpError, jsonReply, retryHeaders } from "../replies.ts";

/** From a field of our own requests to the parameter that it is made from. */
const PARAMETERS = new Map([
  ["schema", "response_format"],
  ["text", "messages"],
  ["state", "messages"],
  ["query", "messages"],
  ["questions", "response_format"],
  ["texts", "input"],
]);

export function badParameter(param: string, problem: string, reason = "invalid_value"): HttpError {
  return new HttpError(400, reason, `\`${param}\` ${problem}`, { param });
}

export function unsupported(param: string, problem: string): HttpError {
  return badParameter(param, problem, "unsupported_parameter");
}

export function openAiFailure(thrown: unknown): { status: number; error: object } {
  const { status: ours, message, details } = failureOf(thrown);
  const status = ours === 422 ? 400 : ours;
  const [field] = pointerSteps(details.fields?.[0]?.pointer ?? "");
  // The backend that failed may not be the one that the client named.
  const asked = details.attempts?.length === 1 ? `${details.attempts[0]?.backend}: ` : "";
  const error = {
    message: asked + message,
    type: errorType(status),
    param: details.param ?? (field ? (PARAMETERS.get(field) ?? field) : null),
    code: details.reason === "too_long" ? "context_length_exceeded" : details.reason,
    details,
  };
  return { status, error };
}

export function openAiErrorReply(thrown: unknown): Response {
  const { status, error } = openAiFailure(thrown);
  return jsonReply({ error }, status, retryHeaders(failureOf(thrown).details));
}

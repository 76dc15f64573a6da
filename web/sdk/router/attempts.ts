import { OffhandError } from "../errors.ts";
import type { Attempt, BaseResponse, CallResponse, EvaluateResponse } from "../types.ts";
import { unlessAborted } from "./abort.ts";
import type { Backend, BackendResult, JobName } from "./backend.ts";
import type { Queue } from "./queue.ts";
import type { Snapshot } from "./request.ts";

export interface QueuedBackend {
  backend: Backend;
  queue: Queue;
}

export interface Call {
  task: JobName;
  request: Snapshot;
  startedAt: number;
  /** Ends the call: on the caller's abort, on `dispose`, or with `deadline` as the reason. */
  stop: AbortController;
  deadline?: OffhandError;
  onText?: (text: string) => void;
}

const NO_ENGINE = { revision: null, quantization: null, kernel: null, threads: null };

const since = (start: number): number => Math.round((performance.now() - start) * 10) / 10;

export function asOffhandError(error: unknown): OffhandError {
  if (error instanceof OffhandError) return error;
  return new OffhandError("backend_failed", `The backend crashed. ${error}`, { reason: "crashed" });
}

function isUnsure({ response }: BackendResult, threshold: number): boolean {
  const { answers = {}, confidence = 1 } = response as Partial<EvaluateResponse & CallResponse>;
  return [{ confidence }, ...Object.values(answers)].some((one) => one.confidence < threshold);
}

/** A failure says more than a refusal does, and a passed deadline explains why asking stopped. */
function summarize(errors: OffhandError[], attempts: Attempt[], call: Call): OffhandError {
  const main =
    errors.find((error) => error === call.deadline) ??
    errors.find(({ code }) => code !== "ineligible") ??
    errors[0];
  if (!main) {
    const message = "There is no backend to ask. Give `load` a model or a backend.";
    return new OffhandError("ineligible", message, { reason: "no_backend", attempts });
  }
  const each = attempts.map(({ backend, message }) => `${backend}: ${message}`).join(" ");
  const message = attempts.length === 1 ? main.message : `No backend answered. ${each}`;
  return new OffhandError(main.code, message, { ...main.details, attempts });
}

/** Asks each backend in turn, once at most, until one answers the whole request. */
export async function askInTurn(
  candidates: readonly QueuedBackend[],
  call: Call,
): Promise<BaseResponse> {
  const { task, request, stop } = call;
  const { signal } = stop;
  const attempts: Attempt[] = [];
  const errors: OffhandError[] = [];
  let answered: { backend: Backend; result: BackendResult } | undefined;
  let streamed = false;

  const onText =
    call.onText &&
    ((text: string): void => {
      if (signal.aborted) return;
      streamed = true;
      try {
        call.onText?.(text);
      } catch (error) {
        stop.abort(error);
      }
    });

  for (const [index, { backend, queue }] of candidates.entries()) {
    const start = performance.now();
    try {
      const run = queue.run(signal, () =>
        backend.run(task, request.text, {
          signal,
          onText,
          now: request.now,
          locale: request.locale,
        }),
      );
      const result = await unlessAborted(signal, run);
      answered = { backend, result };
      const escalate = index < candidates.length - 1 && isUnsure(result, request.escalateBelow);
      const outcome = escalate ? "escalated" : "answered";
      attempts.push({ backend: backend.name, outcome, elapsed_ms: since(start) });
      if (!escalate) break;
    } catch (thrown) {
      if (signal.aborted && signal.reason !== call.deadline) throw signal.reason;
      const error = asOffhandError(signal.aborted ? signal.reason : thrown);
      if (error.code === "invalid_request") throw error;
      const { code: outcome, message, details } = error;
      const elapsed_ms = since(start);
      attempts.push({
        backend: backend.name,
        outcome,
        elapsed_ms,
        reason: details.reason,
        message,
      });
      errors.push(error);
      // Another backend's text would not continue what the caller has already shown.
      if (signal.aborted || streamed || !request.fallback) break;
    }
  }

  // An unsure answer is still an answer, so it stands if escalating it came to nothing.
  if (!answered) throw summarize(errors, attempts, call);
  const { backend, result } = answered;
  const provenance = {
    backend: backend.name,
    remote: backend.remote,
    ...(result.engine ?? NO_ENGINE),
    elapsed_ms: since(call.startedAt),
    attempts,
  };
  return { ...request.echo, ...result.response, provenance };
}

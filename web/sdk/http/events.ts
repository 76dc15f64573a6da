// Server-sent events.

import type { GenerateOptions } from "../types.ts";
import { COMMON_HEADERS, failureOf } from "./replies.ts";

/** `data` is one line. */
export type Send = (data: string, event?: string) => void;

/**
 * The reply starts with the first event, so a failure before any still gets its own status. A later
 * one goes to `sendFailure`.
 */
export function streamEvents(
  produce: (send: Send, signal: AbortSignal) => Promise<void>,
  sendFailure: (send: Send, error: unknown) => void,
  signal: AbortSignal,
): Promise<Response> {
  const stop = new AbortController();
  if (signal.aborted) stop.abort(signal.reason);
  signal.addEventListener("abort", () => stop.abort(signal.reason));
  let controller: ReadableStreamDefaultController<Uint8Array>;
  const body = new ReadableStream<Uint8Array>({
    start: (given) => {
      controller = given;
    },
    cancel: (reason) => stop.abort(reason),
  });
  const headers = { "content-type": "text/event-stream", ...COMMON_HEADERS };

  return new Promise((resolve, reject) => {
    let started = false;
    const send: Send = (data, event) => {
      const text = `${event ? `event: ${event}\n` : ""}data: ${data}\n\n`;
      controller.enqueue(new TextEncoder().encode(text));
      if (!started) resolve(new Response(body, { headers }));
      started = true;
    };
    produce(send, stop.signal)
      .catch((error) => (started ? sendFailure(send, error) : reject(error)))
      .then(() => controller.close())
      .catch((error) => controller.error(error));
  });
}

/** `text` for each piece, then `result` or `error`. */
export function streamText(
  generate: (options: GenerateOptions) => Promise<object>,
  signal: AbortSignal,
): Promise<Response> {
  return streamEvents(
    async (send, signal) => {
      const onText = (text: string): void => send(JSON.stringify({ text }), "text");
      send(JSON.stringify(await generate({ signal, onText })), "result");
    },
    (send, error) => send(JSON.stringify({ error: failureOf(error) }), "error"),
    signal,
  );
}

import { OffhandError } from "../errors.ts";
import { onAbort } from "../router/abort.ts";
import { failure, quoteError, statusError } from "./failures.ts";

export interface HttpRequest {
  url: string;
  apiKey: string;
  /** Without one, it is a GET. */
  body?: string;
  signal: AbortSignal;
  /** A server that hangs must not hold a request that has no deadline for ever. */
  timeoutMs: number;
  /** What to try when the server cannot be reached from a page. */
  corsAdvice: string;
}

/** A successful reply, whose body is read once, by `text` or by `pieces`. */
export interface Reply {
  isStream: boolean;
  text(): Promise<string>;
  pieces(): AsyncIterable<string>;
  /** A stream may take any time, as long as it keeps coming. */
  restartTimer(): void;
  /** The message in an error body, short and without the key. */
  quote(text: string): string;
}

/** Each token of a stream comes wrapped in a few hundred bytes. */
const MOST_STREAM_BYTES = 64 * 2 ** 20;

function unreachable({ url, corsAdvice }: HttpRequest, { cause }: Error): OffhandError {
  // A browser does not tell a script which of these it was.
  const inPage = globalThis.location
    ? `, that it allows this page's origin (CORS) and that the browser may reach it. ${corsAdvice}`
    : `, and its address and certificate (${(cause as { code?: string })?.code ?? "no cause given"}).`;
  const message = `The connection to ${new URL(url).origin} failed. Check that the server is running${inPage}`;
  return failure("unreachable", message);
}

async function* readPieces(
  response: Response,
  limit: number,
  lost: (error: Error) => never,
): AsyncGenerator<string> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  for (let bytes = 0; ; ) {
    const chunk = (await reader?.read().catch(lost))?.value;
    if (!chunk) break;
    bytes += chunk.length;
    if (bytes > limit)
      throw failure("reply_too_large", `The reply is over ${limit} bytes.`, { limit });
    yield decoder.decode(chunk, { stream: true });
  }
  yield decoder.decode();
}

async function join(pieces: AsyncIterable<string>): Promise<string> {
  let text = "";
  for await (const piece of pieces) text += piece;
  return text;
}

async function open(request: HttpRequest, restartTimer: () => void): Promise<Reply> {
  const { url, apiKey, body, signal } = request;
  const lost = (error: Error): never => {
    throw signal.aborted ? signal.reason : unreachable(request, error);
  };
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    // Any other header would fail Ollama's preflight.
    headers: {
      ...(body && { "content-type": "application/json" }),
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    },
    body,
    signal,
    redirect: "manual",
    credentials: "omit",
    referrerPolicy: "no-referrer",
  }).catch(lost);

  if (response.type === "opaqueredirect" || (response.status >= 300 && response.status < 400)) {
    const message =
      "The server redirected, which is never followed. Give the final address as `url`.";
    throw failure("redirect", message);
  }
  // Answers grow with the questions, and a server may indent them.
  const limit = 2 ** 20 + 8 * Math.min(body?.length ?? 0, 2 ** 21);
  const whole = (): Promise<string> => join(readPieces(response, limit, lost));
  if (!response.ok) throw statusError(response, await whole().catch(() => ""), apiKey);
  return {
    isStream: /^(text\/event-stream|application\/x-ndjson)/i.test(
      response.headers.get("content-type") ?? "",
    ),
    text: async () => {
      const text = await whole();
      if (!text.trimStart().startsWith("<")) return text;
      throw failure("bad_reply", "The reply is a web page, not JSON. Check the backend's `url`.");
    },
    pieces: () => readPieces(response, MOST_STREAM_BYTES, lost),
    restartTimer,
    quote: (text) => quoteError(text, apiKey),
  };
}

/** One request, never retried and never redirected. What `read` leaves of the reply is dropped. */
export async function send<Result>(
  request: HttpRequest,
  read: (reply: Reply) => Promise<Result>,
): Promise<Result> {
  const { signal, timeoutMs } = request;
  const stop = new AbortController();
  const stopWatching = onAbort(signal, () => stop.abort(signal.reason));
  const expire = (): void => {
    const message = `The server did not answer in ${timeoutMs} ms. Raise its \`timeoutMs\` if it is slow.`;
    stop.abort(new OffhandError("timeout", message, { reason: "no_reply" }));
  };
  let timer = setTimeout(expire, timeoutMs);
  const restartTimer = (): void => {
    clearTimeout(timer);
    timer = setTimeout(expire, timeoutMs);
  };
  try {
    return await read(await open({ ...request, signal: stop.signal }, restartTimer));
  } finally {
    clearTimeout(timer);
    stopWatching();
    stop.abort();
  }
}

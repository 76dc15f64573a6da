import { OffhandError } from "../errors.ts";
import { unavailable } from "./manifest.ts";
import { Retries, retryAfter } from "./retry.ts";
import { SeenBytes } from "./seen-bytes.ts";
import type { Bytes } from "./storage.ts";
import type { Network } from "./system.ts";

const STALL_SECONDS = 60;
const IMPATIENT_STALL_SECONDS = 5;

const HOW_TO_SIGN_IN = "In Node, set HF_TOKEN to a token that may read it. A browser needs a pack.";

/** By `X-Error-Code`. These are about a whole repository, and never mean that one file is absent. */
const HUB_REFUSALS = new Map([
  ["GatedRepo", `is in a gated repository. Ask for access on its page. ${HOW_TO_SIGN_IN}`],
  ["RepoNotFound", `is in a repository that is private or does not exist. ${HOW_TO_SIGN_IN}`],
  ["RevisionNotFound", "names a branch, tag or commit that the repository does not have."],
]);

/** An address for messages. Its query may hold a token. */
export function shown(url: URL): string {
  if (url.protocol === "file:") return decodeURIComponent(url.pathname);
  return url.origin + url.pathname;
}

export function reasonOf(error: unknown): string | undefined {
  return error instanceof OffhandError ? error.details.reason : undefined;
}

export function isHubRefusal(error: unknown): boolean {
  return error instanceof OffhandError && error.details.hub_error !== undefined;
}

function statusError(url: URL, { status, headers }: Response): OffhandError {
  const refusal = (reason: string, what: string, figures: object = {}): OffhandError =>
    unavailable(reason, `${shown(url)} ${what}`, {
      url: shown(url),
      http_status: status,
      ...figures,
    });
  const isMissing = status === 404 || status === 410;
  const hub_error = headers.get("x-error-code") ?? "";
  const byHub = HUB_REFUSALS.get(hub_error);
  if (byHub) return refusal(isMissing ? "not_found" : "unauthorized", byHub, { hub_error });
  if (isMissing) return refusal("not_found", `does not exist (HTTP ${status}).`);
  if (status === 401 || status === 403) {
    return refusal("unauthorized", `is private or does not exist (HTTP ${status}).`);
  }
  const asked = retryAfter(headers);
  const when = asked.retry_after_ms ? `in ${Math.ceil(asked.retry_after_ms / 1000)} s` : "later";
  const what =
    status === 429 ? "is over its host's rate limit (HTTP 429)" : `answered HTTP ${status}`;
  const reason = status === 429 || status >= 500 ? "host_error" : "http_error";
  return refusal(reason, `${what}. Try again ${when}.`, asked);
}

/** A browser does not tell a script why a request failed. */
function browserFetch(url: URL, init: RequestInit): Promise<Response> {
  return fetch(url, init).catch(() => {
    throw unavailable(
      "offline",
      `${shown(url)} could not be reached, and is not cached. Check the connection and, for ` +
        "another origin, that the host sends CORS headers and the page's CSP allows it.",
      { url: shown(url) },
    );
  });
}

/** One request, which is ended if its host goes silent. */
class Connection {
  private readonly stop = new AbortController();

  constructor(
    private readonly network: Network,
    private readonly url: URL,
  ) {}

  async open(init: RequestInit): Promise<Response> {
    const send = this.network.fetch ?? browserFetch;
    // The HTTP cache would hold a second copy of the model, and could keep a bad one.
    const settings = { cache: "no-store", signal: this.stop.signal, ...init } as const;
    const response = await this.unlessStalled(send(this.url, settings));
    // A browser gives a redirect that it did not follow the status 0.
    if (response.ok || (init.redirect === "manual" && response.status < 400)) return response;
    throw statusError(this.url, response);
  }

  async *read({ body }: Response): AsyncGenerator<Bytes> {
    const reader = body?.getReader();
    while (reader) {
      const { value } = await this.unlessStalled(reader.read()).catch(() => {
        throw interrupted(this.url);
      });
      if (!value) return;
      yield value;
    }
  }

  close(): void {
    this.stop.abort();
  }

  private unlessStalled<Value>(step: Promise<Value>): Promise<Value> {
    const seconds = this.network.impatient ? IMPATIENT_STALL_SECONDS : STALL_SECONDS;
    const giveUp = (): void => this.stop.abort(new Error(`no answer in ${seconds} s`));
    const timer = setTimeout(giveUp, seconds * 1000);
    return step.finally(() => clearTimeout(timer));
  }
}

/** A response's status and headers. Its body is dropped. */
export async function probe(network: Network, url: URL, init: RequestInit): Promise<Response> {
  for (const retries = new Retries(network.impatient); ; ) {
    const connection = new Connection(network, url);
    try {
      return await connection.open(init).finally(() => connection.close());
    } catch (error) {
      await retries.after(error);
    }
  }
}

/** The size that a host claims for a file: good for progress, and for nothing else. */
export async function claimedSize(network: Network, url: URL): Promise<number> {
  const { headers, status } = await probe(network, url, { headers: { range: "bytes=0-0" } });
  const size =
    status === 206 ? headers.get("content-range")?.split("/")[1] : headers.get("content-length");
  return Number(size) || 0;
}

/** Where in the file a response's body starts. A host may ignore Range and send everything. */
function firstByte(response: Response, asked: number, url: URL): number {
  if (response.status !== 206) return 0;
  if (response.headers.get("content-range")?.startsWith(`bytes ${asked}-`)) return asked;
  throw interrupted(url);
}

function interrupted(url: URL): OffhandError {
  const message = `The download of ${shown(url)} was cut short. Load again to carry on.`;
  return unavailable("interrupted", message, { url: shown(url) });
}

function changed(url: URL): OffhandError {
  const message = `${shown(url)} was replaced during its download. Load again for the new one.`;
  return unavailable("changed", message, { url: shown(url) });
}

/** A weak ETag does not promise the same bytes, and rules out the date too. */
function validatorOf({ headers }: Response): string | null {
  const etag = headers.get("etag");
  return etag?.startsWith("W/") ? null : (etag ?? headers.get("last-modified"));
}

/** All reads through one URL object see one version, such as that of a header and that of the rest. */
const seenThrough = new WeakMap<URL, SeenBytes>();

/**
 * A file's bytes, carrying on from where it was after a cut. `pinnedSize` is for a file whose hash
 * the caller checks, and is trusted. Any other file is of one version, or an error.
 */
export async function* download(
  network: Network,
  url: URL,
  pinnedSize?: number,
): AsyncGenerator<Uint8Array> {
  const isPinned = pinnedSize !== undefined;
  const seen = seenThrough.get(url) ?? new SeenBytes(network, () => changed(url));
  seenThrough.set(url, seen);
  let received = 0;
  let validator: string | null = null;

  async function* rest(connection: Connection, ranged: boolean): AsyncGenerator<Uint8Array> {
    const headers = new Headers(ranged ? { range: `bytes=${received}-` } : {});
    // In a browser it would need a preflight, which few hosts pass.
    if (ranged && validator && network.fetch) headers.set("if-range", validator);
    const response = await connection.open({ headers });
    let position = firstByte(response, ranged ? received : 0, url);
    const version = isPinned ? null : validatorOf(response);
    // A host may ignore If-Range, and send a piece of another version.
    if (position > 0 && version !== validator) throw interrupted(url);
    const chunks = connection.read(response);
    for await (const chunk of isPinned ? chunks : seen.check(chunks, position)) {
      const fresh = chunk.subarray(Math.max(0, received - position));
      position += chunk.length;
      if (fresh.length === 0) continue;
      // Only now is all that came before known to be of this version.
      validator = version;
      yield fresh;
    }
  }

  for (let retries = new Retries(network.impatient); ; ) {
    const connection = new Connection(network, url);
    // The last try asks for no range: a host may serve them wrongly, or CORS may hide the header.
    const ranged = received > 0 && !retries.isLastTry && (isPinned || validator !== null);
    try {
      for await (const chunk of rest(connection, ranged)) {
        received += chunk.length;
        retries = new Retries(network.impatient);
        yield chunk;
      }
      if (received >= (pinnedSize ?? 0)) return;
      throw interrupted(url);
    } catch (error) {
      if (received === pinnedSize) return;
      // Asked for what follows, the host says that the file ends here. It may be a shorter version.
      const endsHere = error instanceof OffhandError && error.details.http_status === 416;
      if (endsHere && isPinned) return;
      await retries.after(endsHere ? interrupted(url) : error);
    } finally {
      connection.close();
    }
  }
}

// A cap on the bytes of all request bodies that the server holds at once.

import type { MiddlewareHandler } from "hono";
import { type ByteStream, MAX_BODY_BYTES, type Meter } from "../sdk/http/body.ts";
import { OffhandError } from "../sdk/node.ts";

/** A body takes several times its size in memory, as bytes, text, values and the worker's copy. */
export const MAX_BYTES_IN_FLIGHT = 4 * MAX_BODY_BYTES;
const SMALL_BODY_BYTES = 64 * 2 ** 10;
/** Further room that only small bodies may take, so that large ones cannot shut them out. */
const RESERVE_BYTES = 16 * 2 ** 20;
/** A body that has been arriving for this long gives way when its room is needed. */
const SLOW_MS = 5000;
/** A refused sender that is silent for this long is taken to be waiting for the reply. */
const SILENCE_MS = 3000;

function noRoom(): OffhandError {
  const message = "The server holds too many request bodies. Try again, or send fewer at once.";
  return new OffhandError("busy", message, { reason: "bodies_in_flight", retry_after_ms: 1000 });
}

/** One request's share. Bytes count as they come, so a length that is only declared takes none. */
class Share {
  readonly since = performance.now();
  bytes = 0;
  isReleased = false;
  /** Fails the read, for as long as the client is still sending. */
  drop: (() => void) | undefined;
  private upload: ReadableStreamDefaultReader | undefined;

  constructor(
    private readonly budget: BodyBudget,
    readonly declared: number,
  ) {}

  /** The first stream is the client's. A second is the same body, decompressed. */
  readonly meter: Meter = (stream): ByteStream => {
    const reader = stream.getReader();
    const isUpload = !this.upload;
    this.upload ??= reader;
    return new ReadableStream({
      start: (controller) => {
        if (isUpload) this.drop = (): void => controller.error(noRoom());
      },
      pull: async (controller) => {
        const { value } = await reader.read();
        if (this.isReleased) throw noRoom();
        if (!value) {
          this.drop = undefined;
          return controller.close();
        }
        this.budget.take(this, value.length);
        controller.enqueue(value);
      },
    });
  };

  /**
   * Reads what is left of a refused body, which would otherwise pile up in its stream. Resolves
   * when the client has finished, has fallen silent, or has sent more than any body may hold.
   */
  discardRest(): Promise<void> {
    const { drop, upload } = this;
    if (!drop || !upload) return Promise.resolve();
    drop();
    return new Promise((resolve) => {
      const silence = setTimeout(resolve, SILENCE_MS).unref();
      const discard = async (): Promise<void> => {
        let bytes = 0;
        for (let read = await upload.read(); read.value; read = await upload.read()) {
          bytes += read.value.length;
          if (bytes > MAX_BODY_BYTES) resolve();
          silence.refresh();
        }
      };
      discard().then(resolve, resolve);
    });
  }
}

class BodyBudget {
  private held = 0;
  /** Those that hold any bytes. */
  private readonly shares = new Set<Share>();

  take(share: Share, bytes: number): void {
    const isSmall = Math.max(share.declared, share.bytes + bytes) <= SMALL_BODY_BYTES;
    const fits = (): boolean =>
      this.held + bytes <= MAX_BYTES_IN_FLIGHT + (isSmall ? RESERVE_BYTES : 0);
    for (const other of this.shares) {
      if (fits()) break;
      if (other === share || !other.drop || performance.now() - other.since < SLOW_MS) continue;
      other.drop();
      this.release(other);
    }
    if (!fits()) {
      this.release(share);
      throw noRoom();
    }
    this.held += bytes;
    share.bytes += bytes;
    this.shares.add(share);
  }

  release(share: Share): void {
    share.isReleased = true;
    if (this.shares.delete(share)) this.held -= share.bytes;
  }
}

export interface Metered {
  Variables: { meter: Meter };
}

/** Gives each request a `meter`, whose bytes count until the work on that request has ended. */
export function limitBodies(): MiddlewareHandler<Metered> {
  const budget = new BodyBudget();
  return async (context, next) => {
    const share = new Share(budget, Number(context.req.header("content-length") ?? 0));
    context.set("meter", share.meter);
    const release = (): void => budget.release(share);
    await next().catch((reason) => {
      // As when the client has hung up.
      release();
      throw reason;
    });
    const { body, status, headers } = context.res;
    const discarded = share.discardRest();
    if (body && headers.get("content-type")?.startsWith("text/event-stream")) {
      // Without back pressure, so that a client which does not read cannot keep its share.
      const events = new TransformStream({}, {}, { highWaterMark: Infinity });
      body.pipeTo(events.writable).then(release, release);
      context.res = new Response(events.readable, { status, headers });
      return;
    }
    release();
    // Many clients read no reply until they have sent everything, and would see only a reset.
    if (status === 503) await discarded;
  };
}

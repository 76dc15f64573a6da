import { OffhandError } from "../errors.ts";
import type { FileOptions } from "../types.ts";
import { buildId, type Handshake, staleFile } from "./build-id.ts";
import type { Host, WorkerHandle } from "./host.ts";
import type { FromWorker, Method, Methods } from "./protocol.ts";

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  onEvent?(value: unknown): void;
}

export interface CallHooks<Event> {
  /** Asks the worker to stop the call, which still settles when the worker answers. */
  signal?: AbortSignal;
  onEvent?: (event: Event) => void;
}

function workerFailure(reason: string, cause: string): OffhandError {
  const message = `The engine's worker stopped: ${cause}.`;
  return new OffhandError("backend_failed", message, { reason });
}

/** Calls into one worker. Every call settles, whatever becomes of the worker. */
export class Channel {
  /** Told when the worker dies or is closed. */
  onClose?: (reason: unknown) => void;
  private readonly worker: WorkerHandle;
  private readonly pending = new Map<number, PendingCall>();
  private nextId = 0;
  private build?: string;
  private closed?: { reason: unknown; terminated: Promise<void> };

  constructor(host: Host, files: FileOptions) {
    try {
      this.worker = host.spawn(files, {
        onMessage: (message) => this.receive(message),
        onDeath: (cause) => void this.close(workerFailure("worker_died", cause)),
      });
    } catch (error) {
      throw workerFailure("worker_died", `it could not start (${error})`);
    }
  }

  get alive(): boolean {
    return !this.closed;
  }

  /** Why the worker ended, unless it was asked to. */
  get crash(): OffhandError | undefined {
    const reason = this.closed?.reason;
    return reason instanceof OffhandError && reason.details.reason !== "disposed"
      ? reason
      : undefined;
  }

  async call<M extends Method>(
    method: M,
    args: Methods[M]["args"],
    { signal, onEvent }: CallHooks<Methods[M]["event"]> = {},
  ): Promise<Methods[M]["result"]> {
    if (this.closed) throw this.closed.reason;
    signal?.throwIfAborted();
    const id = this.nextId++;
    const cancel = (): void => this.worker.post({ kind: "cancel", id });
    this.worker.post({ kind: "call", id, method, args });
    this.worker.keepAlive(true);
    signal?.addEventListener("abort", cancel);
    try {
      return (await new Promise((resolve, reject) => {
        this.pending.set(id, { resolve, reject, onEvent });
      })) as Methods[M]["result"];
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.pending.delete(id);
      if (this.pending.size === 0 && !this.closed) this.worker.keepAlive(false);
    }
  }

  /** Ends the worker. Pending and later calls reject with `reason`. */
  close(reason: unknown = workerFailure("disposed", "it was disposed")): Promise<void> {
    if (!this.closed) {
      this.worker.keepAlive(true);
      this.closed = { reason, terminated: this.worker.terminate() };
      for (const call of this.pending.values()) call.reject(reason);
      this.onClose?.(reason);
    }
    return this.closed.terminated;
  }

  private receive(message: FromWorker | Handshake): void {
    if (message.kind === "hello") this.build = message.build;
    if (this.build !== buildId()) void this.close(staleFile("stale_worker", "The worker's script"));
    if (this.closed || message.kind === "hello") return;
    if (message.kind === "crash") {
      void this.close(workerFailure("crashed", message.cause));
      return;
    }
    const call = this.pending.get(message.id);
    if (message.kind === "result") call?.resolve(message.value);
    else if (message.kind === "error") call?.reject(OffhandError.from(message.error));
    else {
      try {
        call?.onEvent?.(message.value);
      } catch (error) {
        void this.close(error);
      }
    }
  }
}

/** Runs `work`, and ends the channel's worker if `signal` fires first. */
export async function closingOnAbort<Result>(
  channel: Channel,
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  const abort = (): void => void channel.close(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    return await work();
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

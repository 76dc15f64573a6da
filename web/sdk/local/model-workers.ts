import { OffhandError } from "../errors.ts";
import type { FileOptions, KernelTier, LoadOptions } from "../types.ts";
import { type CallHooks, Channel, closingOnAbort } from "./channel.ts";
import type { Host } from "./host.ts";
import { type LocalOptions, modelRequest } from "./options.ts";
import type { LoadedModel, LoadProgress, Method, Methods } from "./protocol.ts";

/** Past this, small models wait on memory or on efficiency cores, and the page is starved. */
const MOST_DEFAULT_THREADS = 4;
/** Answers between crashes earn no more, or a request that crashes could be retried without end. */
const MOST_RELOADS = 3;
const RELOAD_WINDOW_MINUTES = 10;

type Request = Methods["load"]["args"];
type Hooks = Pick<LoadOptions, "signal"> & { onProgress?: (progress: LoadProgress) => void };

interface Started {
  channel: Channel;
  helpers: Channel[];
  description: Omit<LoadedModel, "seats" | "digest"> & { threads: number; reload_reason?: string };
}

function chooseThreads(host: Host, wanted?: number): { threads: number; threads_reason?: string } {
  if (wanted === 1) return { threads: 1 };
  const threads = wanted ?? Math.min(host.cores(), MOST_DEFAULT_THREADS);
  const threads_reason = threads === 1 ? "The device reports one core." : host.sharingProblem();
  return threads_reason ? { threads: 1, threads_reason } : { threads };
}

async function stop({ channel, helpers }: Omit<Started, "description">): Promise<void> {
  await Promise.all([channel, ...helpers].map((each) => each.close()));
}

async function start(
  host: Host,
  files: FileOptions,
  request: Request,
  { signal, onProgress }: Hooks,
): Promise<Started> {
  const channel = new Channel(host, files);
  const helpers: Channel[] = [];
  channel.onClose = (reason): void => {
    for (const helper of helpers) void helper.close(reason);
  };
  try {
    return await closingOnAbort(channel, signal, async () => {
      // The helpers boot while the model loads.
      while (helpers.length < request.threads - 1) helpers.push(new Channel(host, files));
      const { seats, digest, ...loaded } = await channel.call("load", request, {
        onEvent: onProgress,
      });
      // So a reload gets this very model, whatever the cache or the folder holds by then.
      request.digest = digest;
      await Promise.all(
        helpers.map((helper, index) => {
          const seat = seats[index];
          if (!seat) return helper.close();
          // The engine would wait for ever for the rows that a dead helper had taken.
          helper.onClose = (reason): void => void channel.close(reason);
          return helper.call("servePool", seat);
        }),
      );
      return { channel, helpers, description: { ...loaded, threads: seats.length + 1 } };
    });
  } catch (error) {
    await stop({ channel, helpers });
    throw error;
  }
}

/** A model's worker and its helpers. After a crash, the next call starts them again from the cache. */
export class ModelWorkers {
  private readonly life = new AbortController();
  private reloading?: Promise<void>;
  private reloadTimes: number[] = [];

  private constructor(
    private started: Started,
    private readonly restart: (signal: AbortSignal) => Promise<Started>,
    private readonly device: { kernel: KernelTier; threads_reason?: string },
  ) {}

  static async load(host: Host, options: LocalOptions, hooks: Hooks): Promise<ModelWorkers> {
    const { threads, threads_reason } = chooseThreads(host, options.threads);
    const gpu = options.kernel === "webgpu" ? "asked" : options.kernel ? undefined : "if-faster";
    const request: Request = { ...modelRequest(host, options), threads, gpu };
    const started = await start(host, options, request, hooks);
    // The page's address or the working directory may have changed by the time of a crash.
    const files = { workerUrl: options.workerUrl && host.locate(options.workerUrl) };
    const restart = (signal: AbortSignal): Promise<Started> =>
      start(host, files, { ...request, refresh: false, cachedOnly: true }, { signal });
    return new ModelWorkers(started, restart, { kernel: request.kernel, threads_reason });
  }

  get alive(): boolean {
    return this.started.channel.alive;
  }

  get description(): Started["description"] & { kernel: KernelTier } {
    return { ...this.device, ...this.started.description };
  }

  async call<M extends Method>(
    method: M,
    args: Methods[M]["args"],
    hooks?: CallHooks<Methods[M]["event"]>,
  ): Promise<Methods[M]["result"]> {
    const { crash } = this.started.channel;
    if (crash) {
      this.reloading ??= this.reload(crash).finally(() => {
        this.reloading = undefined;
      });
      await this.reloading;
    }
    return this.started.channel.call(method, args, hooks);
  }

  async close(): Promise<void> {
    this.life.abort();
    await Promise.all([stop(this.started), this.reloading?.catch(() => {})]);
    // A reload may have finished just before it heard.
    await stop(this.started);
  }

  private async reload({ code, message, details }: OffhandError): Promise<void> {
    const refusal = (why: string): OffhandError => {
      this.started.description.reload_reason = why;
      return new OffhandError(code, `${message} ${why} Call load to start a new one.`, details);
    };
    const now = Date.now();
    this.reloadTimes = this.reloadTimes.filter((at) => now - at < RELOAD_WINDOW_MINUTES * 60_000);
    if (this.reloadTimes.length >= MOST_RELOADS) {
      throw refusal(`Its ${MOST_RELOADS} reloads in ${RELOAD_WINDOW_MINUTES} minutes are used up.`);
    }
    this.reloadTimes.push(now);
    // Their memory is returned before it is asked for again.
    await stop(this.started);
    this.life.signal.throwIfAborted();
    this.started = await this.restart(this.life.signal).catch((error: Error) => {
      throw refusal(`It could not be reloaded. ${error.message}`);
    });
  }
}

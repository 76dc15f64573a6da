import { OffhandError } from "../errors.ts";
import type { Backend, BackendResult, JobName, RunOptions } from "../router/backend.ts";
import type {
  BackendCapabilities,
  Eligibility,
  KernelTier,
  LoadOptions,
  TeachResponse,
} from "../types.ts";
import { Channel, closingOnAbort } from "./channel.ts";
import { neededModel, withModelName } from "./heads.ts";
import type { Host } from "./host.ts";
import { type LocalOptions, modelRequest } from "./options.ts";
import type { LoadedModel } from "./protocol.ts";

/** Past this, small models wait on memory or on efficiency cores, and the page is starved. */
const MOST_DEFAULT_THREADS = 4;

type Settings = LocalOptions & Pick<LoadOptions, "onProgress" | "signal"> & { name: string };
type Description = Omit<LoadedModel, "seats"> & { kernel: KernelTier; threads: number };

function chooseThreads(host: Host, wanted?: number): { threads: number; threads_reason?: string } {
  if (wanted === 1) return { threads: 1 };
  const threads = wanted ?? Math.min(host.cores(), MOST_DEFAULT_THREADS);
  const threads_reason = threads === 1 ? "The device reports one core." : host.sharingProblem();
  return threads_reason ? { threads: 1, threads_reason } : { threads };
}

/** A model in a worker of its own, with helper workers for its other threads. */
export class LocalBackend implements Backend {
  readonly remote = false;
  /** Jobs take turns, so a short request overtakes a batch. Each one holds working memory. */
  readonly slots = 4;
  private memoryUsed = 0;

  private constructor(
    readonly name: string,
    readonly channel: Channel,
    private readonly helpers: Channel[],
    private readonly description: Description,
  ) {}

  static async load(host: Host, settings: Settings): Promise<LocalBackend> {
    const { name, signal, onProgress } = settings;
    const request = modelRequest(host, settings);
    const { threads, threads_reason } = chooseThreads(host, settings.threads);
    const channel = new Channel(host, settings);
    const helpers: Channel[] = [];
    channel.onClose = (reason): void => {
      for (const helper of helpers) void helper.close(reason);
    };
    try {
      return await closingOnAbort(channel, signal, async () => {
        // The helpers boot while the model loads.
        while (helpers.length < threads - 1) helpers.push(new Channel(host, settings));
        const { seats, ...loaded } = await channel.call(
          "load",
          { ...request, threads },
          { onEvent: (progress) => onProgress?.({ backend: name, ...progress }) },
        );
        await Promise.all(
          helpers.map((helper, index) => {
            const seat = seats[index];
            if (!seat) return helper.close();
            // The engine would wait for ever for the rows that a dead helper had taken.
            helper.onClose = (reason): void => void channel.close(reason);
            return helper.call("servePool", seat);
          }),
        );
        const { kernel } = request;
        const description = { threads_reason, ...loaded, kernel, threads: seats.length + 1 };
        return new LocalBackend(name, channel, helpers, description);
      });
    } catch (error) {
      await Promise.all([channel, ...helpers].map((each) => each.close()));
      throw error;
    }
  }

  async run(task: JobName, request: string, options: RunOptions): Promise<BackendResult> {
    const { signal, onText, now, locale } = options;
    const { model, revision, quantization, kernel, threads } = this.description;
    const args = { task, request, now, locale, stream: onText !== undefined };
    const result = await this.channel
      .call("run", args, { signal, onEvent: onText })
      .catch((error) => {
        if (!(error instanceof OffhandError)) throw error;
        const { message, ...details } = neededModel(error.details, request, model);
        throw message
          ? new OffhandError(error.code, message, { ...error.details, ...details })
          : error;
      });
    const { head } = result as Partial<TeachResponse>;
    const response = { model, ...result, ...(head && { head: withModelName(head, model) }) };
    return { response, engine: { revision, quantization, kernel, threads } };
  }

  async preflight(request: string): Promise<Omit<Eligibility, "backend">> {
    const operation = { name: "preflight", args: {}, payload: request };
    const verdict = (await this.channel.call("operation", operation)) as Omit<
      Eligibility,
      "backend"
    >;
    return { ...verdict, ...neededModel(verdict, request, this.description.model) };
  }

  async capabilities(): Promise<BackendCapabilities> {
    this.memoryUsed = await this.channel.call("memoryUsed", null).catch(() => this.memoryUsed);
    const { threads_reason, cache_reason, ...description } = structuredClone(this.description);
    return {
      backend: this.name,
      remote: false,
      ready: this.channel.alive,
      ...description,
      ...(threads_reason && { threads_reason }),
      memory: { ...description.memory, used: this.memoryUsed },
      cached: cache_reason === undefined,
      ...(cache_reason && { cache_reason }),
    };
  }

  async dispose(): Promise<void> {
    await Promise.all([this.channel, ...this.helpers].map((each) => each.close()));
  }
}

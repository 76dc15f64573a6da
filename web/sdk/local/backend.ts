import { OffhandError } from "../errors.ts";
import type { Backend, BackendResult, JobName, RunOptions } from "../router/backend.ts";
import type { BackendCapabilities, Eligibility, LoadOptions, TeachResponse } from "../types.ts";
import { neededModel, withModelName } from "./heads.ts";
import type { Host } from "./host.ts";
import { ModelWorkers } from "./model-workers.ts";
import type { LocalOptions } from "./options.ts";
import type { KernelStatus } from "./protocol.ts";

type Settings = LocalOptions & Pick<LoadOptions, "onProgress" | "signal"> & { name: string };

/** A model in a worker of its own, with helper workers for its other threads. */
export class LocalBackend implements Backend {
  readonly remote = false;
  /** Jobs take turns, so a short request overtakes a batch. Each one holds working memory. */
  readonly slots = 4;
  private status: KernelStatus = { memory: { used: 0 } };

  private constructor(
    readonly name: string,
    readonly workers: ModelWorkers,
  ) {}

  get model(): string {
    return this.workers.description.model;
  }

  static async load(host: Host, settings: Settings): Promise<LocalBackend> {
    const { name, signal, onProgress } = settings;
    const workers = await ModelWorkers.load(host, settings, {
      signal,
      onProgress: (progress) => onProgress?.({ backend: name, ...progress }),
    });
    return new LocalBackend(name, workers);
  }

  async run(task: JobName, request: string, options: RunOptions): Promise<BackendResult> {
    const { signal, onText, now, locale } = options;
    const args = { task, request, now, locale, stream: onText !== undefined };
    const { result: sent, onGpu } = await this.workers
      .call("run", args, { signal, onEvent: onText })
      .catch((error) => {
        if (!(error instanceof OffhandError)) throw error;
        const { message, ...details } = neededModel(error.details, request, this.model);
        throw message
          ? new OffhandError(error.code, message, { ...error.details, ...details })
          : error;
      });
    const result: Exclude<typeof sent, string> = typeof sent === "string" ? JSON.parse(sent) : sent;
    const { model, revision, quantization, kernel, threads } = this.workers.description;
    const { head } = result as Partial<TeachResponse>;
    const response = { model, ...result, ...(head && { head: withModelName(head, model) }) };
    return {
      response,
      engine: { revision, quantization, kernel: onGpu ? "webgpu" : kernel, threads },
    };
  }

  async preflight(request: string, signal: AbortSignal): Promise<Omit<Eligibility, "backend">> {
    const operation = { name: "preflight", args: {}, payload: request };
    const verdict = (await this.workers.call("operation", operation, { signal })) as Omit<
      Eligibility,
      "backend"
    >;
    return { ...verdict, ...neededModel(verdict, request, this.model) };
  }

  async capabilities(): Promise<BackendCapabilities> {
    // Only a request reloads a model that has crashed.
    if (this.workers.alive) {
      this.status = await this.workers.call("status", null).catch(() => this.status);
    }
    const status = this.workers.alive ? this.status : { memory: { used: this.status.memory.used } };
    const { threads_reason, cache_reason, ...description } = structuredClone(
      this.workers.description,
    );
    return {
      backend: this.name,
      remote: false,
      ready: this.workers.alive,
      ...description,
      ...(threads_reason && { threads_reason }),
      ...status,
      memory: { ...description.memory, ...status.memory },
      cached: cache_reason === undefined,
      ...(cache_reason && { cache_reason }),
    };
  }

  dispose(): Promise<void> {
    return this.workers.close();
  }
}

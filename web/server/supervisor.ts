import type { Ask, RequestMethod, Service } from "../sdk/http/routes.ts";
import {
  type Attempt,
  type BaseResponse,
  type Capabilities,
  type GenerateOptions,
  type LoadOptions,
  type Offhand,
  OffhandError,
} from "../sdk/node.ts";

const LOADING_RETRY_MS = 2000;

/** Any request makes the SDK reload a model that has crashed, even a preflight of this. */
const NUDGE = {
  state: "Ready?",
  questions: { ready: { type: "choice", instructions: "Ready?", criteria: ["yes", "no"] } },
} as const;

interface Instance {
  opening: Promise<Offhand>;
  offhand?: Offhand;
  recovering?: Promise<void>;
  calls: Set<Promise<unknown>>;
}

export const unavailable = (reason: string, message: string): OffhandError =>
  new OffhandError("busy", message, { reason, retry_after_ms: LOADING_RETRY_MS });

export const stillLoading = (): OffhandError =>
  unavailable("loading", "The model is still loading. Try again shortly.");

function withoutRefresh(options: LoadOptions): LoadOptions {
  const backends = options.backends?.map((one) =>
    "provider" in one ? one : { ...one, refresh: false },
  );
  return { ...options, refresh: false, backends };
}

/** Keeps the models loaded for a long-lived process, even after the SDK has given up on one. */
export class Supervisor {
  readonly service: Service;
  private current: Instance | undefined;
  private readonly life = new AbortController();

  /** A request waits for a load for `loadWaitMs` at most, and is then `busy`. */
  constructor(
    private readonly open: (options: LoadOptions) => Promise<Offhand>,
    private options: LoadOptions,
    private readonly loadWaitMs?: number,
  ) {
    const method =
      (name: RequestMethod) =>
      (request: object, options?: GenerateOptions): Promise<never> =>
        this.use((offhand) => (offhand[name] as Ask)(request, options)) as Promise<never>;
    this.service = {
      evaluate: method("evaluate"),
      preflight: method("preflight"),
      teach: method("teach"),
      call: method("call"),
      extract: method("extract"),
      generate: method("generate"),
      embed: method("embed"),
      capabilities: () => this.use((offhand) => offhand.capabilities()) as Promise<Capabilities>,
    };
  }

  async load(): Promise<void> {
    await this.instance().opening;
  }

  /** A failure is only logged: the next request tries again, and hears of its own. */
  preload(): void {
    this.load().catch((error: Error) => {
      if (!this.life.signal.aborted) console.error(`offhand: ${error.message}`);
    });
  }

  async isReady(): Promise<boolean> {
    const instance = this.instance();
    return instance.offhand !== undefined && !(await this.recoverIfDead(instance));
  }

  async close(): Promise<void> {
    this.life.abort(unavailable("shutting_down", "The server is shutting down."));
    const offhand = await this.current?.opening.catch(() => undefined);
    await offhand?.dispose();
  }

  /** A load that fails is forgotten, so that the next request tries again. */
  private instance(): Instance {
    this.life.signal.throwIfAborted();
    if (this.current) return this.current;
    const opening = this.open({ ...this.options, signal: this.life.signal });
    const instance: Instance = { opening, calls: new Set() };
    this.current = instance;
    instance.opening.then(
      (offhand) => {
        instance.offhand = offhand;
      },
      () => {
        this.current = undefined;
      },
    );
    return instance;
  }

  private async loaded(): Promise<[Instance, Offhand]> {
    await this.instance().recovering;
    const instance = this.instance();
    return [instance, await instance.opening];
  }

  private inTime<Result>(loading: Promise<Result>): Promise<Result> {
    if (this.loadWaitMs === undefined) return loading;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(stillLoading()), this.loadWaitMs);
      loading.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private async use(work: (offhand: Offhand) => Promise<object>): Promise<object> {
    const [instance, offhand] = await this.inTime(this.loaded());
    const call = work(offhand);
    instance.calls.add(call);
    // Another backend may have answered for one that died.
    let attempts: Attempt[] | undefined;
    try {
      const result: Partial<BaseResponse> = await call;
      attempts = result.provenance?.attempts;
      return result;
    } catch (error) {
      if (error instanceof OffhandError) attempts = error.details.attempts;
      throw error;
    } finally {
      instance.calls.delete(call);
      if (attempts?.some(({ outcome }) => outcome === "backend_failed")) {
        await this.recoverIfDead(instance);
      }
    }
  }

  /** It does not wait for a request, because a server that is not ready may be sent none. */
  private async recoverIfDead(instance: Instance): Promise<boolean> {
    const described = await instance.offhand?.capabilities().catch(() => undefined);
    if (described?.backends.every(({ ready }) => ready)) return false;
    if (instance === this.current && !this.life.signal.aborted) {
      instance.recovering ??= this.recover(instance).finally(() => {
        instance.recovering = undefined;
      });
    }
    return true;
  }

  private async recover({ offhand, calls }: Instance): Promise<void> {
    console.error("offhand: a model's worker stopped, so it is being loaded again.");
    await offhand?.preflight(NUDGE).catch(() => {});
    const described = await offhand?.capabilities().catch(() => undefined);
    const why = described?.backends.find((one) => one.reload_reason)?.reload_reason;
    if (!why || this.life.signal.aborted) return;
    console.error(`offhand: ${why} The models are loaded afresh.`);
    // An update waits for a restart.
    this.options = withoutRefresh(this.options);
    this.current = undefined;
    this.preload();
    void Promise.allSettled(calls).then(() => offhand?.dispose());
  }
}

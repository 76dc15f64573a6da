import type { Ask, RequestMethod, Service } from "../sdk/http/routes.ts";
import {
  type Attempt,
  type BaseResponse,
  type Capabilities,
  type GenerateOptions,
  type Offhand,
  OffhandError,
} from "../sdk/node.ts";

const LOADING_RETRY_MS = 2000;

export type Open = (signal: AbortSignal) => Promise<Offhand>;

interface Instance {
  opening: Promise<Offhand>;
  offhand?: Offhand;
  calls: Set<Promise<unknown>>;
}

export const unavailable = (reason: string, message: string): OffhandError =>
  new OffhandError("busy", message, { reason, retry_after_ms: LOADING_RETRY_MS });

export const stillLoading = (): OffhandError =>
  unavailable("loading", "The model is still loading. Try again shortly.");

/** Keeps the models loaded for a long-lived process: after a crash, it loads them again. */
export class Supervisor {
  readonly service: Service;
  private current: Instance | undefined;
  private readonly life = new AbortController();

  /** A request waits for a load for `loadWaitMs` at most, and is then `busy`. */
  constructor(
    private readonly open: Open,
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
    return instance.offhand !== undefined && !(await this.replaceIfDead(instance));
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
    const instance: Instance = { opening: this.open(this.life.signal), calls: new Set() };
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

  private waitFor({ opening }: Instance): Promise<Offhand> {
    if (this.loadWaitMs === undefined) return opening;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(stillLoading()), this.loadWaitMs);
      opening.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  private async use(work: (offhand: Offhand) => Promise<object>): Promise<object> {
    const instance = this.instance();
    const call = work(instance.offhand ?? (await this.waitFor(instance)));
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
        await this.replaceIfDead(instance);
      }
    }
  }

  private async replaceIfDead(instance: Instance): Promise<boolean> {
    const { offhand, calls } = instance;
    const described = await offhand?.capabilities().catch(() => undefined);
    if (described?.backends.every(({ ready }) => ready)) return false;
    if (instance === this.current && !this.life.signal.aborted) {
      console.error("offhand: a model's worker stopped, so it is being loaded again.");
      this.current = undefined;
      this.preload();
      void Promise.allSettled(calls).then(() => offhand?.dispose());
    }
    return true;
  }
}

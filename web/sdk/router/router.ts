import { invalidFields, OffhandError } from "../errors.ts";
import type {
  BaseRequest,
  BaseResponse,
  Eligibility,
  FieldProblem,
  GenerateOptions,
  Offhand,
  PreflightResponse,
} from "../types.ts";
import { onAbort, unlessAborted } from "./abort.ts";
import { askInTurn, asOffhandError, type Call, type QueuedBackend } from "./attempts.ts";
import type { Backend, Contract, JobName, RouterOptions } from "./backend.ts";
import { Queue } from "./queue.ts";
import { type Snapshot, takeSnapshot } from "./request.ts";

const DEFAULT_MAX_QUEUE = 256;

type OptIn = boolean | readonly unknown[];

const covers = (optIn: OptIn, name: string): boolean =>
  typeof optIn === "boolean" ? optIn : optIn.includes(name);

const disposedError = (): OffhandError =>
  new OffhandError("backend_failed", "This instance was disposed. Call `load` for a new one.", {
    reason: "disposed",
  });

export function unknownBackend(pointer: string, names: readonly string[]): FieldProblem {
  return {
    pointer,
    message: `No backend has this name. There are: ${names.join(", ") || "none"}.`,
  };
}

/** Those named come first, in that order. */
function putFirst(
  candidates: readonly QueuedBackend[],
  names: readonly unknown[],
): QueuedBackend[] {
  const named = names.flatMap((name) => candidates.filter(({ backend }) => backend.name === name));
  return [...new Set([...named, ...candidates])];
}

class Router {
  readonly candidates: readonly QueuedBackend[];
  readonly backends: readonly Backend[];
  private readonly contract: Contract;
  private readonly allowRemote: OptIn;
  private readonly life = new AbortController();
  private disposal: Promise<unknown> | undefined;

  constructor(options: RouterOptions) {
    const { backends, priority = [], allowRemote = false, maxQueue = DEFAULT_MAX_QUEUE } = options;
    const candidates = backends.map((backend) => ({
      backend,
      queue: new Queue(backend.slots, maxQueue),
    }));
    this.candidates = putFirst(candidates, priority);
    this.backends = this.candidates.map(({ backend }) => backend);
    this.contract = options.contract;
    this.allowRemote = structuredClone(allowRemote);
  }

  /** Runs `work` under the caller's signal, the request's deadline and this instance's life. */
  async call<T>(
    task: JobName,
    given: BaseRequest,
    options: GenerateOptions | undefined,
    work: (call: Call) => Promise<T>,
  ): Promise<T> {
    const startedAt = performance.now();
    const signals = [options?.signal, this.life.signal];
    for (const signal of signals) signal?.throwIfAborted();
    const request = takeSnapshot(given, this.backends);
    const stop = new AbortController();
    const call: Call = { task, request, startedAt, stop, onText: options?.onText };
    const watches = signals.map((signal) => onAbort(signal, () => stop.abort(signal?.reason)));
    const { deadlineMs } = request;
    const expire = (): void => {
      const message = `The deadline of ${deadlineMs} ms passed. Raise \`routing.deadline_ms\` or ask less.`;
      call.deadline = new OffhandError("timeout", message, { reason: "deadline" });
      stop.abort(call.deadline);
    };
    const timer = deadlineMs ? setTimeout(expire, deadlineMs) : undefined;
    if (deadlineMs === 0) expire();
    try {
      const unknown = this.unknownNames(request);
      if (unknown.length > 0) await this.validate(call, unknown);
      return await work(call);
    } finally {
      clearTimeout(timer);
      for (const stopWatching of watches) stopWatching();
    }
  }

  async route(call: Call): Promise<BaseResponse> {
    const { request } = call;
    const candidates = putFirst(this.candidates, [request.primary]);
    const allowed = candidates.filter(({ backend }) => !this.missingOptIn(backend, request));
    const first = candidates[0]?.backend;
    if (allowed.length === 0 || (request.primary !== undefined && allowed[0] !== candidates[0])) {
      await this.validate(call);
      const refusal = first && this.missingOptIn(first, request);
      if (refusal) {
        const details = { reason: "remote_not_allowed", backend: first.name };
        throw new OffhandError("remote_not_allowed", refusal, details);
      }
    }
    const { fallback } = request;
    if (typeof fallback === "boolean") return askInTurn(allowed, call);
    const names = [allowed[0]?.backend.name, ...fallback];
    const named = allowed.filter(({ backend }) => names.includes(backend.name));
    return askInTurn(putFirst(named, names), call);
  }

  async preflight(call: Call): Promise<PreflightResponse> {
    const { request, stop } = call;
    let validated = false;
    const judge = async ({ backend }: QueuedBackend): Promise<Eligibility> => {
      const refused = { backend: backend.name, eligible: false };
      const message = this.missingOptIn(backend, request);
      if (message) return { ...refused, reason: "remote_not_allowed", message };
      try {
        const eligibility = await backend.preflight(request.text, stop.signal);
        validated = true;
        return { backend: backend.name, ...eligibility };
      } catch (thrown) {
        const error = asOffhandError(thrown);
        if (error.code === "invalid_request") throw error;
        return { ...refused, reason: error.details.reason, message: error.message };
      }
    };
    const candidates = putFirst(this.candidates, [request.primary]);
    const backends = await unlessAborted(stop.signal, Promise.all(candidates.map(judge)));
    if (!validated) await this.validate(call);
    return { ...request.echo, backends };
  }

  async dispose(): Promise<void> {
    this.life.abort(disposedError());
    const parts = [...this.backends, this.contract];
    this.disposal ??= Promise.all(parts.map((part) => part.dispose()));
    await this.disposal;
  }

  throwIfDisposed(): void {
    this.life.signal.throwIfAborted();
  }

  /** Why this backend may not see this request, if it may not. */
  private missingOptIn({ name, remote }: Backend, request: Snapshot): string | undefined {
    const missing = [
      covers(this.allowRemote, name) ? [] : "`allowRemote` in `load`",
      covers(request.allowRemote, name) ? [] : "the request's `routing.allow_remote`",
    ].flat();
    if (!remote || missing.length === 0) return undefined;
    return `Nothing was sent to "${name}", which is remote. Allow it with ${missing.join(" and ")}.`;
  }

  private unknownNames({ primary, fallback, allowRemote }: Snapshot): FieldProblem[] {
    const names = this.backends.map(({ name }) => name);
    const check = (name: unknown, pointer: string): FieldProblem[] =>
      typeof name === "string" && !names.includes(name) ? [unknownBackend(pointer, names)] : [];
    const checkAll = (list: OptIn, key: string): FieldProblem[] =>
      typeof list === "boolean"
        ? []
        : list.flatMap((name, at) => check(name, `/routing/${key}/${at}`));
    return [
      ...check(primary, "/routing/primary"),
      ...checkAll(fallback, "fallback"),
      ...checkAll(allowRemote, "allow_remote"),
    ];
  }

  /** For when no backend will look at the request. `known` joins whatever else is wrong with it. */
  private async validate({ task, request, stop }: Call, known: FieldProblem[] = []): Promise<void> {
    try {
      await unlessAborted(
        stop.signal,
        this.contract.run("validate", { task }, request.text, stop.signal),
      );
    } catch (error) {
      const fields = error instanceof OffhandError && error.details.fields;
      if (!fields || known.length === 0) throw error;
      throw invalidFields("bad_fields", [...known, ...fields]);
    }
    if (known.length > 0) throw invalidFields("bad_fields", known);
  }
}

/** The methods are bound, and the backends, which hold the keys, are out of reach of a logger. */
export function createRouter(options: RouterOptions): Offhand {
  const router = new Router(options);
  const method =
    (task: JobName) =>
    <Response>(request: BaseRequest, settings?: GenerateOptions): Promise<Response> =>
      router.call(task, request, settings, (call) => router.route(call)) as Promise<Response>;
  return {
    evaluate: method("evaluate"),
    teach: method("teach"),
    call: method("call"),
    extract: method("extract"),
    embed: method("embed"),
    generate: method("generate"),
    preflight: (request, settings) =>
      router.call("evaluate", request, settings, (call) => router.preflight(call)),
    capabilities: async () => {
      router.throwIfDisposed();
      const backends = router.backends.map((backend) => backend.capabilities());
      return { backends: await Promise.all(backends) };
    },
    dispose: () => router.dispose(),
  };
}

// What the router needs from the rest of the SDK. `load` puts it together like this:
//
//   checkRouterOptions(options);                       // options.ts, before any download
//   const remote = createRemoteBackend(one, contract); // relay/remote.ts
//   return createRouter({ backends, contract, priority, allowRemote, maxQueue }); // router/router.ts

import type {
  BackendCapabilities,
  BaseResponse,
  Eligibility,
  LoadOptions,
  Provenance,
  TaskName,
} from "../types.ts";

/** What a request asks for. Teaching is part of a model's `evaluate` task. */
export type JobName = TaskName | "teach";

export interface RunOptions {
  /** The device's time when the call was made, for a request that has no `now`. */
  now: string;
  /** The request's `locale`, which is not yet validated, or else the device's. */
  locale: string;
  /** Fires on the caller's abort, at the deadline and on `dispose`. */
  signal: AbortSignal;
  /** Given only when the caller streams. It never throws. */
  onText?: (text: string) => void;
}

export interface BackendResult {
  /** The response without `id` and `provenance`: `model`, `usage` and the task's own fields. */
  response: Pick<BaseResponse, "model" | "usage">;
  /** Absent for a remote backend. */
  engine?: Pick<Provenance, "revision" | "quantization" | "kernel" | "threads">;
}

/**
 * Requests arrive as JSON text that has **not** been validated, which saves a round trip to the
 * worker. A backend rejects a bad one with `invalid_request` before it judges anything else, and a
 * task that it lacks with `ineligible`.
 */
export interface Backend {
  readonly name: string;
  readonly remote: boolean;
  /** A local backend's. */
  readonly model?: string;
  /** How many runs it may hold at once. The router queues the rest. */
  readonly slots: number;
  /**
   * Settles only once the work has really stopped, because the slot is held until then. The router
   * answers its caller as soon as `signal` fires, and drops whatever this settles with.
   */
  run(task: JobName, request: string, options: RunOptions): Promise<BackendResult>;
  /** For an evaluate request. Runs no model and sends nothing. */
  preflight(request: string, signal: AbortSignal): Promise<Omit<Eligibility, "backend">>;
  capabilities(): Promise<BackendCapabilities>;
  dispose(): Promise<void>;
}

/**
 * Runs the operations of src/wasm/contract_operations.cpp and relay/operations.ts, which need no
 * model, in a worker. It must outlive a crashed local backend, or there could be no fallback to a remote one.
 */
export interface Contract {
  run<Result>(
    operation: string,
    args: object,
    request: string,
    signal: AbortSignal,
  ): Promise<Result>;
  dispose(): Promise<void>;
}

export interface RouterOptions extends Pick<LoadOptions, "priority" | "allowRemote" | "maxQueue"> {
  /** In the order of the options, `local` first. The router disposes them and the contract. */
  backends: readonly Backend[];
  contract: Contract;
}

// The messages between the main thread and a worker.

import type { ErrorData } from "../errors.ts";
import type { JobName } from "../router/backend.ts";
import type {
  BaseResponse,
  Inspection,
  KernelTier,
  MemoryEstimate,
  ModelOptions,
  PackSummary,
  Progress,
  TaskName,
} from "../types.ts";

/** The addresses of one kernel tier's engine, without and with shared memory, and the converter's. */
export interface Binaries {
  single: string;
  threads: string;
  converter: string;
}

export interface ModelRequest extends Omit<ModelOptions, "threads" | "kernel" | "base"> {
  /** A preset's name, `hf:owner/name` or an absolute URL. */
  model: string;
  base?: string;
  binaries: Binaries;
  /** Fails rather than download any weights. */
  cachedOnly?: boolean;
  /** Fails rather than load any model but the one that had this. */
  digest?: string;
}

/** What a helper worker needs to join an engine's pool. */
export interface PoolSeat {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  stack: number;
}

export interface LoadedModel {
  model: string;
  revision: string;
  /** Of the revision and the whole configuration. */
  digest: string;
  quantization: string;
  tasks: TaskName[];
  limits: Record<string, number>;
  memory: MemoryEstimate;
  seats: PoolSeat[];
  threads_reason?: string;
  cache_reason?: string;
  update_reason?: string;
}

export type LoadProgress = Omit<Progress, "backend">;

/** Each method's argument, result, and the events that it sends before its result. */
export interface Methods {
  /** Starts an engine with no model. */
  start: { args: { binaries: Binaries }; result: null; event: never };
  load: { args: ModelRequest & { threads: number }; result: LoadedModel; event: LoadProgress };
  inspect: { args: ModelRequest; result: Inspection; event: never };
  pack: {
    args: ModelRequest & { out: string; bits?: number; adapters?: string[] };
    result: PackSummary;
    event: LoadProgress;
  };
  run: {
    args: { task: JobName; request: string; now: string; locale: string; stream: boolean };
    /** A record is JSON text, which crosses threads far faster than a table's many small objects. */
    result: Pick<BaseResponse, "usage"> | string;
    event: string;
  };
  operation: {
    args: { name: string; args: object; payload: string };
    result: unknown;
    event: never;
  };
  memoryUsed: { args: null; result: number; event: never };
  /** After its result the worker belongs to the pool, and hears no more messages. */
  servePool: { args: PoolSeat; result: null; event: never };
}

export type Method = keyof Methods;

export type ToWorker =
  { kind: "call"; id: number; method: Method; args: unknown } | { kind: "cancel"; id: number };

export type FromWorker =
  | { kind: "result"; id: number; value: unknown }
  | { kind: "event"; id: number; value: unknown }
  | { kind: "error"; id: number; error: ErrorData }
  /** The wasm trapped, so nothing in this worker can be trusted any more. */
  | { kind: "crash"; cause: string };

export type WasmName = `offhand-${KernelTier}${"" | "-threads"}.wasm` | "offhand-converter.wasm";

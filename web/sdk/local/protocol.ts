// The messages between the main thread and a worker.

import type { ErrorData } from "../errors.ts";
import type { JobName } from "../router/backend.ts";
import type {
  BaseResponse,
  Inspection,
  Kernel,
  KernelTier,
  MemoryEstimate,
  ModelOptions,
  PackSummary,
  Progress,
  TaskName,
} from "../types.ts";

/** Addresses: of one kernel tier's engine, without and with shared memory, and of what it may need. */
export interface Binaries {
  single: string;
  threads: string;
  converter: string;
  webgpu: string;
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

export interface KernelStatus {
  kernel?: Kernel;
  kernel_reason?: string;
  memory: { used: number; gpu?: number };
}

export type LoadProgress = Omit<Progress, "backend">;

/** Each method's argument, result, and the events that it sends before its result. */
export interface Methods {
  /** Starts an engine with no model. */
  start: { args: { binaries: Binaries }; result: null; event: never };
  load: {
    /** A GPU that is `asked` for need not be hardware, or the faster. */
    args: ModelRequest & { threads: number; kernel: KernelTier; gpu?: "asked" | "if-faster" };
    result: LoadedModel;
    event: LoadProgress;
  };
  inspect: { args: ModelRequest; result: Inspection; event: never };
  pack: {
    args: ModelRequest & { out: string; bits?: number; adapters?: string[] };
    result: PackSummary;
    event: LoadProgress;
  };
  run: {
    args: { task: JobName; request: string; now: string; locale: string; stream: boolean };
    /** A record is JSON text, which crosses threads far faster than a table's many small objects. */
    result: { result: Pick<BaseResponse, "usage"> | string; onGpu: boolean };
    event: string;
  };
  operation: {
    args: { name: string; args: object; payload: string };
    result: unknown;
    event: never;
  };
  status: { args: null; result: KernelStatus; event: never };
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
export type EngineFile = WasmName | "offhand-webgpu.js";

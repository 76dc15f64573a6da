import type { Storage } from "../store/storage.ts";
import type { FileOptions } from "../types.ts";
import type { EngineFile, FromWorker, ToWorker } from "./protocol.ts";

export interface WorkerHandle {
  post(message: ToWorker): void;
  /** In Node, whether the worker keeps the process alive. */
  keepAlive(busy: boolean): void;
  terminate(): Promise<void>;
}

export interface WorkerListener {
  onMessage(message: FromWorker): void;
  onDeath(cause: string): void;
}

/** What differs between a browser's main thread and Node's. */
export interface Host {
  spawn(files: FileOptions, listener: WorkerListener): WorkerHandle;
  /** Where the package's own binary is. */
  wasmUrl(name: EngineFile): URL;
  /** Turns a URL or a path, which may be relative, into an absolute URL. */
  locate(location: string | URL): URL;
  cores(): number;
  /** Why memory cannot be shared between workers here, if it cannot. */
  sharingProblem(): string | undefined;
  /** Called once the relaxed-SIMD probe has failed, before it is tried again. */
  enableRelaxedSimd?(): void;
  convertsByDefault: boolean;
  storage(): Storage;
}

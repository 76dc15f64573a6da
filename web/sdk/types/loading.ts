import type { CallOptions, JsonObject, Kernel, TaskName } from "./common.ts";

export interface MemoryEstimate {
  weights: number;
  kv_cache: number;
  workspace: number;
  total: number;
}

export interface BackendCapabilities {
  backend: string;
  remote: boolean;
  model: string;
  ready: boolean;
  tasks: TaskName[];
  limits: Record<string, number>;
  provider?: string;
  url?: string;
  revision?: string;
  quantization?: string;
  kernel?: Kernel;
  /** Why the GPU is not in use, unless `load` was told to use the CPU. */
  kernel_reason?: string;
  threads?: number;
  /** Why the engine runs on one thread, when it could not have more. */
  threads_reason?: string;
  /**
   * In bytes. `used` is the wasm memory's size, which never shrinks, so it is also the peak. `gpu` is
   * what the GPU holds now.
   */
  memory?: MemoryEstimate & { used: number; gpu?: number };
  /** False when storage was full or refused, with the cause in `cache_reason`. */
  cached?: boolean;
  cache_reason?: string;
  /** Why the host's version could not be taken, when a cached one was loaded in its place. */
  update_reason?: string;
  /** Why a model that crashed was not reloaded for a later request. `load` starts afresh. */
  reload_reason?: string;
}

export interface Capabilities {
  backends: BackendCapabilities[];
}

export interface Progress {
  backend: string;
  phase: "download" | "cache" | "convert";
  /** Bytes of the whole model. */
  loaded: number;
  total: number;
}

export interface ModelOptions {
  tasks?: readonly TaskName[];
  threads?: number;
  contextLength?: number;
  /** For a LoRA such as Kev: its base model, in place of the one that it names. */
  base?: string | URL;
  /** Lets a browser download unpacked weights, up to four times a pack's size, and quantize them. */
  convert?: boolean;
  /** Refuses, before any download, a model whose estimate is over this many bytes. */
  maxMemory?: number;
  /**
   * By default, the GPU if it proves right and faster, or else the fastest tier that the browser
   * runs. `webgpu` asks only that it be right, and `cpu` never takes it.
   */
  kernel?: Kernel | "cpu";
  /**
   * By default a warm load checks for a new pack in the background, and a later load takes it.
   * True asks the host before loading, and with false a warm load sends nothing.
   */
  refresh?: boolean;
}

/** For a site that keeps the package's files somewhere other than beside its entry. */
export interface FileOptions {
  workerUrl?: string | URL;
  /** The folder that holds the wasm files and `offhand-webgpu.js`. */
  wasmUrl?: string | URL;
}

export interface LocalBackendOptions extends ModelOptions {
  name: string;
  model: string | URL;
}

export type ProviderName =
  | "systemone"
  | "typesafe"
  | "openrouter"
  | "ollama"
  | "llamacpp"
  | "kev"
  | "laya"
  | "openai"
  | "openai-chat";

export interface RemoteBackendOptions {
  name: string;
  provider: ProviderName;
  /** The base before `/v1/`. */
  url: string;
  model?: string;
  apiKey?: string;
  /** How long one attempt may take before the next backend is asked. 60,000 by default. */
  timeoutMs?: number;
  /** For `openai-chat`, which measures none: the confidence of its answers. 0 by default. */
  confidence?: number;
  /** For `openai-chat`: fields to add to every request, such as `{ temperature: 0.7 }`. */
  extraBody?: JsonObject;
}

export interface LoadOptions extends ModelOptions, FileOptions {
  /**
   * Short for one backend named `local`. Null has none. With no `backends` either, it is `standard`,
   * which a browser looks for in `models/standard/` beside the page.
   */
  model?: string | URL | null;
  backends?: readonly (LocalBackendOptions | RemoteBackendOptions)[];
  priority?: readonly string[];
  /** True, or the names of the remote backends that requests may opt into. */
  allowRemote?: boolean | readonly string[];
  /** How many requests may wait for one backend before it answers `busy`. 256 by default. */
  maxQueue?: number;
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
}

export interface InspectOptions extends ModelOptions, FileOptions, CallOptions {}

export interface Inspection {
  model: string;
  tasks: TaskName[];
  /** `remaining` is what `load` would still have to download. */
  download: { total: number; remaining: number };
  memory: MemoryEstimate;
  cached: boolean;
  needs_conversion: boolean;
  licences: { source: string; licence: string }[];
}

export interface CachedModel {
  /** What to pass to `cache.delete`. */
  key: string;
  model: string;
  bytes: number;
  complete: boolean;
  /** A newer pack has been seen at this address, and the next load will download it. */
  update_pending?: boolean;
}

export interface ModelCache {
  list(): Promise<CachedModel[]>;
  /** Removes one model, or all when given none. False if there was nothing to remove. */
  delete(key?: string | URL): Promise<boolean>;
}

export interface PackOptions extends FileOptions, CallOptions {
  /** The folder to write. A pack that is already there is replaced. */
  out: string | URL;
  /** Bits a weight, in place of the recipe's. 32 is unquantized. */
  bits?: number;
  /** For a LoRA such as Kev: its base model, in place of the one that it names. */
  base?: string | URL;
  /** Folders of adapters. Each takes the place of the model's own with the same role and base. */
  adapters?: readonly (string | URL)[];
  onProgress?: (progress: Progress) => void;
}

export interface PackSummary {
  model: string;
  /** The folder's path. */
  out: string;
  bytes: number;
  parts: number;
}

import type { FromWorker } from "../local/protocol.ts";
import type { Storage } from "../store/storage.ts";
import type { System } from "../store/system.ts";

/** What differs between a Web Worker and a worker thread of Node. */
export interface Runtime extends System {
  post(message: FromWorker): void;
  compile(url: string, cache: RequestCache): Promise<WebAssembly.Module>;
  /** Resolves in a later task, after waiting messages have had their turn. */
  nextTurn(): Promise<void>;
  /** Resolves once the main thread would notice this worker's death. */
  watched: Promise<unknown>;
  /** WebGPU, or why there is none. `isAsked` if the user has named it. */
  webgpu(isAsked: boolean): Promise<GPU | string>;
  /** Only Node can write a pack. */
  folder?(url: string): { path: string; storage: Storage };
}

/** A call from the main thread, as its handler sees it. */
export interface Call<Event> {
  emit(event: Event): void;
  /** For a handler that will never return. */
  answerEarly(): void;
  cancelled: boolean;
}

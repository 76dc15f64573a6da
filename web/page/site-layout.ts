// What `offhand site`, the page and its service worker agree on. Paths are from the site's root.

import type { KernelTier, TaskName } from "../sdk/index.ts";

export const MODEL_INDEX = "models/index.json";
export const SERVICE_WORKER = "service-worker.js";
export const GPU_CODE = "offhand-webgpu.js";

export interface Cost {
  /** To download. */
  bytes: number;
  memory: number;
}

export type TaskCosts = Partial<Record<TaskName, Cost>>;

/** Its own cost is that of all its tasks together. */
export interface IndexedModel extends Cost {
  name: string;
  /** Its query changes with the pack, which is how the SDK's cache learns of a new one. */
  path: string;
  tasks: TaskName[];
  /** Of each task alone. One that is not listed needs the whole pack. */
  costs?: TaskCosts;
}

export interface ModelIndex {
  version: 1;
  models: IndexedModel[];
}

/** Paths, each with its integrity hash. */
export type Integrities = Record<string, string>;

/** `offhand site` declares one, as `RELEASE`, at the head of the service worker. */
export interface Release {
  /** A hash of everything below. */
  id: string;
  /** The folder of this release's code, which its index.html names. */
  app: string;
  /** What every browser needs offline, besides index.html. */
  files: Integrities;
  /** The engine of each tier, with threads and without. A browser needs those of one tier. */
  engines: Record<KernelTier, Integrities>;
  /** The WebGPU code, which is stored only in a browser that has run a model on its GPU. */
  gpu: Integrities;
}

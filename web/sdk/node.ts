// The package's entry in Node. Importing it starts nothing.

import { loadOn } from "./load.ts";
import { nodeHost } from "./local/node-host.ts";
import { cacheOn, inspectOn, packOn } from "./models.ts";
import type {
  Inspection,
  InspectOptions,
  LoadOptions,
  ModelCache,
  Offhand,
  PackOptions,
  PackSummary,
} from "./types.ts";

export { OffhandError } from "./errors.ts";
export { type ProviderInfo, providers } from "./relay/providers.ts";
export type * from "./types.ts";

/** Downloads or reads the models and starts their workers. After that they work offline. */
export function load(options: LoadOptions = {}): Promise<Offhand> {
  return loadOn(nodeHost, options);
}

/** A model's download size, memory and cache state. It downloads no weights. */
export function inspect(model: string | URL, options: InspectOptions = {}): Promise<Inspection> {
  return inspectOn(nodeHost, model, options);
}

/** Quantizes a model into a folder that any static host can serve. */
export function pack(model: string | URL, options: PackOptions): Promise<PackSummary> {
  return packOn(nodeHost, model, options);
}

export const cache: ModelCache = /* @__PURE__ */ cacheOn(nodeHost);

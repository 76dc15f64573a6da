// The package's entry in a browser. Importing it starts nothing.

import { loadOn } from "./load.ts";
import { browserHost } from "./local/browser-host.ts";
import { cacheOn, inspectOn } from "./models.ts";
import type { Inspection, InspectOptions, LoadOptions, ModelCache, Offhand } from "./types.ts";

export { OffhandError } from "./errors.ts";
export { type ProviderInfo, providers } from "./relay/providers.ts";
export type * from "./types.ts";

/** Downloads or reads the models and starts their workers. After that they work offline. */
export function load(options: LoadOptions = {}): Promise<Offhand> {
  return loadOn(browserHost, options);
}

/** A model's download size, memory and cache state. It downloads no weights. */
export function inspect(model: string | URL, options: InspectOptions = {}): Promise<Inspection> {
  return inspectOn(browserHost, model, options);
}

export const cache: ModelCache = /* @__PURE__ */ cacheOn(browserHost);

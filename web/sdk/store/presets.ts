import listed from "../../../models/presets.json" with { type: "json" };
import type { TaskName } from "../types.ts";

/** An entry of models/presets.json. */
export interface Preset {
  /** Names from models/sources, and then from models/adapters. */
  components: string[];
  /** By default, all that the components can do. */
  tasks?: TaskName[];
  /** By default its name. A name may pass to other weights, and this stays with these. */
  cache_key?: string;
  /** The `model` of a head that was taught on it: by release 0.1.0, and since. */
  fingerprint?: string[];
}

const presets = new Map(Object.entries(listed as Record<string, Preset>));

export const isPreset = (name: string): boolean => presets.has(name);

export const cacheKeyOf = (model: string): string => presets.get(model)?.cache_key ?? model;

export function presetWith(field: "cache_key" | "fingerprint", value: string): string | undefined {
  return [...presets].find(([, preset]) => [preset[field]].flat().includes(value))?.[0];
}

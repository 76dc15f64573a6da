import type { Engine } from "../engine/engine.ts";
import type { Progress, TaskName } from "../types.ts";
import type { Cache } from "./cache.ts";
import type { Component, Manifest, Part } from "./manifest.ts";
import type { Bytes } from "./storage.ts";
import type { System } from "./system.ts";

export interface Store {
  system: System;
  cache: Cache;
  /** The converter's wasm, which is fetched only when this is called. */
  converterEngine(): Promise<Engine>;
}

export interface OpenOptions {
  refresh?: boolean;
  /** A cached version of the pack, to open in place of the host's. */
  manifest?: Manifest;
  /** An outdated conversion is then never taken as it is, not even with `refresh: false`. */
  neverOutdated?: boolean;
  convert?: boolean;
  /** In place of the recipe's encodings. */
  bits?: number;
  tasks?: readonly TaskName[];
  /** The folders of the user's own adapters. */
  adapters?: string[];
  /** In place of the base that a LoRA names: `hf:owner/name` or an absolute URL. */
  base?: string;
  /** Follows the download of a file that must be read whole before it can be described. */
  earlyMeter?(bytes: number): Meter;
}

export type Meter = (phase: Progress["phase"], bytes: number) => void;

export interface CheckedPart {
  part: Part;
  bytes: Bytes;
}

/** One component, of which nothing but the description has been read. */
export interface ComponentReader {
  /** Its `parts` are empty until it has been converted. */
  readonly component: Component;
  readonly needsConversion: boolean;
  /** How many bytes `read` will report to its meter. */
  readonly bytes: number;
  download(): Promise<{ total: number; remaining: number }>;
  /** Starts on the first parts if they are on this device. It downloads nothing. */
  readAhead?(): void;
  read(meter: Meter): AsyncIterable<CheckedPart>;
}

export interface OpenModel {
  name: string;
  /** As in a manifest. */
  tasks?: TaskName[];
  readers: ComponentReader[];
  isPack: boolean;
  /** Lists the model in the cache. It must come before any `read`. */
  register(): Promise<void>;
  /** Reads each weights file that no recipe pins, and adds its hash to the component's source. */
  hashSources?(): Promise<void>;
}

const READ_AHEAD = 4;

/** Gets parts several at a time and gives them out in order. */
export class PartQueue {
  private readonly coming: Promise<CheckedPart>[] = [];
  private next = 0;

  constructor(
    private readonly parts: Part[],
    private readonly get: (part: Part) => Promise<Bytes>,
  ) {}

  fill(): void {
    const room = READ_AHEAD - this.coming.length;
    for (const part of this.parts.slice(this.next, this.next + room)) {
      const coming = this.get(part).then((bytes) => ({ part, bytes }));
      // Its failure is reported when its turn comes.
      coming.catch(() => {});
      this.coming.push(coming);
      this.next++;
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<CheckedPart> {
    for (this.fill(); this.coming.length > 0; this.fill()) {
      yield await (this.coming.shift() as Promise<CheckedPart>);
    }
  }
}

import type { ModelRecord } from "./catalog.ts";
import { verifyChecksum } from "./checksum.ts";
import { reasonOf, shown } from "./download.ts";
import { fileIn, isOnDisk, readPart, readSmallFile } from "./files.ts";
import {
  type Component,
  type Manifest,
  type Part,
  parseManifest,
  partFile,
  totalBytes,
} from "./manifest.ts";
import {
  type CheckedPart,
  type ComponentReader,
  type Meter,
  type OpenModel,
  PartQueue,
  type Store,
} from "./model.ts";
import type { Bytes } from "./storage.ts";
import type { System } from "./system.ts";

export async function fetchManifest(system: System, folder: URL): Promise<Manifest> {
  const url = fileIn(folder, "manifest.json");
  const manifest = parseManifest(await readSmallFile(system, url), shown(url));
  // A copy from a host is kept, and would never be asked for again.
  if (!isOnDisk(url)) await verifyChecksum(system, manifest, shown(url));
  return manifest;
}

/** A pack on disk is read where it lies. One on a host goes through the cache. */
class PackedComponent implements ComponentReader {
  readonly needsConversion = false;
  readonly bytes: number;
  private readonly queue: PartQueue;
  private readonly started: Promise<Meter>;
  private start?: (meter: Meter) => void;

  constructor(
    private readonly store: Store,
    private readonly folder: URL,
    readonly component: Component,
  ) {
    this.bytes = totalBytes(component.parts);
    this.queue = new PartQueue(component.parts, (part) => this.get(part));
    this.started = new Promise((resolve) => {
      this.start = resolve;
    });
  }

  async download(): Promise<{ total: number; remaining: number }> {
    const missing = isOnDisk(this.folder)
      ? []
      : await this.store.cache.missing(this.component.parts);
    return { total: this.bytes, remaining: totalBytes(missing) };
  }

  readAhead(): void {
    this.queue.fill();
  }

  read(meter: Meter): AsyncIterable<CheckedPart> {
    this.start?.(meter);
    return this.queue;
  }

  private async get(part: Part): Promise<Bytes> {
    const url = fileIn(this.folder, partFile(part));
    const held = isOnDisk(url)
      ? await readPart(this.store.system, url, part, () => {})
      : await this.store.cache.part(part);
    const meter = await this.started;
    if (!held) return this.fetchOnce(url, part, meter);
    meter("cache", part.bytes);
    return held;
  }

  /** Another tab may be downloading the same part: whoever comes second finds it cached. */
  private async fetchOnce(url: URL, part: Part, meter: Meter): Promise<Bytes> {
    const { system, cache } = this.store;
    const release = await cache.lock(part.sha256);
    try {
      const held = await cache.part(part);
      if (held) {
        meter("download", part.bytes);
        return held;
      }
      const bytes = await readPart(system, url, part, (count) => meter("download", count)).catch(
        (error) => {
          if (reasonOf(error) !== "hash_mismatch") throw error;
          return readPart(system, url, part, () => {});
        },
      );
      await cache.savePart(part, bytes);
      return bytes;
    } finally {
      release();
    }
  }
}

export function packRecord(folder: URL, manifest: Manifest): ModelRecord {
  return { kind: "model", key: folder.href, name: manifest.name, manifest };
}

export function openPack(
  store: Store,
  folder: URL,
  manifest: Manifest,
  fromCache: boolean,
): OpenModel {
  const { name, tasks } = manifest;
  return {
    name,
    tasks,
    readers: manifest.components.map((one) => new PackedComponent(store, folder, one)),
    isPack: true,
    register: async () => {
      if (isOnDisk(folder)) return;
      const record = packRecord(folder, manifest);
      await (fromCache ? store.cache.reopen(record) : store.cache.register(record));
    },
  };
}

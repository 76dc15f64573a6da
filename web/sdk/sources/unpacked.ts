// A source that is quantized as it streams, and read from the cache from then on.

import { Converter, type WeightsFile } from "../engine/converter.ts";
import { type ConversionRecord, isCompact } from "../store/catalog.ts";
import { isOnDisk, streamFile } from "../store/files.ts";
import {
  type Component,
  PACK_VERSION,
  PART_BYTES,
  type Part,
  totalBytes,
  unavailable,
} from "../store/manifest.ts";
import {
  type CheckedPart,
  type ComponentReader,
  type Meter,
  type OpenOptions,
  PartQueue,
  type Store,
} from "../store/model.ts";
import type { Bytes } from "../store/storage.ts";
import { type System, sha256 } from "../store/system.ts";
import { gatherFiles } from "./gather.ts";
import type { Origin } from "./origin.ts";
import { type Folder, surveyFolder, type WeightsSource } from "./source-files.ts";

const MOST_COMPACT_BYTES = 256 << 20;

export function conversionKey({ identity, encodings }: Origin): string {
  return JSON.stringify([PACK_VERSION, identity, encodings]);
}

async function* inParts(chunks: AsyncIterable<Bytes>): AsyncGenerator<Bytes> {
  let part = new Uint8Array(PART_BYTES);
  let length = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      const taken = chunk.subarray(0, PART_BYTES - length);
      part.set(taken, length);
      length += taken.length;
      chunk = chunk.subarray(taken.length);
      if (length < PART_BYTES) continue;
      yield part;
      part = new Uint8Array(PART_BYTES);
      length = 0;
    }
  }
  if (length > 0) yield part.subarray(0, length);
}

async function isWhole({ cache }: Store, record: ConversionRecord): Promise<boolean> {
  return record.finished && (await cache.missing(record.component.parts)).length === 0;
}

class ConvertedComponent implements ComponentReader {
  readonly needsConversion = false;
  readonly bytes: number;
  readonly component: Component;
  private readonly queue: PartQueue;

  constructor(
    store: Store,
    private readonly record: ConversionRecord,
    settings: object,
  ) {
    this.component = { ...record.component, settings };
    this.bytes = totalBytes(record.component.parts);
    this.queue = new PartQueue(record.component.parts, async (part) => {
      const bytes = await store.cache.part(part);
      if (bytes) return bytes;
      throw unavailable(
        "damaged_cache",
        "A cached part was damaged, and has been dropped. Load again.",
      );
    });
  }

  async download(): Promise<{ total: number; remaining: number }> {
    return { total: this.record.sourceBytes, remaining: 0 };
  }

  readAhead(): void {
    this.queue.fill();
  }

  async *read(meter: Meter): AsyncGenerator<CheckedPart> {
    for await (const checked of this.queue) {
      meter("cache", checked.part.bytes);
      yield checked;
    }
  }
}

/** A converter that has read its files' headers. */
interface Opened {
  converter: Converter;
  weights: WeightsSource[];
  record: ConversionRecord;
  progress: { meter?: Meter };
}

/** A compact file ends with its tokenizer, so its header is all of it. It is downloaded once. */
async function downloadWhole(
  system: System,
  file: WeightsSource,
  meter?: Meter,
): Promise<Uint8Array[]> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of streamFile(system, file.url, file.pin)) {
    length += chunk.length;
    if (length > MOST_COMPACT_BYTES) {
      throw unavailable("too_large", `${file.name} is over the limit of 256 MiB for such a file.`);
    }
    chunks.push(chunk);
    meter?.("download", chunk.length);
  }
  return chunks;
}

async function openConverter(
  store: Store,
  origin: Origin,
  folder: Folder,
  { earlyMeter }: OpenOptions = {},
): Promise<Opened> {
  const { system } = store;
  const [{ source, texts, weights }, engine] = await Promise.all([
    gatherFiles(store, origin, folder),
    store.converterEngine(),
  ]);
  const progress: Opened["progress"] = {};
  const toFile = async (file: WeightsSource): Promise<WeightsFile> => {
    const { name, url, pin, bytes, sizeIsCertain } = file;
    const isHeld = isCompact(name) && !isOnDisk(url);
    const held = isHeld ? await downloadWhole(system, file, earlyMeter?.(bytes)) : undefined;
    return {
      name,
      bytes: sizeIsCertain ? bytes : undefined,
      async *read(extent) {
        for await (const chunk of held ?? streamFile(system, url, pin)) {
          if (extent === "whole") progress.meter?.("convert", chunk.length);
          yield chunk;
        }
      },
    };
  };
  const { encodings, settings } = origin;
  const converter = await Converter.open(engine, {
    texts,
    weights: await Promise.all(weights.map(toFile)),
    encodings,
  });
  const record: ConversionRecord = {
    kind: "conversion",
    key: conversionKey(origin),
    component: { source, settings, model: converter.description, parts: [] },
    sourceBytes: totalBytes(weights),
    finished: false,
    compact: weights.every(({ name }) => isCompact(name)) || undefined,
  };
  return { converter, weights, record, progress };
}

export class ConvertingComponent implements ComponentReader {
  readonly needsConversion: boolean;
  readonly bytes: number;
  readonly component: Component;

  constructor(
    private readonly store: Store,
    private readonly origin: Origin,
    private readonly record: ConversionRecord,
    private opened?: Opened,
  ) {
    this.component = { ...record.component, settings: origin.settings, parts: [] };
    this.bytes = record.sourceBytes;
    this.needsConversion = !record.compact;
  }

  async download(): Promise<{ total: number; remaining: number }> {
    const weights = this.opened?.weights ?? (await this.listWeights());
    const remaining = totalBytes(weights.filter(({ url }) => !isOnDisk(url)));
    return { total: this.bytes, remaining };
  }

  private async survey(): Promise<Folder> {
    return surveyFolder(this.store.system, await this.origin.locate());
  }

  private async listWeights(): Promise<WeightsSource[]> {
    const folder = await this.survey();
    return folder.lora
      ? (await gatherFiles(this.store, this.origin, folder)).weights
      : folder.weights;
  }

  /** Keeps the description, so that a load that leaves this component out works offline. */
  async remember(): Promise<void> {
    const { cache } = this.store;
    if (!(await cache.record("conversion", this.record.key))) await cache.saveRecord(this.record);
  }

  async *read(meter: Meter): AsyncGenerator<CheckedPart> {
    const { cache } = this.store;
    const before = JSON.stringify(await cache.record("conversion", this.record.key));
    const release = await cache.lock(this.record.key);
    try {
      const now = await cache.record("conversion", this.record.key);
      const byAnotherTab = this.origin.exact || JSON.stringify(now) !== before;
      if (now && byAnotherTab && (await isWhole(this.store, now))) {
        yield* new ConvertedComponent(this.store, now, this.origin.settings).read(() => {});
        meter("convert", this.bytes);
      } else {
        yield* this.convert(meter);
      }
    } finally {
      release();
    }
  }

  private async *convert(meter: Meter): AsyncGenerator<CheckedPart> {
    const { cache, system } = this.store;
    this.opened ??= await openConverter(this.store, this.origin, await this.survey());
    const { converter, progress, record } = this.opened;
    const save = (parts: Part[], finished: boolean): Promise<void> =>
      cache.saveRecord({ ...record, component: { ...record.component, parts }, finished });
    const parts: Part[] = [];
    progress.meter = meter;
    try {
      for await (const bytes of inParts(converter.convert())) {
        const part = { sha256: await sha256(system, bytes), bytes: bytes.length };
        parts.push(part);
        await save(parts, false);
        await cache.savePart(part, bytes);
        yield { part, bytes };
      }
      await save(parts, true);
    } catch (error) {
      // The source's hash is known only at its end, so nothing made from it may stay.
      await save([], false);
      await cache.tidy();
      throw error;
    }
  }
}

/**
 * `beforeFetch` may throw, to keep an unconverted source from being fetched. A compact file is
 * spared that, so a folder that may hold one is surveyed first.
 */
export async function openUnpacked(
  store: Store,
  origin: Origin,
  options: OpenOptions,
  beforeFetch: () => void,
): Promise<ComponentReader> {
  const record = await store.cache.record("conversion", conversionKey(origin));
  if (record && (await isWhole(store, record))) {
    const { commit } = record.component.source;
    const isCurrent =
      origin.exact ||
      !options.refresh ||
      (commit && commit === (await origin.locate()).source.commit);
    if (isCurrent) return new ConvertedComponent(store, record, origin.settings);
  }
  if (record && origin.exact) return new ConvertingComponent(store, origin, record);
  if (!origin.mayBeCompact) beforeFetch();
  const folder = await surveyFolder(store.system, await origin.locate());
  if (!folder.weights.every(({ name }) => isCompact(name))) beforeFetch();
  const opened = await openConverter(store, origin, folder, options);
  return new ConvertingComponent(store, origin, opened.record, opened);
}

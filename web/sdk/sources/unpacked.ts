// A source that is quantized as it streams, and read from the cache from then on.

import { OffhandError } from "../errors.ts";
import { type ConversionRecord, isCompact } from "../store/catalog.ts";
import { reasonOf } from "../store/download.ts";
import { isOnDisk } from "../store/files.ts";
import {
  type Component,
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
import { misread } from "../store/versions.ts";
import {
  conversionKey,
  hasPartsOf,
  type OutdatedConversion,
  outdatedConversion,
} from "./conversions.ts";
import { gatherFiles } from "./gather.ts";
import { type Opened, openConverter, ownHeads } from "./open-converter.ts";
import { hubOrigin, type Origin } from "./origin.ts";
import { type Folder, surveyFolder, type WeightsSource } from "./source-files.ts";

export interface Conversion extends ComponentReader {
  /** Its record's, in the cache. */
  readonly key: string;
}

/** A recipe's settings may have changed since the conversion. */
function componentOf({ component }: ConversionRecord, origin: Origin): Component {
  const settings = "recognised_as" in component.settings ? component.settings : origin.settings;
  return { ...component, source: { ...component.source }, settings };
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

class ConvertedComponent implements Conversion {
  readonly key: string;
  readonly needsConversion = false;
  readonly bytes: number;
  readonly component: Component;
  private readonly queue: PartQueue;

  constructor(
    store: Store,
    private readonly record: ConversionRecord,
    origin: Origin,
  ) {
    this.key = record.key;
    this.component = componentOf(record, origin);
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

export class ConvertingComponent implements Conversion {
  readonly key: string;
  readonly needsConversion: boolean;
  readonly bytes: number;
  readonly component: Component;

  constructor(
    private readonly store: Store,
    private readonly origin: Origin,
    private readonly record: ConversionRecord,
    private opened?: Opened,
  ) {
    this.key = record.key;
    this.component = { ...componentOf(record, origin), parts: [] };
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
      const byAnotherTab =
        (this.origin.exact && !now?.assumedAbsent) || JSON.stringify(now) !== before;
      if (now && byAnotherTab && (await this.store.cache.isWhole(now))) {
        yield* new ConvertedComponent(this.store, now, this.origin).read(() => {});
        this.component.source.files = now.component.source.files ?? this.component.source.files;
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
    // The engine was planned from this description, which an earlier load may have found.
    const { tensors } = this.component.model as { tensors: { name: string }[] };
    const ownHead = tensors.some(({ name }) => name === "lm_head.weight");
    this.opened ??= await openConverter(this.store, this.origin, await this.survey(), { ownHead });
    const { converter, progress, record, pins } = this.opened;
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
      if (pins) {
        record.component.source = { ...record.component.source, files: pins };
        this.component.source.files = pins;
      }
      await save(parts, true);
    } catch (error) {
      if (reasonOf(error) === "own_head") ownHeads.add(this.key);
      // The source's hash is known only at its end, so nothing made from it may stay.
      await save([], false);
      await cache.tidy();
      throw error;
    }
  }
}

/** An origin's files as they were when a conversion was made of them, where a hub can say. */
function asConverted(system: System, origin: Origin, { component }: ConversionRecord): Origin {
  const { repo, commit, path } = component.source;
  if (!commit) return origin;
  return { ...origin, locate: hubOrigin(system, `hf:${repo}@${commit}/${path ?? ""}`).locate };
}

/**
 * An outdated conversion may have misread its source, so the small files are read again. The
 * weights are downloaded only if the parts would differ.
 */
async function renew(
  store: Store,
  origin: Origin,
  outdated: OutdatedConversion,
  options: OpenOptions,
  beforeFetch: () => void,
): Promise<Conversion> {
  const { system, cache } = store;
  const old = outdated.record;
  const same = options.refresh ? origin : asConverted(system, origin, old);
  const folder = await surveyFolder(system, await same.locate());
  const opened = await openConverter(store, origin, folder, options).catch((error) => {
    throw error instanceof OffhandError && reasonOf(error) === "bad_format"
      ? misread(error)
      : error;
  });
  const { converter, record } = opened;
  const { source, parts } = old.component;
  const mayHaveChanged = options.refresh && !source.commit;
  const isStillInDoubt =
    old.assumedAbsent !== undefined &&
    old.key === record.key &&
    `${[old.assumedAbsent, source.commit]}` ===
      `${[record.assumedAbsent, record.component.source.commit]}`;
  if (isStillInDoubt && !mayHaveChanged) {
    converter.close();
    return new ConvertedComponent(store, old, origin);
  }
  // Files on this device cost no download, and converting them gives their hashes.
  const isFree = options.convert && origin.identity.startsWith("file:");
  if (mayHaveChanged || isFree || converter.dropsTiedCopy || !hasPartsOf(outdated, record)) {
    if (!record.compact) beforeFetch();
    return new ConvertingComponent(store, origin, record, opened);
  }
  converter.close();
  const renewed = { ...record, component: { ...record.component, source, parts }, finished: true };
  await cache.saveRecord(renewed);
  return new ConvertedComponent(store, renewed, origin);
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
): Promise<Conversion> {
  const key = conversionKey(origin);
  const record = await store.cache.record("conversion", key);
  if (record && !record.assumedAbsent && (await store.cache.isWhole(record))) {
    const { commit } = record.component.source;
    const isCurrent =
      origin.exact ||
      !options.refresh ||
      (commit && commit === (await origin.locate()).source.commit);
    if (isCurrent) return new ConvertedComponent(store, record, origin);
  } else {
    const outdated = await outdatedConversion(store, origin);
    if (outdated && options.refresh === false && !options.neverOutdated) {
      return new ConvertedComponent(store, outdated.record, origin);
    }
    if (outdated) return renew(store, origin, outdated, options, beforeFetch);
  }
  if (record && origin.exact && !record.assumedAbsent && !ownHeads.has(key)) {
    return new ConvertingComponent(store, origin, record);
  }
  if (!origin.mayBeCompact) beforeFetch();
  const folder = await surveyFolder(store.system, await origin.locate());
  if (!folder.weights.every(({ name }) => isCompact(name))) beforeFetch();
  const opened = await openConverter(store, origin, folder, options);
  return new ConvertingComponent(store, origin, opened.record, opened);
}

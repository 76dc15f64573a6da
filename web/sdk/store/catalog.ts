// What the cache holds. A part is stored once, under its hash. A record names the parts that a
// model needs, and is written before them, so a part that no record names is safe to remove.
// A record's replacement waits in a file beside it, and names its own parts, until it has loaded.

import type { CachedModel } from "../types.ts";
import {
  type Component,
  type Manifest,
  type Part,
  parseJson,
  partFile,
  totalBytes,
} from "./manifest.ts";
import { presetWith } from "./presets.ts";
import type { Storage } from "./storage.ts";

export const RECORD_VERSION = 1;

/** A pack's manifest, or the keys of an unpacked model's conversions. */
export interface Version {
  manifest?: Manifest;
  conversions?: string[];
}

export interface ModelRecord extends Version {
  kind: "model";
  key: string;
  name: string;
  /** Newest first. Each is stored for some task that this version is not yet stored for. */
  earlier?: Version[];
}

/** One source, quantized one way. Presets that share a source share this. */
export interface ConversionRecord {
  kind: "conversion";
  key: string;
  component: Component;
  sourceBytes: number;
  finished: boolean;
  /** See `isCompact`. */
  compact?: boolean;
  /** The files that were taken to be absent while their hub could not be asked. */
  assumedAbsent?: string[];
}

export type CacheRecord = ModelRecord | ConversionRecord;

export function parseRecord(bytes: Uint8Array | undefined): CacheRecord | undefined {
  const record = bytes && parseJson<CacheRecord & { version: number }>(bytes);
  return record?.version === RECORD_VERSION ? record : undefined;
}

const REPLACEMENT = ".next";

export const replacementFile = (file: string): string => file.replace(".json", REPLACEMENT);

export const isSameVersion = (a: Version, b: Version): boolean =>
  JSON.stringify([a.manifest, a.conversions]) === JSON.stringify([b.manifest, b.conversions]);

/** Newest first. */
export function versionsOf(record: ModelRecord, replacement?: Version): Version[] {
  const { manifest, conversions, earlier = [] } = record;
  return [...(replacement ? [replacement] : []), { manifest, conversions }, ...earlier];
}

/** Such a file holds the model's configuration and tokenizer too. Ollama names one by its hash. */
export const isWholeModel = (path: string): boolean =>
  /(\.gguf|\.cact|(^|\/)sha256-[0-9a-f]{64})$/i.test(path);

export const isWeightsFile = (path: string): boolean =>
  isWholeModel(path) || /\.safetensors$/i.test(path);

/** Such a file is as small as its pack, so a browser needs no consent to download it. */
export const isCompact = (path: string): boolean => /\.cact$/i.test(path);

/** One key for the several ways to write a folder's address. A query stays part of it. */
export function modelKey(model: string): string {
  if (!/^(https?|file):/.test(model)) return model;
  const url = new URL(model);
  url.hash = "";
  if (!isWeightsFile(url.pathname)) {
    url.pathname = url.pathname.replace(/\/manifest\.json$/, "").replace(/\/?$/, "/");
  }
  return url.href;
}

/** Each once, though several versions may share it. */
function partsOf(components: Component[]): Part[] {
  const parts = components.flatMap((component) => component.parts);
  return [...new Map(parts.map((part) => [part.sha256, part])).values()];
}

interface Entry {
  file: string;
  record: ModelRecord;
  /** Those of all its versions. */
  parts: Part[];
  /** Of each version whose parts are all known. */
  finished: Part[][];
  hasUpdate: boolean;
  /** Every file that the model needs. */
  files: string[];
}

export class Catalog {
  constructor(private readonly storage: Storage) {}

  async list(): Promise<CachedModel[]> {
    const names = new Set(await this.names());
    const isPresent = (part: Part): boolean => names.has(partFile(part));
    const entries = await this.entries([...names]);
    const models = entries.map(({ record, parts, finished, hasUpdate }) => ({
      key: record.key,
      model: record.name,
      bytes: totalBytes(parts.filter(isPresent)),
      complete: finished.some((version) => version.every(isPresent)),
      ...(hasUpdate && { update_pending: true }),
    }));
    return models.sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  async delete(model?: string): Promise<boolean> {
    const entries = await this.entries(await this.names());
    const matching = entries.filter(({ record }) => !model || record.key === modelKey(model));
    for (const { file } of matching) await this.storage.remove(file);
    await this.sweep();
    return matching.length > 0;
  }

  /** Removes the files that no model needs. */
  async sweep(): Promise<void> {
    const names = await this.names();
    const needed = new Set((await this.entries(names)).flatMap(({ files }) => files));
    // A half-written file counts as the file that it will become.
    const unneeded = names.filter((name) => !needed.has(name.split(".", 2).join(".")));
    await Promise.all(unneeded.map((name) => this.storage.remove(name)));
  }

  /** Storage that is refused holds nothing. */
  private async names(): Promise<string[]> {
    const names = await this.storage.names().catch(() => []);
    return names.filter((name) => /^[0-9a-f]{64}\./.test(name));
  }

  private async records(
    names: string[],
    ending: string,
  ): Promise<[string, CacheRecord | undefined][]> {
    const files = names.filter((name) => name.endsWith(ending));
    return Promise.all(
      files.map(async (file) => [file, parseRecord(await this.storage.read(file))]),
    );
  }

  private async entries(names: string[]): Promise<Entry[]> {
    // In this order, so that a replacement that takes its record's place meanwhile is not missed.
    const replacements = new Map(await this.records(names, REPLACEMENT));
    const stored = await this.records(names, ".json");
    const conversions = [...stored, ...replacements].flatMap(([file, record]) =>
      record?.kind === "conversion" ? [{ file, ...record }] : [],
    );
    const conversionsOf = (version: Version): typeof conversions =>
      conversions.filter(({ key }) => version.conversions?.includes(key));
    const finishedParts = (version: Version): Part[][] => {
      const { manifest, conversions: keys = [] } = version;
      const own = conversionsOf(version).filter(
        (one) => one.finished && !replacements.has(one.file),
      );
      const components = manifest?.components ?? own.map(({ component }) => component);
      return own.length === keys.length ? [partsOf(components)] : [];
    };
    return stored.flatMap(([file, record]) => {
      if (record?.kind !== "model") return [];
      const replacement = replacements.get(replacementFile(file)) as ModelRecord | undefined;
      const versions = versionsOf(record, replacement);
      const own = versions.flatMap(conversionsOf);
      const parts = partsOf([
        ...versions.flatMap(({ manifest }) => manifest?.components ?? []),
        ...own.map(({ component }) => component),
      ]);
      const records = [file, ...own.map((conversion) => conversion.file)];
      const preset = presetWith("cache_key", record.key);
      return {
        file,
        record: preset ? { ...record, key: preset, name: preset } : record,
        parts,
        finished: versions.flatMap(finishedParts),
        hasUpdate: replacement?.manifest !== undefined,
        files: [...records, ...records.map(replacementFile), ...parts.map(partFile)],
      };
    });
  }
}

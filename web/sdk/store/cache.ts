import {
  type CacheRecord,
  Catalog,
  type ConversionRecord,
  isSameVersion,
  type ModelRecord,
  parseRecord,
  RECORD_VERSION,
  replacementFile,
  type Version,
  versionsOf,
} from "./catalog.ts";
import { type Manifest, type Part, partFile } from "./manifest.ts";
import { cacheKeyOf } from "./presets.ts";
import type { Bytes } from "./storage.ts";
import { type System, sha256 } from "./system.ts";

export interface CachedVersions {
  /** Those of the pack at an address, newest first. Any of them may lack parts. */
  manifests: Manifest[];
  /** Whether some component of an unpacked model is whole. */
  isConverted: boolean;
}

/** The cache as one load sees it: nothing here fails, and what it gives back has been checked. */
export class Cache {
  /** Why something could not be stored. */
  problem?: string;
  /** The version that is being loaded, and the file whose removal means that it was deleted. */
  private model?: { record: ModelRecord; file: string };
  /** The conversions that this load makes in place of whole ones, by file. */
  private readonly reconverted = new Map<string, ConversionRecord>();
  private wrote = false;
  /** Whether a record has been overwritten, which may have left parts that nothing needs. */
  private replaced = false;

  constructor(
    private readonly system: System,
    private readonly writable = true,
  ) {}

  async record<Kind extends CacheRecord["kind"]>(
    kind: Kind,
    key: string,
  ): Promise<Extract<CacheRecord, { kind: Kind }> | undefined> {
    return this.recordIn(await this.recordFile(kind, key));
  }

  async versions(key: string): Promise<CachedVersions> {
    const file = await this.recordFile("model", cacheKeyOf(key));
    const replacement = await this.recordIn<ModelRecord>(replacementFile(file));
    const current = await this.recordIn<ModelRecord>(file);
    const versions = current ? versionsOf(current, replacement) : [];
    const manifests = versions.flatMap((one) => one.manifest ?? []);
    for (const conversion of versions.flatMap((one) => one.conversions ?? [])) {
      const record = await this.record("conversion", conversion);
      if (await this.isWhole(record)) return { manifests, isConverted: true };
    }
    return { manifests, isConverted: false };
  }

  /** Lists a model's latest version. One that is listed already stays in use until `commit`. */
  async register(record: ModelRecord): Promise<void> {
    const file = await this.recordFile("model", record.key);
    const current = await this.recordIn<ModelRecord>(file);
    if (!current) await this.put(file, record);
    this.model = { record, file };
    if (!current) return;
    if (isSameVersion(current, record)) await this.remove(replacementFile(file));
    else await this.put(replacementFile(file), record);
  }

  /** In place of `register`, for a version that was read from here. */
  async reopen(record: ModelRecord): Promise<void> {
    this.model = { record, file: await this.recordFile("model", record.key) };
  }

  /** A whole conversion stays in use until `commit`. */
  async saveRecord(record: ConversionRecord): Promise<void> {
    const file = await this.recordFile("conversion", record.key);
    if (!(await this.isWhole(await this.recordIn(file)))) return this.put(file, record);
    this.reconverted.set(file, record);
    await this.put(replacementFile(file), record);
  }

  /**
   * Once the model has loaded, it takes the place of its earlier versions. `servesMore` says
   * whether an earlier pack must stay, for a task whose new parts have not been downloaded.
   */
  async commit(
    servesMore: (earlier: Manifest, loaded: Manifest) => Promise<boolean>,
  ): Promise<void> {
    if (!this.model) return;
    for (const [file, record] of this.reconverted) {
      if (await this.isWhole(record)) await this.promote(file, record);
    }
    const { record, file } = this.model;
    const replacement = await this.recordIn<ModelRecord>(replacementFile(file));
    const isReplacement = replacement && isSameVersion(replacement, record);
    const current = (isReplacement || this.wrote) && (await this.recordIn<ModelRecord>(file));
    if (!current || !(isReplacement || isSameVersion(current, record))) return;
    const earlier: Version[] = [];
    for (const old of versionsOf(current).filter((one) => !isSameVersion(one, record))) {
      const stays =
        old.manifest && record.manifest
          ? await servesMore(old.manifest, record.manifest)
          : await this.convertsMore(old, record);
      if (stays) earlier.push(old);
    }
    const committed = { ...record, ...(earlier.length > 0 && { earlier }) };
    await (isReplacement ? this.promote(file, committed) : this.put(file, committed));
  }

  /** Whether deleting the model would lose more than the version that is being loaded. */
  async holdsAnotherVersion(): Promise<boolean> {
    if (!this.model) return false;
    const { record, file } = this.model;
    const current = await this.recordIn<ModelRecord>(file);
    const isOther = (one: Version): boolean => !isSameVersion(one, record);
    return this.reconverted.size > 0 || (current ? versionsOf(current).some(isOther) : false);
  }

  /** A damaged part is dropped. */
  async part(part: Part): Promise<Bytes | undefined> {
    const bytes = await this.read(partFile(part));
    if (!bytes || (await sha256(this.system, bytes)) === part.sha256) return bytes;
    await this.system.storage.remove(partFile(part)).catch(() => {});
    return undefined;
  }

  savePart(part: Part, bytes: Bytes): Promise<void> {
    return this.write(partFile(part), bytes);
  }

  async missing(parts: Part[]): Promise<Part[]> {
    const present = await Promise.all(parts.map((part) => this.has(partFile(part))));
    return parts.filter((_, index) => !present[index]);
  }

  lock(name: string): Promise<() => void> {
    return this.system.storage.lock(name).catch(() => () => {});
  }

  async tidy(): Promise<void> {
    if (this.replaced && this.writable) await this.sweep();
  }

  private sweep(): Promise<void> {
    return new Catalog(this.system.storage).sweep().catch(() => {});
  }

  async isWhole(record: ConversionRecord | undefined): Promise<boolean> {
    return record?.finished === true && (await this.missing(record.component.parts)).length === 0;
  }

  /** Whether `old` has converted a component that `loaded`, which lists them alike, has not. */
  private async convertsMore(old: Version, loaded: Version): Promise<boolean> {
    const has = async (key: string): Promise<boolean> =>
      this.isWhole(await this.record("conversion", key));
    for (const [index, key] of (loaded.conversions ?? []).entries()) {
      const before = old.conversions?.[index];
      if (before && !(await has(key)) && (await has(before))) return true;
    }
    return false;
  }

  private async promote(file: string, record: CacheRecord): Promise<void> {
    await this.put(file, record);
    if (!this.problem) await this.remove(replacementFile(file));
  }

  private async recordFile(kind: string, key: string): Promise<string> {
    return `${await sha256(this.system, new TextEncoder().encode(`${kind} ${key}`))}.json`;
  }

  private async recordIn<Found extends CacheRecord>(file: string): Promise<Found | undefined> {
    return parseRecord(await this.read(file)) as Found | undefined;
  }

  private async put(file: string, record: CacheRecord): Promise<void> {
    const text = JSON.stringify({ ...record, version: RECORD_VERSION });
    const before = await this.read(file);
    if (before && new TextDecoder().decode(before) === text) return;
    this.replaced ||= before !== undefined;
    await this.write(file, new TextEncoder().encode(text));
  }

  private async remove(file: string): Promise<void> {
    if (!this.writable || !(await this.has(file))) return;
    this.replaced = true;
    await this.system.storage.remove(file).catch(() => {});
  }

  private has(name: string): Promise<boolean> {
    return this.system.storage.has(name).catch(() => false);
  }

  private read(name: string): Promise<Bytes | undefined> {
    return this.system.storage.read(name).catch(() => undefined);
  }

  private async wasDeleted(): Promise<boolean> {
    if (!this.model || (await this.has(this.model.file))) return false;
    this.problem = "The model was deleted from the cache while it loaded, so it was not stored.";
    return true;
  }

  private async write(name: string, bytes: Bytes): Promise<void> {
    if (!this.writable || this.problem || (await this.wasDeleted())) return;
    this.wrote = true;
    await this.system.storage.write(name, bytes).catch((error: Error) => {
      this.problem = `The model could not be stored, so it will be fetched again: ${error.message}`;
    });
    // A deletion removes the record and then sweeps, so either it sees this file or this sees it.
    if (await this.wasDeleted()) await this.sweep();
  }
}

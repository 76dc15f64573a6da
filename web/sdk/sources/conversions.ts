// Which cached conversion stands for a source, and what an earlier converter's is still good for.

import type { ConversionRecord } from "../store/catalog.ts";
import { PACK_VERSION } from "../store/manifest.ts";
import type { Store } from "../store/model.ts";
import type { Origin } from "./origin.ts";
import { isRecipeIdentity } from "./recipes.ts";

/** Raise it when the same files give another description, or other bytes. */
export const CONVERTER_VERSION = 2;
/**
 * The version that first gave today's bytes for a table of tensors, and today's description of
 * every recipe. Raising it makes every user convert again.
 */
export const QUANTIZER_VERSION = 1;

const versionFor = ({ identity }: Origin): number =>
  isRecipeIdentity(identity) ? QUANTIZER_VERSION : CONVERTER_VERSION;

/** Release 0.1.0, whose converter was version 1, wrote no version. */
export function conversionKey(origin: Origin, version = versionFor(origin)): string {
  const { identity, encodings } = origin;
  return JSON.stringify([PACK_VERSION, identity, encodings, ...(version > 1 ? [version] : [])]);
}

export async function isWhole({ cache }: Store, record: ConversionRecord): Promise<boolean> {
  return record.finished && (await cache.missing(record.component.parts)).length === 0;
}

export interface EarlierConversion {
  record: ConversionRecord;
  version: number;
}

/** The newest that is whole. Files on this device cost no download, and are just converted again. */
export async function earlierConversion(
  store: Store,
  origin: Origin,
): Promise<EarlierConversion | undefined> {
  if (origin.identity.startsWith("file:")) return undefined;
  for (let version = versionFor(origin) - 1; version > 0; version--) {
    const record = await store.cache.record("conversion", conversionKey(origin, version));
    if (record && (await isWhole(store, record))) return { record, version };
  }
  return undefined;
}

/** Whether converting as `planned` would only write the earlier conversion's parts again. */
export function hasPartsOf(earlier: EarlierConversion, planned: ConversionRecord): boolean {
  const contents = ({ sourceBytes, component }: ConversionRecord): string => {
    const { tokenizer_bytes, tensors } = component.model as Record<string, unknown>;
    return JSON.stringify([sourceBytes, component.source.commit, tokenizer_bytes, tensors]);
  };
  return earlier.version >= QUANTIZER_VERSION && contents(earlier.record) === contents(planned);
}

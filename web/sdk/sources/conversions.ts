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

/** A whole conversion by an earlier converter, or of files that its hub has not confirmed. */
export interface OutdatedConversion {
  record: ConversionRecord;
  version: number;
}

/** The newest that is whole, for an origin that has no current one. */
export async function outdatedConversion(
  store: Store,
  origin: Origin,
): Promise<OutdatedConversion | undefined> {
  for (let version = versionFor(origin); version > 0; version--) {
    const record = await store.cache.record("conversion", conversionKey(origin, version));
    if (record && (await store.cache.isWhole(record))) return { record, version };
  }
  return undefined;
}

/**
 * Whether converting as `planned` would only write the outdated conversion's parts again. Where no
 * commit was noted, a name stands for the same weights while their sizes and tensors are the same.
 */
export function hasPartsOf(
  { record, version }: OutdatedConversion,
  planned: ConversionRecord,
): boolean {
  const contents = ({ sourceBytes, component }: ConversionRecord): string => {
    const { tokenizer_bytes, tensors } = component.model as Record<string, unknown>;
    const commit = record.component.source.commit && component.source.commit;
    return JSON.stringify([sourceBytes, commit, tokenizer_bytes, tensors]);
  };
  return version >= QUANTIZER_VERSION && contents(record) === contents(planned);
}

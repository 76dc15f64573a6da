// Starts the converter on a source's files, and describes the conversion that it will make.

import { Converter, type WeightsFile } from "../engine/converter.ts";
import { type ConversionRecord, isCompact } from "../store/catalog.ts";
import { reasonOf } from "../store/download.ts";
import { isOnDisk, pinOf, streamFile } from "../store/files.ts";
import { type Part, totalBytes, unavailable } from "../store/manifest.ts";
import type { Meter, OpenOptions, Store } from "../store/model.ts";
import type { System } from "../store/system.ts";
import { conversionKey } from "./conversions.ts";
import { gatherFiles, isTeachable, type SourceFiles, settingsFor } from "./gather.ts";
import type { Origin } from "./origin.ts";
import { type Folder, SINGLE_FILE, surveyFolder, type WeightsSource } from "./source-files.ts";

const MOST_COMPACT_BYTES = 256 << 20;

/** The keys of the sources whose lm_head has proved to differ from its tied embedding. */
export const ownHeads = new Set<string>();

/** That shows only as the weights stream past, so a load or a pack must then start again. */
export function againForOwnHead<Result>(attempt: () => Promise<Result>): Promise<Result> {
  return attempt().catch((error) => {
    if (reasonOf(error) !== "own_head") throw error;
    return attempt();
  });
}

/** A converter that has read its files' headers. */
export interface Opened {
  converter: Converter;
  weights: WeightsSource[];
  record: ConversionRecord;
  progress: { meter?: Meter };
  /** The hashes of files that no recipe pins, filled in as they are converted. */
  pins?: Record<string, Part>;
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

/**
 * The files that heads and adapters are tied to, unless a recipe pins them, and their names in
 * `source.files`. An adapter finds its base by `model.safetensors`, which a merged LoRA's no longer is.
 */
function filesToPin(files: SourceFiles, folder: Folder): Map<WeightsSource, string> {
  const { location, lora, weights } = folder;
  const nameOf = ({ name }: WeightsSource): string => {
    if (lora) return name === weights[0]?.name ? name : `base/${name}`;
    return name === location.weights ? SINGLE_FILE : name;
  };
  const unpinned = !files.source.files && isTeachable(files) ? files.weights : [];
  return new Map(unpinned.map((file) => [file, nameOf(file)]));
}

/** The hashes that a conversion notes as it goes, for when they are needed before it. */
export async function pinSources(store: Store, origin: Origin): Promise<Opened["pins"]> {
  const folder = await surveyFolder(store.system, await origin.locate());
  const toPin = filesToPin(await gatherFiles(store, origin, folder), folder);
  const pins: Record<string, Part> = {};
  for (const [{ url }, name] of toPin) pins[name] = await pinOf(store.system, url);
  return toPin.size > 0 ? pins : undefined;
}

export async function openConverter(
  store: Store,
  origin: Origin,
  folder: Folder,
  { earlyMeter, ownHead }: OpenOptions & { ownHead?: boolean } = {},
): Promise<Opened> {
  const { system } = store;
  const [files, engine] = await Promise.all([
    gatherFiles(store, origin, folder),
    store.converterEngine(),
  ]);
  const { source, texts, weights, assumedAbsent } = files;
  const toPin = filesToPin(files, folder);
  const progress: Opened["progress"] = {};
  const pins: Record<string, Part> = {};
  const toFile = async (file: WeightsSource): Promise<WeightsFile> => {
    const { name, url, pin, bytes, sizeIsCertain } = file;
    const isHeld = isCompact(name) && !isOnDisk(url);
    const held = isHeld ? await downloadWhole(system, file, earlyMeter?.(bytes)) : undefined;
    return {
      name,
      bytes: sizeIsCertain ? bytes : undefined,
      async *read(extent) {
        const pinName = extent === "whole" && toPin.get(file);
        const hasher = pinName ? system.hasher() : undefined;
        let length = 0;
        for await (const chunk of held ?? streamFile(system, url, pin)) {
          if (extent === "whole") progress.meter?.("convert", chunk.length);
          hasher?.update(chunk);
          length += chunk.length;
          yield chunk;
        }
        if (pinName && hasher) pins[pinName] = { bytes: length, sha256: hasher.hex() };
      },
    };
  };
  const key = conversionKey(origin);
  const converter = await Converter.open(engine, {
    texts,
    weights: await Promise.all(weights.map(toFile)),
    encodings: origin.encodings,
    ownHead: ownHead || ownHeads.has(key),
  });
  const settings = await settingsFor(system, origin, files);
  const record: ConversionRecord = {
    kind: "conversion",
    key,
    component: { source, settings, model: converter.description, parts: [] },
    sourceBytes: totalBytes(weights),
    finished: false,
    compact: weights.every(({ name }) => isCompact(name)) || undefined,
    assumedAbsent: assumedAbsent.length > 0 ? assumedAbsent : undefined,
  };
  return { converter, weights, record, progress, pins: toPin.size > 0 ? pins : undefined };
}

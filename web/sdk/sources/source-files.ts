// Finds which of a folder's files are the model's.

import { LAYA_LAYOUT, type Layout, USUAL_LAYOUT } from "../engine/converter.ts";
import { isWholeModel } from "../store/catalog.ts";
import { claimedSize, shown } from "../store/download.ts";
import { isAbsence, isOnDisk, readSmallFile, streamFile, unlessAbsent } from "../store/files.ts";
import { type Part, parseJson, unavailable } from "../store/manifest.ts";
import type { Bytes } from "../store/storage.ts";
import type { System } from "../store/system.ts";
import { type Location, MARKERS } from "./origin.ts";

export const SINGLE_FILE = "model.safetensors";
const SHARD_INDEX = "model.safetensors.index.json";
export const LORA_FILE = "adapter_model.safetensors";
const NO_TEXTS: Layout = { required: [], optional: [] };
const ADAPTER_LAYOUT: Layout = { required: ["config.json"], optional: [] };

export interface WeightsSource {
  name: string;
  url: URL;
  pin?: Part;
  bytes: number;
  /** False when `bytes` is only what a host claims. */
  sizeIsCertain: boolean;
}

/** What is known of a model before any large file of it is read. */
export interface Folder {
  location: Location;
  layout: Layout;
  weights: WeightsSource[];
  /** The contents of adapter_config.json, if the weights are a LoRA's. */
  lora?: Bytes;
}

export async function readText(system: System, location: Location, name: string): Promise<Bytes> {
  const { files } = location.source;
  // A recipe's list is whole: a file that it does not pin is not read.
  if (files && !files[name]) throw unavailable("not_found", `The recipe does not pin ${name}.`);
  return readSmallFile(system, await location.url(name), files?.[name]);
}

export async function findWeights(
  system: System,
  location: Location,
  name: string,
): Promise<WeightsSource> {
  const url = await location.url(name);
  const pin = location.source.files?.[name];
  if (pin) return { name, url, pin, bytes: pin.bytes, sizeIsCertain: true };
  if (!isOnDisk(url))
    return { name, url, bytes: await claimedSize(system, url), sizeIsCertain: false };
  const stat = await system.disk?.stat(url);
  if (!stat) throw unavailable("not_found", `${shown(url)} does not exist.`);
  return { name, url, bytes: stat.bytes, sizeIsCertain: true };
}

async function weightsNames(system: System, location: Location): Promise<string[]> {
  if (location.weights) return [location.weights];
  const index = await readText(system, location, SHARD_INDEX).catch(unlessAbsent);
  if (!index) return [SINGLE_FILE];
  const shards = Object.values(parseJson<{ weight_map?: object }>(index)?.weight_map ?? {});
  const isBeside = (name: unknown): boolean =>
    typeof name === "string" && /^[^/\\]+\.safetensors$/.test(name);
  if (shards.length === 0 || !shards.every(isBeside)) {
    const message = `${SHARD_INDEX} must map tensors to .safetensors files in its own folder.`;
    throw unavailable("bad_format", message);
  }
  return [...new Set<string>(shards)].sort();
}

async function listWeights(system: System, location: Location): Promise<WeightsSource[]> {
  const names = await weightsNames(system, location);
  return Promise.all(names.map((name) => findWeights(system, location, name)));
}

/** The folder's one GGUF or .cact file, if it has one. A vision projector is not a model. */
export async function loneModelIn(
  system: System,
  location: Location,
): Promise<WeightsSource | undefined> {
  const listed = (await location.list?.()) ?? [];
  const names = listed.filter((name) => isWholeModel(name) && !/^(mmproj|\.)/.test(name)).sort();
  if (names.length > 1) {
    const place = location.source.repo ?? shown(await location.url(""));
    throw unavailable("not_found", `${place} holds several models. Name one: ${names.join(", ")}.`);
  }
  const [name] = names;
  if (!name) return undefined;
  try {
    // A host may answer any name with its index page, which only the contents show.
    for await (const _ of streamFile(system, await location.url(name))) break;
    return await findWeights(system, location, name);
  } catch (error) {
    return unlessAbsent(error);
  }
}

async function surveySafetensors(system: System, location: Location): Promise<Folder> {
  const marker = (name: string): Promise<Bytes | undefined> =>
    readText(system, location, name).catch(unlessAbsent);
  const [laya, lora] = await Promise.all([marker(MARKERS.laya), marker(MARKERS.lora)]);
  if (lora && (location.weights ?? LORA_FILE) === LORA_FILE) {
    const weights = [await findWeights(system, location, LORA_FILE)];
    return { location, layout: NO_TEXTS, weights, lora };
  }
  const weights = await listWeights(system, location);
  if (laya) return { location, layout: LAYA_LAYOUT, weights };
  // Without this, an index page that stands in for model.safetensors would hide a .cact file.
  if (!location.source.files) await readText(system, location, MARKERS.usual);
  return { location, layout: location.isAdapter ? ADAPTER_LAYOUT : USUAL_LAYOUT, weights };
}

export async function surveyFolder(system: System, location: Location): Promise<Folder> {
  if (isWholeModel(location.weights ?? "")) {
    return { location, layout: NO_TEXTS, weights: await listWeights(system, location) };
  }
  try {
    return await surveySafetensors(system, location);
  } catch (error) {
    if (location.weights || !isAbsence(error)) throw error;
    const lone = await loneModelIn(system, location);
    if (lone) return { location, layout: NO_TEXTS, weights: [lone] };
    const advice = "Offhand reads safetensors weights, a .gguf file or a .cact file.";
    throw unavailable("not_found", `${(error as Error).message} ${advice}`);
  }
}

export async function readTexts(
  system: System,
  { location, layout }: Folder,
): Promise<Record<string, Bytes>> {
  const texts: Record<string, Bytes> = {};
  const keep = async (name: string): Promise<void> => {
    texts[name] = await readText(system, location, name);
  };
  await Promise.all([
    ...layout.required.map(keep),
    ...layout.optional.map((name) =>
      location.source.files?.[name] ? keep(name) : keep(name).catch(unlessAbsent),
    ),
  ]);
  return texts;
}

// Works out what a `model` option names, and reads its description.

import type { OffhandError } from "../errors.ts";
import { isWeightsFile, modelKey } from "../store/catalog.ts";
import { reasonOf, shown } from "../store/download.ts";
import { fileIn, isAbsence, isOnDisk, readSmallFile, unlessAbsent } from "../store/files.ts";
import { unavailable } from "../store/manifest.ts";
import type { OpenModel, OpenOptions, Store } from "../store/model.ts";
import { fetchManifest, openPack } from "../store/packed.ts";
import { cacheKeyOf } from "../store/presets.ts";
import type { System } from "../store/system.ts";
import type { TaskName } from "../types.ts";
import { adapterOrigin, withAdapters } from "./adapters.ts";
import { baseOnDisk, withBase } from "./lora.ts";
import { pinSources } from "./open-converter.ts";
import { hubOrigin, MARKERS, type Origin, placeOrigin, recipeOrigin } from "./origin.ts";
import {
  type AdapterRole,
  presetAdapters,
  presetNamed,
  presetNames,
  recipesOf,
} from "./recipes.ts";
import { loneModelIn } from "./source-files.ts";
import { type Conversion, ConvertingComponent, openUnpacked } from "./unpacked.ts";

const ROLE_TASKS: Record<AdapterRole, TaskName[]> = {
  pointer: ["call", "extract"],
  extractor: ["extract"],
  decisions: ["evaluate"],
};

function nameOf(key: string): string {
  if (/^(hf|recipe):/.test(key)) return key.slice(key.indexOf(":") + 1);
  if (presetNames().includes(key)) return key;
  const { pathname, host } = new URL(key);
  return decodeURIComponent(pathname.split("/").findLast(Boolean) ?? host);
}

function packCommand(model: string): string {
  const folder = `models/${nameOf(modelKey(model)).split("/").at(-1)}`;
  const quoted = (word: string): string =>
    /^[\w@%:./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return `offhand pack ${quoted(model)} --out ${quoted(folder)}`;
}

export function needsConversion(model: string): OffhandError {
  const command = packCommand(model);
  return unavailable(
    "needs_conversion",
    `${model} is not a pack, and its weights may be four times a pack's size. Run ` +
      `\`${command}\` and serve that folder, or pass convert: true to quantize it in this browser.`,
    { command },
  );
}

/**
 * A browser has no adapters but those in a pack. A preset converted there goes without the tasks
 * that they add, and never runs a task whose answers they would change.
 */
function adapterFolders({ system }: Store, model: string, { tasks }: OpenOptions): URL[] {
  const adapters = presetAdapters(model);
  if (system.adapters) return adapters.map(({ name }) => new URL(`${name}/`, system.adapters));
  const needs = adapters.flatMap(({ role }) => ROLE_TASKS[role]);
  const task = (tasks ?? ["evaluate"]).find((each) => needs.includes(each));
  if (!task) return [];
  const command = packCommand(model);
  throw unavailable(
    "needs_conversion",
    `For ${task}, ${model} needs an adapter that a browser gets only from a pack. Run ` +
      `\`${command}\` and serve that folder.`,
    { command },
  );
}

async function openOrigins(
  store: Store,
  key: string,
  given: Origin[],
  options: OpenOptions,
): Promise<OpenModel> {
  const { bits, convert } = options;
  const folders = adapterFolders(store, key, options);
  const bases = bits ? given.map((origin) => ({ ...origin, encodings: [{ bits }] })) : given;
  const beforeFetch = (): void => {
    if (!convert) throw needsConversion(key);
  };
  const openAll = (list: Origin[]): Promise<Conversion[]> =>
    Promise.all(list.map((origin) => openUnpacked(store, origin, options, beforeFetch)));
  const networks = await openAll(bases);
  const adapters = await Promise.all(
    folders.map((folder) => adapterOrigin(store.system, folder, networks)),
  );
  const readers = [...networks, ...(await openAll(adapters))];
  const name = nameOf(key);
  const register = async (): Promise<void> => {
    const conversions = readers.map(({ key }) => key);
    await store.cache.register({ kind: "model", key: cacheKeyOf(key), name, conversions });
    for (const reader of readers)
      if (reader instanceof ConvertingComponent) await reader.remember();
  };
  const hashSources = async (): Promise<void> => {
    for (const [index, { component }] of networks.entries()) {
      if (component.source.files) continue;
      const files = await pinSources(store, bases[index] as Origin);
      if (files) component.source = { ...component.source, files };
    }
  };
  const tasks = presetNamed(key)?.tasks;
  return { name, tasks, readers, isPack: false, register, hashSources };
}

async function holdsSource(system: System, place: URL): Promise<boolean> {
  for (const name of Object.values(MARKERS)) {
    if (await readSmallFile(system, fileIn(place, name)).catch(unlessAbsent)) return true;
  }
  const location = await (await placeOrigin(system, place)).locate();
  return (await loneModelIn(system, location)) !== undefined;
}

async function openPlace(store: Store, place: URL, options: OpenOptions): Promise<OpenModel> {
  const { system, cache } = store;
  const asSource = async (): Promise<OpenModel> => {
    const base = options.base ?? (await baseOnDisk(system, place));
    const origin = await withBase(system, await placeOrigin(system, place), base);
    return openOrigins(store, place.href, [origin], options);
  };
  if (isWeightsFile(place.pathname)) return asSource();

  if (options.manifest) return openPack(store, place, options.manifest, true);
  const known =
    isOnDisk(place) || options.refresh ? undefined : await cache.record("model", place.href);
  if (known?.conversions) return asSource();
  try {
    return openPack(store, place, await fetchManifest(system, place), false);
  } catch (error) {
    if (!isAbsence(error) && reasonOf(error) !== "bad_manifest") throw error;
    if (await holdsSource(system, place)) return asSource();
    if (reasonOf(error) !== "not_found") throw error;
    throw unavailable(
      "not_found",
      `${shown(place)} has neither a pack's manifest.json nor a model's config.json. A model is ` +
        `a preset (${presetNames().join(", ")}), hf:owner/name, or the URL or path of a pack, ` +
        "a model folder, or a .gguf, .cact or .safetensors file.",
    );
  }
}

async function open(store: Store, model: string, options: OpenOptions): Promise<OpenModel> {
  const { system } = store;
  const origins = model.startsWith("hf:")
    ? [await withBase(system, hubOrigin(system, model), options.base)]
    : recipesOf(model)?.map((recipe) => recipeOrigin(system, recipe));
  if (origins) return openOrigins(store, model, origins, options);
  if (!/^(https?|file):/.test(model)) {
    throw unavailable("not_found", `${model} is not a recipe, or an http, https or file address.`);
  }
  return openPlace(store, new URL(modelKey(model)), options);
}

/** Downloads no weights. */
export async function openModel(
  store: Store,
  model: string,
  options: OpenOptions,
): Promise<OpenModel> {
  const opened = await open(store, model, options);
  const folders = options.adapters?.map((folder) => new URL(modelKey(folder))) ?? [];
  return folders.length > 0 ? withAdapters(store, opened, folders) : opened;
}

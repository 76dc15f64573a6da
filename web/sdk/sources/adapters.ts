// Adapter folders on this device, as components beside the networks that they were trained on.

import type { EncodingRule } from "../engine/converter.ts";
import { shown } from "../store/download.ts";
import { fileIn, isOnDisk, pinOf, readSmallFile, unlessAbsent } from "../store/files.ts";
import { type Component, type Part, parseJson, unavailable } from "../store/manifest.ts";
import type { ComponentReader, OpenModel, Store } from "../store/model.ts";
import type { System } from "../store/system.ts";
import { type Origin, placeOrigin } from "./origin.ts";
import type { AdapterRole } from "./recipes.ts";
import { openUnpacked } from "./unpacked.ts";

export const WEIGHTS_FILE = "model.safetensors";

/** What the store reads of an adapter's config.json. The engine checks all of it. */
export interface AdapterConfig {
  model_type: "offhand_adapter";
  role: AdapterRole;
  base?: { repo?: string; sha256?: string };
  licence?: string;
}

interface Description {
  config?: Partial<AdapterConfig>;
  tensors?: (EncodingRule & { name: string; rows: number; cols: number })[];
}

const asAdapter = (config: Description["config"]): AdapterConfig | undefined =>
  config?.model_type === "offhand_adapter" ? (config as AdapterConfig) : undefined;

export const adapterConfig = ({ model }: Component): AdapterConfig | undefined =>
  asAdapter((model as Description | undefined)?.config);

async function readConfig(system: System, folder: URL): Promise<AdapterConfig> {
  const bytes =
    isOnDisk(folder) &&
    (await readSmallFile(system, fileIn(folder, "config.json")).catch(unlessAbsent));
  const config = bytes && asAdapter(parseJson(bytes));
  if (config) return config;
  throw unavailable(
    bytes ? "bad_format" : "not_found",
    `${shown(folder)} is not an adapter. That is a folder on this machine with ${WEIGHTS_FILE} ` +
      'and a config.json whose model_type is "offhand_adapter".',
  );
}

function baseOf({ base }: AdapterConfig, readers: ComponentReader[]): Component | undefined {
  return readers
    .map(({ component }) => component)
    .find(({ source }) => base?.sha256 && source.files?.[WEIGHTS_FILE]?.sha256 === base.sha256);
}

/** Those of the base's largest layer, so that the engine quantizes their shared input once. */
function encodingsLike(base: Component | undefined): EncodingRule[] {
  const tensors = (base?.model as Description | undefined)?.tensors;
  const [largest] = (Array.isArray(tensors) ? tensors : [])
    .filter((tensor) => /^(deberta\.)?encoder\./.test(`${tensor?.name}`))
    .sort((a, b) => b.rows * b.cols - a.rows * a.cols);
  return largest ? [{ bits: largest.bits, block: largest.block }] : [];
}

export async function adapterOrigin(
  system: System,
  folder: URL,
  bases: ComponentReader[],
): Promise<Origin> {
  const config = await readConfig(system, folder);
  const origin = await placeOrigin(system, folder);
  const locate: Origin["locate"] = async () => {
    const location = await origin.locate();
    const licence = typeof config.licence === "string" ? config.licence : location.source.licence;
    const files: Record<string, Part> = {};
    for (const name of ["config.json", WEIGHTS_FILE]) {
      files[name] = await pinOf(system, fileIn(folder, name));
    }
    return { ...location, source: { licence, files }, isAdapter: true };
  };
  return { ...origin, encodings: encodingsLike(baseOf(config, bases)), locate };
}

/** Each of the user's adapters takes the place of the model's own with the same role and base. */
export async function withAdapters(
  store: Store,
  model: OpenModel,
  folders: URL[],
): Promise<OpenModel> {
  const { system } = store;
  const configs = await Promise.all(folders.map((folder) => readConfig(system, folder)));
  if (configs.some((config) => !baseOf(config, model.readers))) await model.hashSources?.();
  const kept = model.readers.filter(({ component }) => {
    const own = adapterConfig(component);
    return !configs.some(
      ({ role, base }) => own?.role === role && own?.base?.sha256 === base?.sha256,
    );
  });
  const added = await Promise.all(
    folders.map(async (folder) =>
      openUnpacked(store, await adapterOrigin(system, folder, kept), {}, () => {}),
    ),
  );
  return { ...model, readers: [...kept, ...added] };
}

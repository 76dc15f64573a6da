// Finds the base model of a LoRA.

import { baseRevisionOf, LORA_CONFIG } from "../engine/converter.ts";
import { OffhandError } from "../errors.ts";
import { modelKey } from "../store/catalog.ts";
import { isHubRefusal, reasonOf } from "../store/download.ts";
import { fileIn, isAbsence, isOnDisk, readSmallFile, unlessAbsent } from "../store/files.ts";
import { parseJson, unavailable } from "../store/manifest.ts";
import type { Store } from "../store/model.ts";
import type { Bytes } from "../store/storage.ts";
import type { System } from "../store/system.ts";
import { hubOrigin, MARKERS, type Origin, placeOrigin } from "./origin.ts";
import { type Folder, LORA_FILE, readText, surveyFolder } from "./source-files.ts";

const HOW_TO_GIVE = "If you have a copy of it, name its folder with `base` (`--base`).";

function textIn(json: Bytes | undefined, key: string): string {
  const value = json && parseJson<Record<string, unknown>>(json)?.[key];
  return typeof value === "string" ? value : "";
}

/**
 * The base as a folder's URL, if a LoRA on this device names a path that exists, taken from the
 * LoRA's folder or its parent. A LoRA from a host never gets to name a local file.
 */
export async function baseOnDisk(system: System, place: URL): Promise<string | undefined> {
  const mayBeLora = place.pathname.endsWith("/") || place.pathname.endsWith(`/${LORA_FILE}`);
  if (!isOnDisk(place) || !mayBeLora) return undefined;
  const config = await readSmallFile(system, fileIn(place, LORA_CONFIG)).catch(unlessAbsent);
  const path = textIn(config, "base_model_name_or_path");
  if (!path || /^[/\\]{2}/.test(path)) return undefined;
  const steps = path.split(/[/\\]/).map(encodeURIComponent).join("/");
  for (const from of [place, new URL("..", place)]) {
    const folder = new URL(`${steps.replace(/\/$/, "")}/`, from);
    if (await system.disk?.stat(fileIn(folder, MARKERS.usual))) return folder.href;
  }
  return undefined;
}

/** A conversion is only as current as its base. */
export async function withBase(system: System, origin: Origin, name?: string): Promise<Origin> {
  if (!name) return origin;
  if (!/^(hf|https?|file):/.test(name)) {
    throw unavailable("not_found", `The base ${name} is not hf:owner/name, a URL or a path.`);
  }
  const base = name.startsWith("hf:")
    ? hubOrigin(system, name)
    : await placeOrigin(system, new URL(modelKey(name)));
  const identity = `${origin.identity} on ${base.identity}`;
  return { ...origin, base, identity, exact: origin.exact && base.exact };
}

/** Kev leaves PEFT's `revision` empty, and keeps it in its own files. */
async function revisionOf(store: Store, { location, lora }: Folder, head?: Bytes): Promise<string> {
  const training = (): Promise<Bytes | undefined> =>
    readText(store.system, location, "training_config.json").catch(unlessAbsent);
  return (
    (head && baseRevisionOf(await store.converterEngine(), head)) ||
    textIn(lora, "revision") ||
    textIn(await training(), "base_revision")
  );
}

async function surveyOnHub(store: Store, folder: Folder, head?: Bytes): Promise<Folder> {
  const name = textIn(folder.lora, "base_model_name_or_path");
  if (!/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) {
    const message = `This is a LoRA for "${name}", which is neither on the hub nor here.`;
    throw unavailable("not_found", `${message} ${HOW_TO_GIVE}`);
  }
  const revision = await revisionOf(store, folder, head);
  const base = revision ? `hf:${name}@${encodeURIComponent(revision)}` : `hf:${name}`;
  try {
    return await surveyFolder(store.system, await hubOrigin(store.system, base).locate());
  } catch (error) {
    const isOutOfReach = isAbsence(error) || isHubRefusal(error) || reasonOf(error) === "offline";
    if (!(error instanceof OffhandError) || !isOutOfReach) throw error;
    const message = `This is a LoRA, which needs its base model, ${base}. ${error.message}`;
    throw new OffhandError(error.code, `${message} ${HOW_TO_GIVE}`, error.details);
  }
}

/** `head` is the contents of Kev's head.pt, if the LoRA has one. */
export async function surveyBase(
  store: Store,
  origin: Origin,
  folder: Folder,
  head?: Bytes,
): Promise<Folder> {
  const base = origin.base
    ? await surveyFolder(store.system, await origin.base.locate())
    : await surveyOnHub(store, folder, head);
  if (base.layout.required.length > 0) return base;
  throw unavailable(
    "bad_format",
    "A LoRA's base must be a model in safetensors, not a quantized file or another LoRA.",
  );
}

// Gathers an unpacked model's files for the converter, and notes where they came from.

import { KEV_HEAD, LORA_CONFIG, MODULES_FILE } from "../engine/converter.ts";
import { OffhandError } from "../errors.ts";
import { readSmallFile, unlessAbsent } from "../store/files.ts";
import { parseJson, type Source, unavailable } from "../store/manifest.ts";
import type { Store } from "../store/model.ts";
import type { Bytes } from "../store/storage.ts";
import type { System } from "../store/system.ts";
import { surveyBase } from "./lora.ts";
import { type Location, type Origin, UNKNOWN_LICENCE } from "./origin.ts";
import { gatherModules, recognise } from "./sentence-modules.ts";
import { type Folder, readText, readTexts, type WeightsSource } from "./source-files.ts";

export interface SourceFiles {
  source: Source;
  texts: Record<string, Bytes>;
  weights: WeightsSource[];
  assumedAbsent: string[];
}

/** With the licence that the front matter of the model card states, if no recipe gave one. */
async function sourceOf(system: System, { source, card }: Location): Promise<Source> {
  if (source.licence !== UNKNOWN_LICENCE || !card) return source;
  const bytes = await readSmallFile(system, await card()).catch(() => undefined);
  const front = /^---\r?\n(.*?)^---/ms.exec(new TextDecoder().decode(bytes));
  const stated = front?.index === 0 && /^license: *["']?([\w.+-]+)/m.exec(front[1] ?? "")?.[1];
  return stated ? { ...source, licence: stated } : source;
}

/** Without modules.json a BERT is read by its mean, which gives wrong vectors for many. */
function requireKnownPooling({
  source,
  assumedAbsent = new Set(),
  mayHaveModules,
}: Location): void {
  const isInDoubt = [...assumedAbsent].some((path) => path.split("/").at(-1) === MODULES_FILE);
  if (!isInDoubt || !mayHaveModules) return;
  throw unavailable(
    "offline",
    `Hugging Face's cache has only part of ${source.repo}, without the ${MODULES_FILE} that says ` +
      "how to pool it, and the hub cannot be asked. Load it once with the hub in reach.",
  );
}

async function gatherOne(system: System, folder: Folder): Promise<SourceFiles> {
  const [source, texts] = await Promise.all([
    sourceOf(system, folder.location),
    readTexts(system, folder),
  ]);
  if (typeOf(texts) === "bert") requireKnownPooling(folder.location);
  const modules = await gatherModules(system, folder, texts);
  return {
    source,
    texts: { ...texts, ...modules.texts },
    weights: [...folder.weights, ...modules.weights],
    assumedAbsent: [...(folder.location.assumedAbsent ?? [])].sort(),
  };
}

function typeOf(texts: SourceFiles["texts"]): string {
  const config = texts["config.json"];
  return `${config && parseJson<{ model_type?: unknown }>(config)?.model_type}`;
}

/** Only these can be taught, and only a head needs to know the hashes of a model's files. */
export const isTeachable = ({ texts }: SourceFiles): boolean =>
  ["bert", "deberta-v2", "t5"].includes(typeOf(texts));

/** Those of its recipe, which an encoder from anywhere else may be recognised to have. */
export async function settingsFor(
  system: System,
  { settings }: Origin,
  { texts, weights: [first] }: SourceFiles,
): Promise<object> {
  const mayBeKnown = Object.keys(settings).length === 0 && typeOf(texts) === "bert";
  const recipe = mayBeKnown && first && (await recognise(system, first));
  return recipe ? { ...recipe.settings, recognised_as: recipe.repo } : settings;
}

/** Only a Qwen can be a Kev, so no other model's host is asked for a head. */
function mayBeKev({ lora }: Folder, texts: SourceFiles["texts"]): boolean {
  return lora !== undefined || typeOf(texts).startsWith("qwen3");
}

export async function gatherFiles(
  store: Store,
  origin: Origin,
  folder: Folder,
): Promise<SourceFiles> {
  const { system } = store;
  if (origin.base && !folder.lora) {
    const message = `\`base\` is only for a LoRA, and this model has no ${LORA_CONFIG}.`;
    throw new OffhandError("invalid_request", message, { reason: "invalid_options" });
  }
  const own = await gatherOne(system, folder);
  const head = mayBeKev(folder, own.texts)
    ? await readText(system, folder.location, KEV_HEAD).catch(unlessAbsent)
    : undefined;
  if (head) own.texts[KEV_HEAD] = head;
  if (!folder.lora) return own;
  const base = await gatherOne(system, await surveyBase(store, origin, folder, head));
  return {
    source: { ...own.source, base: base.source },
    texts: { ...base.texts, ...own.texts, [LORA_CONFIG]: folder.lora },
    weights: [...own.weights, ...base.weights],
    assumedAbsent: [...own.assumedAbsent, ...base.assumedAbsent],
  };
}

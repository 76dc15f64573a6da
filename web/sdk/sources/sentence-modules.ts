// What a sentence encoder needs besides its network. The converter judges what these files say.

import { MODULES_FILE, SENTENCE_FILES } from "../engine/converter.ts";
import { streamFile, unlessAbsent } from "../store/files.ts";
import type { Bytes } from "../store/storage.ts";
import type { System } from "../store/system.ts";
import { modulesIn } from "./origin.ts";
import { type Recipe, recipeWithSignatureIn } from "./recipes.ts";
import {
  type Folder,
  findWeights,
  readTexts,
  SINGLE_FILE,
  type WeightsSource,
} from "./source-files.ts";

/** Enough for a BERT's header and the tensor that a signature is taken from, which sorts first. */
const SIGNATURE_WINDOW = 1 << 16;

/** The texts and weights of the modules that modules.json lists, as far as they exist. */
export async function gatherModules(
  system: System,
  folder: Folder,
  texts: Record<string, Bytes>,
): Promise<{ texts: Record<string, Bytes>; weights: WeightsSource[] }> {
  const modules = modulesIn(texts[MODULES_FILE]);
  if (!modules) return { texts: {}, weights: [] };
  const optional = [...SENTENCE_FILES, ...modules.map(({ path }) => `${path}/config.json`)];
  const findDense = ({ path }: { path: string }): Promise<WeightsSource | undefined> =>
    findWeights(system, folder.location, `${path}/${SINGLE_FILE}`).catch(unlessAbsent);
  const [configs, ...weights] = await Promise.all([
    readTexts(system, { ...folder, layout: { required: [], optional } }),
    ...modules.filter(({ type }) => `${type}`.endsWith(".Dense")).map(findDense),
  ]);
  return { texts: configs, weights: weights.filter((file) => file !== undefined) };
}

/** Nothing in e5's files says that it needs a prefix, but its weights show that it is e5. */
export async function recognise(
  system: System,
  { url }: WeightsSource,
): Promise<Recipe | undefined> {
  let hex = "";
  for await (const chunk of streamFile(system, url)) {
    for (const byte of chunk.subarray(0, SIGNATURE_WINDOW - hex.length / 2)) {
      hex += byte.toString(16).padStart(2, "0");
    }
    if (hex.length === 2 * SIGNATURE_WINDOW) break;
  }
  return recipeWithSignatureIn(hex);
}

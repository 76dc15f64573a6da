// Where an unpacked model's files are: on the hub, in a folder, or in one file.

import {
  type EncodingRule,
  KEV_HEAD,
  LAYA_LAYOUT,
  LORA_CONFIG,
  MODULES_FILE,
} from "../engine/converter.ts";
import { isCompact, isWeightsFile, isWholeModel } from "../store/catalog.ts";
import { diskOf, fileIn, isOnDisk, readSmallFile, unlessAbsent } from "../store/files.ts";
import { parseJson, type Source, unavailable } from "../store/manifest.ts";
import type { System } from "../store/system.ts";
import { askCommit, filesAtCommit, filesOnHub, type HubFiles, knownCommit } from "./hub.ts";
import { type Recipe, recipeFor } from "./recipes.ts";

export interface Location extends Pick<HubFiles, "assumedAbsent" | "mayHaveModules"> {
  source: Source;
  /** The one weights file, if the user named it. */
  weights?: string;
  /** An adapter has no tokenizer. */
  isAdapter?: boolean;
  url(file: string): Promise<URL>;
  /** The names of the folder's files, as far as they can be learned. */
  list?(): Promise<string[]>;
  /** Where the model card would be, which states the licence. */
  card?(): Promise<URL>;
}

export interface Origin {
  /** The same identity stands for the same weights until the user asks for a refresh. */
  identity: string;
  /** Whether the identity alone says that the weights have not changed. */
  exact: boolean;
  encodings: EncodingRule[];
  settings: object;
  /** False if its name alone shows that it is not a compact file. */
  mayBeCompact?: boolean;
  /** For a LoRA, the base that the user gave or that lies on this device. */
  base?: Origin;
  /** May use the network. */
  locate(): Promise<Location>;
}

const NO_RECIPE = { encodings: [], settings: {} };
export const UNKNOWN_LICENCE = "unknown";
const MODEL_CARD = "README.md";
const MOST_MODULES = 16;

/** One of these is in every folder of safetensors, and tells its layout. */
export const MARKERS = {
  usual: "config.json",
  laya: "encoder/config.json",
  lora: LORA_CONFIG,
} as const;

export function recipeOrigin(system: System, recipe: Recipe): Origin {
  const { repo, commit, licence, files, encodings, settings } = recipe;
  const { url } = filesOnHub(system, repo, commit);
  const location = { source: { repo, commit, licence, files }, url };
  const identity = `hf:${repo}@${commit}`;
  return { identity, exact: true, encodings, settings, locate: async () => location };
}

/** What a folder that cannot be listed is likely to hold: Needle's file has its folder's name. */
const likelyFiles = (folder: string): string[] => [`${folder.split("/").findLast(Boolean)}.cact`];

/** A slash ends a revision, unless it is one of git's `refs/` or is written `%2F`. */
const HUB_NAME =
  /^hf:(\w[\w.-]*\/\w[\w.-]*)(?:@((?:refs\/(?:pr|convert|heads|tags)\/)?\w(?:[\w.+-]|%2[BbFf]\w)*))?(?:\/(.*?[^/]))?\/?$/;

/** `hf:owner/name`, then optionally `@revision` and the path of a subfolder or a weights file. */
export function hubOrigin(system: System, model: string): Origin {
  const [, repo, revision, path] = HUB_NAME.exec(model) ?? [];
  const steps = path?.split("/") ?? [];
  if (!repo || steps.some((step) => /^\.*$/.test(step))) {
    const forms = "hf:owner/name, then optionally @revision, and /subfolder or /file.gguf";
    throw unavailable("not_found", `${model} is not of the form ${forms}.`);
  }
  const recipe = path ? undefined : recipeFor(repo);
  if (recipe && (revision ?? recipe.commit) === recipe.commit) return recipeOrigin(system, recipe);
  const weights = path && isWeightsFile(path) ? steps.pop() : undefined;
  const folder = steps.map((step) => `${step}/`).join("");

  const locate = async (): Promise<Location> => {
    // One commit for all files, so that an upload during the download cannot mix two versions.
    const probes = weights ? [weights] : [...Object.values(MARKERS), MODEL_CARD];
    const named = decodeURIComponent(revision ?? "main");
    const known = await knownCommit(system, repo, named);
    const paths = probes.map((file) => folder + file);
    const commit = known ?? (await askCommit(system, repo, named, paths));
    const files = known
      ? await filesAtCommit(system, repo, known, folder, weights)
      : filesOnHub(system, repo, commit ?? named);
    return {
      source: { repo, commit, path, licence: recipe?.licence ?? UNKNOWN_LICENCE },
      weights,
      url: (file) => files.url(folder + file),
      list: async () => (await files.list(folder)) ?? likelyFiles(`${repo}/${folder}`),
      card: () => files.url(MODEL_CARD),
      assumedAbsent: files.assumedAbsent,
      mayHaveModules: files.mayHaveModules,
    };
  };
  const mayBeCompact = weights ? isCompact(weights) : !recipe;
  const { encodings, settings } = recipe ?? NO_RECIPE;
  return { identity: model, exact: false, encodings, settings, mayBeCompact, locate };
}

/** Those that sentence-transformers' modules.json lists with a folder of their own. */
export function modulesIn(file?: Uint8Array): { path: string; type: unknown }[] | undefined {
  const listed = file && parseJson<unknown>(file);
  if (!Array.isArray(listed)) return undefined;
  // A path may not lead out of the model's folder.
  return listed
    .slice(0, MOST_MODULES)
    .filter((module) => typeof module?.path === "string" && /^\w[\w.-]*$/.test(module.path));
}

/** The sizes and dates of a model's files, so that an edit is noticed without reading them. */
async function fingerprint(system: System, folder: URL, weights?: string): Promise<string> {
  const disk = diskOf(system, folder);
  const isText = (name: string): boolean =>
    !isWholeModel(weights ?? "") && (/\.(json|jinja)$/.test(name) || name === KEV_HEAD);
  const listed = await disk.list(folder);
  const inSubfolders = listed.includes("encoder")
    ? [...LAYA_LAYOUT.required, ...LAYA_LAYOUT.optional].filter((name) => name.includes("/"))
    : [];
  const names = [...listed, ...inSubfolders].filter(
    (name) => isText(name) || (weights ? name === weights : isWeightsFile(name)),
  );
  const modules = names.includes(MODULES_FILE)
    ? await readSmallFile(system, fileIn(folder, MODULES_FILE)).catch(unlessAbsent)
    : undefined;
  for (const { path } of modulesIn(modules) ?? []) {
    names.push(`${path}/config.json`, `${path}/model.safetensors`);
  }
  const stat = async (name: string): Promise<unknown> => [
    name,
    await disk.stat(fileIn(folder, name)),
  ];
  return JSON.stringify(await Promise.all(names.sort().map(stat)));
}

/** A model folder, or a weights file with its small files beside it. */
export async function placeOrigin(system: System, place: URL): Promise<Origin> {
  const path = decodeURIComponent(place.pathname);
  const weights = isWeightsFile(path) ? path.split("/").at(-1) : undefined;
  const exact = isOnDisk(place);
  const version = exact ? await fingerprint(system, new URL(".", place), weights) : "";
  const url = async (file: string): Promise<URL> => fileIn(place, file);
  const location: Location = {
    source: { licence: UNKNOWN_LICENCE },
    weights,
    url,
    list: async () => (exact ? diskOf(system, place).list(place) : likelyFiles(path)),
    // A file that is named alone may lie beside any README.
    card: weights ? undefined : () => url(MODEL_CARD),
  };
  const mayBeCompact = !weights || isCompact(weights);
  return {
    identity: `${place} ${version}`,
    exact,
    ...NO_RECIPE,
    mayBeCompact,
    locate: async () => location,
  };
}

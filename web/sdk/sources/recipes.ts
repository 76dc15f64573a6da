import type { EncodingRule } from "../engine/converter.ts";
import type { Source } from "../store/manifest.ts";
import type { Preset } from "../store/presets.ts";

export type AdapterRole = "pointer" | "extractor" | "decisions";

/** A file of models/sources. */
export interface Recipe extends Required<Omit<Source, "path" | "base">> {
  /** For a BERT, the first bytes of `embeddings.LayerNorm.bias` in hex, which outlast a new save. */
  signature?: string;
  encodings: EncodingRule[];
  settings: object;
}

export interface Recipes {
  presets: Record<string, Preset>;
  sources: Record<string, Recipe>;
  /** The folders of models/adapters. */
  adapters: Record<string, AdapterRole>;
}

/** The bundler puts the contents of models/ here. */
declare const OFFHAND_RECIPES: Recipes;

export function presetNames(): string[] {
  return Object.keys(OFFHAND_RECIPES.presets);
}

export function presetNamed(name: string): Preset | undefined {
  return presetNames().includes(name) ? OFFHAND_RECIPES.presets[name] : undefined;
}

/** Those of a preset, or the one that `recipe:NAME` names. */
export function recipesOf(model: string): Recipe[] | undefined {
  const { sources } = OFFHAND_RECIPES;
  const lone = Object.entries(sources).find(([name]) => model === `recipe:${name}`);
  return lone ? [lone[1]] : presetNamed(model)?.components.flatMap((name) => sources[name] ?? []);
}

export function presetAdapters(name: string): { name: string; role: AdapterRole }[] {
  return (presetNamed(name)?.components ?? []).flatMap((entry) => {
    const role = OFFHAND_RECIPES.adapters[entry];
    return role ? [{ name: entry, role }] : [];
  });
}

/** The hub ignores case in names. A further recipe for one repo adds to the first one's name. */
export function recipeFor(repo: string): Recipe | undefined {
  return Object.entries(OFFHAND_RECIPES.sources)
    .sort(([a], [b]) => a.length - b.length)
    .find(([, recipe]) => recipe.repo.toLowerCase() === repo.toLowerCase())?.[1];
}

export function recipeWithSignatureIn(hex: string): Recipe | undefined {
  const recipes = Object.values(OFFHAND_RECIPES.sources);
  return recipes.find(({ signature }) => signature && hex.includes(signature));
}

/** Whether an origin with this identity has only the files that a recipe pins. */
export function isRecipeIdentity(identity: string): boolean {
  const recipes = Object.values(OFFHAND_RECIPES.sources);
  return recipes.some(({ repo, commit }) => identity === `hf:${repo}@${commit}`);
}

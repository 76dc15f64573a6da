import type { EncodingRule } from "../engine/converter.ts";
import type { Source } from "../store/manifest.ts";

export type AdapterRole = "pointer" | "decisions";

/** A file of models/sources. */
export interface Recipe extends Required<Omit<Source, "path" | "base">> {
  encodings: EncodingRule[];
  settings: object;
}

export interface Recipes {
  /** Each lists names from `sources`, and then from `adapters`. */
  presets: Record<string, string[]>;
  sources: Record<string, Recipe>;
  /** The folders of models/adapters. */
  adapters: Record<string, AdapterRole>;
}

/** The bundler puts the contents of models/ here. */
declare const OFFHAND_RECIPES: Recipes;

export function presetNames(): string[] {
  return Object.keys(OFFHAND_RECIPES.presets);
}

export function presetRecipes(name: string): Recipe[] | undefined {
  if (!presetNames().includes(name)) return undefined;
  return OFFHAND_RECIPES.presets[name]?.flatMap((source) => OFFHAND_RECIPES.sources[source] ?? []);
}

export function presetAdapters(name: string): { name: string; role: AdapterRole }[] {
  if (!presetNames().includes(name)) return [];
  return (OFFHAND_RECIPES.presets[name] ?? []).flatMap((entry) => {
    const role = OFFHAND_RECIPES.adapters[entry];
    return role ? [{ name: entry, role }] : [];
  });
}

/** The hub ignores case in names. */
export function recipeFor(repo: string): Recipe | undefined {
  const recipes = Object.values(OFFHAND_RECIPES.sources);
  return recipes.find((recipe) => recipe.repo.toLowerCase() === repo.toLowerCase());
}

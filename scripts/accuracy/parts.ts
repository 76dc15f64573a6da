// Turns the names of `--sets` into what each model runs.

import { ENGLISH_SETS, type EvalSet, LANGUAGE_SETS } from "./sets.ts";

/** The parts that are no set, and that each model runs for itself. */
const OWN_PARTS = ["rare", "long", "faults", "documents", "float", "tiers"];
const EXTRAS = ["taught", ...OWN_PARTS, "perplexity"];

const taughtPart = (name: string): string => `taught/${name}`;

/** Each set's name, after its folder's. */
function namesOf(sets: EvalSet[]): string[] {
  return [...new Set(sets.flatMap(({ folder, name }) => [folder, name]))];
}

export function knownNames(sets: EvalSet[]): string[] {
  const teachable = sets.filter(({ hasFitRows }) => hasFitRows);
  return [...namesOf(sets), ...EXTRAS, ...namesOf(teachable).map(taughtPart)];
}

/** What runs without `--sets`. `float` and `perplexity` need a model besides one that is named. */
export function usualNames(sets: EvalSet[], model?: string): string[] {
  const extras = EXTRAS.filter((name) => !model || !["float", "perplexity"].includes(name));
  return [...namesOf(sets), ...extras];
}

function isMeantFor(model: string, { name, folder }: EvalSet): boolean {
  if (model === "multilingual") return LANGUAGE_SETS.includes(name);
  return folder === "wide" || ENGLISH_SETS.includes(name);
}

/** With folders and `taught` spelled out as their sets. */
function partsOf(names: string[], sets: EvalSet[], model: string): string[] {
  const asked = ({ name, folder }: EvalSet, prefix = ""): boolean =>
    names.includes(prefix + name) || names.includes(prefix + folder);
  const taught = sets.filter(
    (set) =>
      set.hasFitRows &&
      (asked(set, "taught/") || (names.includes("taught") && isMeantFor(model, set))),
  );
  return [
    ...sets.filter((set) => asked(set)).map(({ name }) => name),
    ...taught.map(({ name }) => taughtPart(name)),
    ...names.filter((name) => OWN_PARTS.includes(name)),
  ];
}

/** With no model named, `standard` runs every part and the smaller presets those meant for them. */
export function partsByModel(
  names: string[],
  sets: EvalSet[],
  model?: string,
): Record<string, string[]> {
  if (model) return { [model]: partsOf(names, sets, model) };
  const only = (preset: string, ...others: string[]): string[] => {
    const meant = partsOf(["taught", "long", ...others], sets, preset);
    return partsOf(names, sets, preset).filter((part) => meant.includes(part));
  };
  return {
    standard: partsOf(names, sets, "standard"),
    tiny: only("tiny", "rare", "faults", "documents", ...namesOf(sets)),
    multilingual: only("multilingual"),
  };
}

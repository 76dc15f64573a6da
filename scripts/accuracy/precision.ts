// What quantization and the kernel tier change in a set's answers.

import { type Figure, figure } from "../bench/figures.ts";
import { announce } from "../setup/shell.ts";
import { answerRows, type Outcome, withModel } from "./answers.ts";
import { agreement, scoreDecisions, withOutcomes } from "./metrics.ts";
import type { DecisionRow } from "./sets.ts";
import { remember } from "./shipped.ts";

export interface AnsweredSet {
  name: string;
  rows: DecisionRow[];
  outcomes: Outcome[];
}

export async function compareWithFloat(
  pack: string,
  { name, rows, outcomes }: AnsweredSet,
): Promise<Figure[]> {
  announce(`Answering ${name} unquantized`);
  const reference = await remember(pack, rows, () =>
    withModel(pack, (offhand) => answerRows(offhand, rows)),
  );
  const float = scoreDecisions(withOutcomes(rows, reference));
  const { same_answer, mean_change, largest_change } = agreement(outcomes, reference);
  return [
    figure("Accuracy, unquantized", "%", 100 * float.accuracy),
    figure("Answers equal to the unquantized pack's", "%", 100 * same_answer),
    figure("A row's most changed probability, mean", "", mean_change),
    figure("A row's most changed probability, largest", "", largest_change),
  ];
}

export async function compareTiers(
  pack: string,
  { name, rows, outcomes }: AnsweredSet,
): Promise<Figure[]> {
  announce(`Answering ${name} on SIMD128`);
  const plain = await withModel(pack, (offhand) => answerRows(offhand, rows), {
    kernel: "simd128",
  });
  const { same_answer, mean_change, largest_change } = agreement(outcomes, plain);
  return [
    figure("Answers equal to the SIMD128 build's", "%", 100 * same_answer),
    figure("Between tiers, a row's most changed probability, mean", "", mean_change),
    figure("Between tiers, a row's most changed probability, largest", "", largest_change),
  ];
}

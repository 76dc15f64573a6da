// Teaches each noul of wide/ on examples among which yes is rare.

import type { Offhand } from "../../web/sdk/types.ts";
import { answerRows, answerTaught } from "./answers.ts";
import { type Decision, type DecisionScores, scoreDecisions, withOutcomes } from "./metrics.ts";
import { type EvalSet, readDecisions } from "./sets.ts";

const YESES = 4;
const NOES = 16;

/** Half of each set's rows are yeses, so the accuracy of all rows is the balanced accuracy. */
export async function rareAnswerScores(
  offhand: Offhand,
  evalFolder: string,
  sets: EvalSet[],
  limit?: number,
): Promise<Record<string, DecisionScores>> {
  const results: Record<"untaught" | "taught", Decision[]> = { untaught: [], taught: [] };
  for (const { name } of sets.filter((set) => set.folder === "wide" && set.hasFitRows)) {
    const fitRows = readDecisions(evalFolder, name, "fit");
    if (fitRows[0]?.question.type !== "noul") continue;
    console.error(`Teaching ${name} with few yeses`);
    const rows = readDecisions(evalFolder, name).slice(0, limit);
    results.untaught.push(...withOutcomes(rows, await answerRows(offhand, rows)));
    const yeses = fitRows.filter(({ label }) => label);
    const noes = fitRows.filter(({ label }) => !label).slice(0, NOES);
    // Each yes has its turn, since the result depends on which few are drawn.
    for (let first = 0; first + YESES <= yeses.length; first += YESES) {
      const examples = [...yeses.slice(first, first + YESES), ...noes];
      results.taught.push(...withOutcomes(rows, await answerTaught(offhand, examples, rows)));
    }
  }
  return Object.fromEntries(
    Object.entries(results).flatMap(([name, rows]) => [
      [name, scoreDecisions(rows)],
      [`${name}/yes`, scoreDecisions(rows.filter(({ label }) => label))],
      [`${name}/no`, scoreDecisions(rows.filter(({ label }) => !label))],
    ]),
  );
}

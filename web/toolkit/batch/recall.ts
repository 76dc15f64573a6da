// The figures that show what an accuracy hides: how each answer fares, and what no model would score.

import { indicesOf, type Picked, tally } from "./picks.ts";
import { type Ratio, ratio } from "./ratio.ts";

export interface PrecisionRecall {
  /** Of the times that it was given, those when it was expected. */
  precision: Ratio;
  /** Of the times that it was expected, those when it was given. A refusal or a failure is a miss. */
  recall: Ratio;
}

/** Rows with no `truth` count for nothing. */
type Rows = readonly { pick?: Picked; truth?: Picked }[];

function occurrences(rows: Rows): Record<"given" | "expected" | "both", number[]> {
  const found: ReturnType<typeof occurrences> = { given: [], expected: [], both: [] };
  for (const { pick = [], truth } of rows) {
    if (truth === undefined) continue;
    const [given, expected] = [indicesOf(pick), indicesOf(truth)];
    found.given.push(...given);
    found.expected.push(...expected);
    found.both.push(...given.filter((index) => expected.includes(index)));
  }
  return found;
}

export function overAllLabels(rows: Rows): PrecisionRecall {
  const { given, expected, both } = occurrences(rows);
  return {
    precision: ratio(both.length, given.length),
    recall: ratio(both.length, expected.length),
  };
}

export function byLabel(
  rows: Rows,
  labels: readonly string[],
): (PrecisionRecall & { answer: string })[] {
  const found = occurrences(rows);
  const given = tally(found.given, labels.length);
  const expected = tally(found.expected, labels.length);
  return tally(found.both, labels.length).map((both, index) => ({
    answer: labels[index] ?? "",
    precision: ratio(both, given[index] ?? 0),
    recall: ratio(both, expected[index] ?? 0),
  }));
}

/** The answer that most rows expect, and how many do. For tags, it is a whole set of them. */
export function mostExpected(rows: Rows): { pick: Picked; count: number } {
  const counts = new Map<string, number>();
  let most: { pick: Picked; count: number } = { pick: [], count: 0 };
  for (const { truth } of rows) {
    if (truth === undefined) continue;
    const count = (counts.get(String(truth)) ?? 0) + 1;
    counts.set(String(truth), count);
    if (count > most.count) most = { pick: truth, count };
  }
  return most;
}

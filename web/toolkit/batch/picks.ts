// An answer, given or expected, as positions among its question's `answerLabels`.

import type { Answer } from "../../sdk/index.ts";

/** One position. For tags, those of all that apply, ascending. */
export type Picked = number | readonly number[];

export function indicesOf(pick: Picked): readonly number[] {
  return typeof pick === "number" ? [pick] : pick;
}

export function pickTags(tags: readonly string[], labels: readonly string[]): Picked {
  return labels.flatMap((label, index) => (tags.includes(label) ? index : []));
}

/** For a score, the likeliest level. */
export function pickOf(answer: Answer, labels: readonly string[]): Picked {
  switch (answer.type) {
    case "choice":
      return labels.indexOf(answer.choice);
    case "tags":
      return pickTags(answer.tags, labels);
    case "noul":
      return answer.noul >= 0.5 ? 1 : 0;
    case "score": {
      const probabilities = labels.map((_, level) => answer.probabilities[level] ?? 0);
      return probabilities.indexOf(Math.max(...probabilities));
    }
  }
}

/** The probability of the answer that `pickOf` gives. For tags, of the least sure one's verdict. */
export function probabilityOf(answer: Answer): number {
  const ofVerdict = (yes: number): number => Math.max(yes, 1 - yes);
  switch (answer.type) {
    case "choice":
      return answer.probabilities[answer.choice] ?? 0;
    case "tags":
      return Math.min(...Object.values(answer.probabilities).map(ofVerdict));
    case "noul":
      return ofVerdict(answer.noul);
    case "score":
      return Math.max(...Object.values(answer.probabilities));
  }
}

/** Sorts equal picks together. */
export function comparePicks(a: Picked, b: Picked): number {
  const [left, right] = [indicesOf(a), indicesOf(b)];
  const gaps = left.map((index, place) => index - (right[place] ?? index));
  return gaps.find(Boolean) ?? left.length - right.length;
}

/** Tags are the same only if all of them are. No answer is the same as nothing. */
export function samePick(a: Picked | undefined, b: Picked | undefined): boolean {
  return a !== undefined && b !== undefined && comparePicks(a, b) === 0;
}

export function labelsOf(pick: Picked, labels: readonly string[]): string[] {
  return indicesOf(pick).map((index) => labels[index] ?? "");
}

// Says when an accuracy is no success, however high it is.

import { quote } from "../input-error.ts";
import { formatShare, plural } from "../words.ts";
import { interval, outOf, type Ratio } from "./ratio.ts";

type Baseline = Ratio & { answer: string };
type Recalls = readonly { answer: string; recall: Ratio }[];

const MISSED_NAMED = 5;

function warnOfNoGain(accuracy: Ratio, { answer, count, of, share }: Baseline): string[] {
  if (count === of) {
    return [`Every labelled row expects ${quote(answer)}, so no other answer was tested.`];
  }
  const always = `always answering ${quote(answer)}, which scores ${formatShare(share)}`;
  if (accuracy.count <= count) return [`The accuracy is no better than ${always}.`];
  // With no mistake, no answer could have done better on these rows.
  if (accuracy.count === of || interval(accuracy)[0] > count / of) return [];
  return [`On ${plural(of, "row")}, the accuracy is no clear gain on ${always}.`];
}

function warnOfMisses(answers: Recalls): string[] {
  const misses = ({ count, of }: Ratio): number => of - count;
  const missed = answers
    .filter(({ recall }) => misses(recall) > recall.count)
    .sort((a, b) => misses(b.recall) - misses(a.recall));
  if (missed.length === 0) return [];
  const named = missed
    .slice(0, MISSED_NAMED)
    .map(({ answer, recall }) => `${quote(answer)} (it found ${outOf(recall)})`);
  if (missed.length > MISSED_NAMED)
    named.push(plural(missed.length - MISSED_NAMED, "other answer"));
  return [`It misses most rows that expect ${named.join(" or ")}.`];
}

export function warningsOf(accuracy: Ratio, baseline: Baseline, answers: Recalls): string[] {
  return [...warnOfNoGain(accuracy, baseline), ...warnOfMisses(answers)];
}

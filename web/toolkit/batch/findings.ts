// The sentences that go with the figures, as the page and the command both print them.

import { quoteAll } from "../input-error.ts";
import { formatCount, formatShare, plural } from "../words.ts";
import type { Abstentions, AnswerGrades, GradeOptions, Grades } from "./grade.ts";
import type { BackendReport, QuestionReport } from "./metrics.ts";
import { interval, outOf, type Ratio } from "./ratio.ts";
import type { TeachingReport } from "./teach.ts";
import { LEAST_ACCEPTED, shownThreshold } from "./threshold.ts";

const target = (share: number): string => `${Number((share * 100).toFixed(3))}%`;

export function describeShares({ backend, answered_by = {} }: BackendReport): string[] {
  const shares = Object.entries(answered_by).map(
    ([by, rows]) => `${by} answered ${plural(rows, "row")}`,
  );
  return shares.length > 0 ? [`With ${backend}, ${shares.join(" and ")}.`] : [];
}

export function describeInterval(accuracy: Ratio): string {
  const [low, high] = interval(accuracy);
  const range = `${Math.floor(low * 100)}% to ${Math.ceil(high * 100)}%`;
  return `With ${plural(accuracy.of, "labelled row")}, the 95% interval of the accuracy is ${range}.`;
}

/** The answers that some labelled row expected or was given. */
export function answersSeen({ answers = [] }: Grades): AnswerGrades[] {
  return answers.filter(({ precision, recall }) => precision.of + recall.of > 0);
}

export function describeAnswerFigures({ tags }: Grades): string {
  const key = `Precision is how often ${tags ? "a tag" : "an answer"} was right when given, and recall how often it was given when expected.`;
  return tags ? `A row is right only if all its tags are. ${key}` : key;
}

export const ANSWER_THRESHOLDS_KEY =
  "If you look for one answer, take it from this probability, which best balances its precision and recall. These were chosen on the same rows, so check them on new ones.";

/** After teaching, a row for each answer: its name, threshold, and precision and recall there. */
export function answerThresholds({ answers = [] }: Grades): [string, ...string[]][] {
  return answers.flatMap(({ answer, threshold }) => {
    if (!threshold) return [];
    const { probability, precision, recall } = threshold;
    return [[answer, ...[shownThreshold(probability), precision, recall].map(formatShare)]];
  });
}

export function describeSuggestion(
  { suggestion, tags }: Grades,
  { measure, precision }: GradeOptions,
): string[] {
  if (suggestion === undefined) return [];
  const goal = `${target(precision)} precision${tags ? " of whole rows" : ""}`;
  if (suggestion === null) {
    return [`No threshold reaches ${goal} on ${LEAST_ACCEPTED} rows or more.`];
  }
  const { threshold, handled, at_least } = suggestion;
  const least =
    measure === "probability"
      ? `probability of ${target(threshold)}`
      : `confidence of ${threshold}`;
  const found = `For ${goal}, accept answers with a ${least} or more. That handles ${formatShare(handled.share)} of the rows (${outOf(handled)}), with ${outOf(suggestion.precision)} right.`;
  const floor = `${Math.floor(at_least * 100)}%`;
  const doubt =
    at_least < precision
      ? `These rows do not prove it: the precision could be as low as ${floor}.`
      : `The precision's 95% interval starts at ${floor}.`;
  return [found, `${doubt} The threshold was chosen on the same rows, so check it on new ones.`];
}

export function describeAbstentions(grades: Grades, { confident }: GradeOptions): string[] {
  const { abstentions, labelled_abstentions: others, abstain_labels } = grades;
  if (!abstentions?.of) return [];
  const causes = [
    `${formatCount(abstentions.refused)} refused`,
    ...(abstain_labels.length > 0
      ? [`${formatCount(abstentions.declared)} answered ${quoteAll(abstain_labels)}`]
      : []),
    `${formatCount(abstentions.unsure)} under a confidence of ${confident}`,
  ];
  const rest = others?.of ? ` On labelled rows it abstained on ${outOf(others)}.` : "";
  return [`It abstained on ${outOf(abstentions)} unlabelled rows: ${causes.join(", ")}.${rest}`];
}

/** The same counts for a visitor, to whom an answer that is on show is no abstention. */
export function describeDoubts(grades: Grades, { confident }: GradeOptions): string[] {
  const causesOf = ({ unsure, declared, refused }: Abstentions): string =>
    [
      `${formatCount(unsure)} got an answer with a probability under ${target(confident)}`,
      ...(declared > 0 ? [`${formatCount(declared)} got ${quoteAll(grades.abstain_labels)}`] : []),
      ...(refused > 0 ? [`${formatCount(refused)} got a refusal`] : []),
    ].join(", and ");
  const { abstentions, labelled_abstentions: others } = grades;
  if (!abstentions?.of) return [];
  return [
    `Of ${plural(abstentions.of, "row")} with no expected answer, ${causesOf(abstentions)}.`,
    ...(others?.of ? [`Of ${plural(others.of, "labelled row")}, ${causesOf(others)}.`] : []),
  ];
}

/** Says when the figures may come from rows that the question has already seen. */
export function describeOverlap({ taught_rows }: QuestionReport): string[] {
  if (taught_rows === null) {
    return [
      "This question has a head. If any of these rows taught it, these figures are too good: use other rows, or the cross-validated figures from teaching.",
    ];
  }
  if (!taught_rows) return [];
  return [
    `The question's examples include ${plural(taught_rows, "graded row")}, so these figures are too good. Use other rows, or the cross-validated figures from teaching.`,
  ];
}

export function describeTeaching({ examples }: TeachingReport): string {
  return `Taught on ${plural(examples, "row")}. Each was graded by a head that was fitted without it.`;
}

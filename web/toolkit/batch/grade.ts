// Grades one question's answers, whether a backend gave them or cross-validation did.

import type { AnswerFigures } from "../../sdk/index.ts";
import { cellText, fold } from "../tables/table.ts";
import { labelText } from "../templates/examples.ts";
import { answerLabels, type TemplateQuestion } from "../templates/template.ts";
import type { Dataset } from "./batch.ts";
import type { ExpectedAnswers } from "./expected.ts";
import { indicesOf, labelsOf, type Picked, samePick } from "./picks.ts";
import { type Ratio, ratio, shareWhere } from "./ratio.ts";
import { byLabel, mostExpected, overAllLabels, type PrecisionRecall } from "./recall.ts";
import { type Suggestion, suggestThreshold } from "./threshold.ts";
import { warningsOf } from "./warnings.ts";

export interface GradeOptions {
  /**
   * What stands for an answer's confidence in all the grades: by default the API's `confidence`,
   * or else the probability of the answer that was given.
   */
  measure?: "confidence" | "probability";
  /** From this confidence a mistake is a confident one. Under it, an answer is an abstention. */
  confident: number;
  /** What a suggested threshold has to reach. */
  precision: number;
  /** The options that mean "cannot tell". By default, those with one of the usual names. */
  abstain?: readonly string[];
}

export const DEFAULT_GRADING: GradeOptions = { confident: 0.5, precision: 0.95 };

const ABSTAINING = ["unknown", "undetermined", "unclear", "unsure", "ambiguous", "cannot tell"];
const NO_GROUP = "(no group)";

/** What became of a row that was asked. */
export type Prediction =
  | { row: number; pick: Picked; confidence: number; probability: number }
  | { row: number; pick?: undefined; lost: "refused" | "failed" };

export interface Mistake {
  /** The row's index in the table. */
  row: number;
  line: number;
  group?: string;
  expected: string;
  answer: string;
  confidence: number;
}

/** Each row counts under the first of these causes that it has. A failed row is left out. */
export interface Abstentions extends Ratio {
  refused: number;
  /** It chose one of `abstain_labels`. */
  declared: number;
  /** Its confidence was under `confident`. */
  unsure: number;
}

export interface AnswerGrades extends PrecisionRecall {
  /** One of the labels. */
  answer: string;
  /** Only after teaching: the API's suggestion of the probability from which to act on it. */
  threshold?: AnswerFigures["threshold"];
}

/** For tags, it has their figures taken together. */
export interface Figures extends Partial<PrecisionRecall> {
  /**
   * Over the labelled rows that were asked. A refusal or a failure counts as wrong, and so does one
   * tag too many or too few.
   */
  accuracy?: Ratio;
  /** Among the confident answers to labelled rows. */
  confident_mistakes?: Ratio;
  /** On the rows with no expected answer. */
  abstentions?: Abstentions;
  /** On the rest. A backend that abstains on everything would otherwise look careful. */
  labelled_abstentions?: Abstentions;
}

export interface Grades extends Figures {
  question: string;
  labels: string[];
  abstain_labels: string[];
  /** By expected label, then by answer. The extra last column is for rows with no answer. */
  confusion?: number[][];
  /** For tags, which have no `confusion`. The figures are those of `answers`. */
  tags?: (PrecisionRecall & { tag: string })[];
  /** The accuracy of always giving `answer`, which is the most common one. */
  baseline?: Ratio & { answer: string };
  /** For each label, in order. */
  answers?: AnswerGrades[];
  /** Where the accuracy means less than it seems to. */
  warnings?: string[];
  /** The most confident first. */
  mistakes: Mistake[];
  /** Null when no threshold reaches the precision. */
  suggestion?: Suggestion | null;
  /** In the order in which they first appear. */
  groups?: (Figures & { group: string; rows: number })[];
}

type Judged = Prediction & { truth: Picked | undefined; unlabelled: boolean };

function countAbstentions(
  rows: readonly Judged[],
  confident: number,
  abstaining: readonly boolean[],
): Abstentions {
  const causes = rows.flatMap((each) => {
    if (each.pick === undefined) return each.lost === "refused" ? "refused" : [];
    if (indicesOf(each.pick).some((index) => abstaining[index])) return "declared";
    return each.confidence < confident ? "unsure" : "none";
  });
  const count = (cause: string): number => causes.filter((each) => each === cause).length;
  return {
    ...shareWhere(causes, (cause) => cause !== "none"),
    refused: count("refused"),
    declared: count("declared"),
    unsure: count("unsure"),
  };
}

function confusionOf(rows: readonly Judged[], labels: number): number[][] {
  const confusion = Array.from({ length: labels }, () => new Array<number>(labels + 1).fill(0));
  for (const { pick = labels, truth } of rows) {
    const tally = typeof truth === "number" ? confusion[truth] : undefined;
    if (tally && typeof pick === "number") tally[pick] = (tally[pick] ?? 0) + 1;
  }
  return confusion;
}

function figuresOf(
  rows: readonly Judged[],
  confident: number,
  abstaining: readonly boolean[],
): Figures {
  const labelled = rows.filter(({ truth }) => truth !== undefined);
  const unlabelled = rows.filter((each) => each.unlabelled);
  const sure = labelled.filter((each) => each.pick !== undefined && each.confidence >= confident);
  const figures: Figures = {};
  if (labelled.length > 0) {
    figures.accuracy = shareWhere(labelled, ({ pick, truth }) => samePick(pick, truth));
    figures.confident_mistakes = shareWhere(sure, ({ pick, truth }) => !samePick(pick, truth));
    if (Array.isArray(labelled[0]?.truth)) Object.assign(figures, overAllLabels(labelled));
    figures.labelled_abstentions = countAbstentions(labelled, confident, abstaining);
  }
  if (unlabelled.length > 0) {
    figures.abstentions = countAbstentions(unlabelled, confident, abstaining);
  }
  return figures;
}

/** "Plain" and "plain " are one group, under the spelling that came first. */
function groupNamer({ table, roles }: Dataset): (row: number) => string | undefined {
  const names = new Map<string, string>();
  return (row) => {
    if (roles.group === undefined) return undefined;
    const text = cellText(table.rows[row]?.cells[roles.group]).trim() || NO_GROUP;
    const key = fold(text);
    if (!names.has(key)) names.set(key, text);
    return names.get(key);
  };
}

export function grade(
  dataset: Dataset,
  question: TemplateQuestion,
  predictions: readonly Prediction[],
  expected: ExpectedAnswers | undefined,
  { measure = "confidence", confident, precision, abstain = ABSTAINING }: GradeOptions,
): Grades {
  const labels = answerLabels(question);
  const abstaining = labels.map((label) => abstain.some((each) => fold(each) === fold(label)));
  const source = dataset.roles.expected.find((each) => each.question === question.id);
  const groupOf = groupNamer(dataset);
  const groups = new Map<string, Judged[]>();
  const nameOf = (pick: Picked): string => labelText(labelsOf(pick, labels));
  const mistakes: Mistake[] = [];
  const verdicts: { confidence: number; right: boolean }[] = [];

  const rows = predictions.map((prediction): Judged => {
    const { row } = prediction;
    const { line = 0, cells = [] } = dataset.table.rows[row] ?? {};
    const truth = expected?.[row];
    // A label that matches no answer is a slip, and no sign that the row has no right answer.
    const unlabelled = truth === undefined && (!source || !cellText(cells[source.column]).trim());
    const judged = { ...prediction, truth, unlabelled };
    if (judged.pick !== undefined) judged.confidence = judged[measure];
    const group = groupOf(row);
    if (group !== undefined && !groups.get(group)?.push(judged)) groups.set(group, [judged]);
    if (truth === undefined || judged.pick === undefined) return judged;
    const { pick, confidence } = judged;
    const right = samePick(pick, truth);
    verdicts.push({ confidence, right });
    if (!right) {
      const wrong = { expected: nameOf(truth), answer: nameOf(pick), confidence };
      mistakes.push({ row, line, ...(group !== undefined && { group }), ...wrong });
    }
    return judged;
  });

  const figures = figuresOf(rows, confident, abstaining);
  const grades: Grades = {
    question: question.id,
    labels,
    abstain_labels: labels.filter((_, index) => abstaining[index]),
    ...figures,
    mistakes: mistakes.sort((a, b) => b.confidence - a.confidence),
  };
  if (figures.accuracy) {
    const { pick, count } = mostExpected(rows);
    grades.baseline = { ...ratio(count, figures.accuracy.of), answer: nameOf(pick) };
    grades.answers = byLabel(rows, labels);
    grades.warnings = warningsOf(figures.accuracy, grades.baseline, grades.answers);
    if (question.type === "tags") {
      grades.tags = grades.answers.map(({ answer, ...own }) => ({ tag: answer, ...own }));
    } else {
      grades.confusion = confusionOf(rows, labels.length);
    }
    grades.suggestion = suggestThreshold(verdicts, figures.accuracy.of, precision);
  }
  if (groups.size > 0) {
    grades.groups = [...groups].map(([group, members]) => ({
      group,
      rows: members.length,
      ...figuresOf(members, confident, abstaining),
    }));
  }
  return grades;
}

import { answerLabels, type TemplateQuestion } from "../templates/template.ts";
import {
  answerIn,
  asks,
  type Batch,
  kindOf,
  type Outcome,
  type OutcomeKind,
  type Pass,
  type Results,
  routeName,
  stateOf,
} from "./batch.ts";
import { stateKey } from "./examples.ts";
import type { Expected } from "./expected.ts";
import {
  DEFAULT_GRADING,
  type GradeOptions,
  type Grades,
  grade,
  type Prediction,
} from "./grade.ts";
import { indicesOf, type Picked, pickOf, probabilityOf, samePick, tally } from "./picks.ts";
import { type Ratio, ratio } from "./ratio.ts";

export interface QuestionReport extends Grades {
  /** How often each label was the answer, or among its tags. */
  counts: number[];
  /** The rows that have an answer to this question. */
  answered: number;
  /** Answers that changed when the options were reversed. */
  flips?: Ratio;
  /** Answers equal to the first backend's, where both answered. */
  agreement?: Ratio;
  /**
   * Present when graded answers came from a taught question: how many of their rows are among its
   * examples. Null if none is but it has a head, which does not show what it was taught on.
   */
  taught_rows?: number | null;
}

export interface BackendReport extends Record<OutcomeKind, number> {
  backend: string;
  /** With fallbacks, how many rows each backend answered. */
  answered_by?: Record<string, number>;
  /** Over the answered rows. */
  p50_ms: number | null;
  p95_ms: number | null;
  questions: QuestionReport[];
}

/** By nearest rank, so the result is a time that was measured. */
export function percentile(sorted: ArrayLike<number>, share: number): number | null {
  return sorted[Math.ceil(share * sorted.length) - 1] ?? null;
}

type Picks = readonly (Picked | undefined)[];

function picksOf(results: Results, pass: number, question: TemplateQuestion): Picks {
  const labels = answerLabels(question);
  return results.map((outcomes) => {
    const answer = answerIn(outcomes?.[pass], question);
    return answer && pickOf(answer, labels);
  });
}

function countPairs(a: Picks, b: Picks, counted: "same" | "different"): Ratio {
  const both = a.flatMap((pick, row) =>
    pick === undefined || b[row] === undefined
      ? []
      : [samePick(pick, b[row]) ? "same" : "different"],
  );
  return ratio(both.filter((pair) => pair === counted).length, both.length);
}

type Outcomes = readonly (Outcome | undefined)[];

function predictionsOf(batch: Batch, outcomes: Outcomes, question: TemplateQuestion): Prediction[] {
  const labels = answerLabels(question);
  return outcomes.flatMap((outcome, row): Prediction | [] => {
    if (!outcome || !asks(batch, row, question.id)) return [];
    const answer = answerIn(outcome, question);
    if (answer) {
      const { confidence } = answer;
      return { row, pick: pickOf(answer, labels), confidence, probability: probabilityOf(answer) };
    }
    const kind = kindOf(outcome);
    return kind === "refused" || kind === "failed" ? { row, lost: kind } : [];
  });
}

function countTaughtRows(
  { table, roles }: Batch,
  outcomes: Outcomes,
  question: TemplateQuestion,
  expected: Expected,
): number | null | undefined {
  const truths = expected.answers.get(question.id);
  const graded = table.rows.filter(
    (_, row) => truths?.[row] !== undefined && answerIn(outcomes[row], question)?.taught,
  );
  if (graded.length === 0) return undefined;
  const known = new Set(question.examples?.map(({ state }) => stateKey(state)));
  const seen = graded.filter((row) => known.has(stateKey(stateOf(row, table, roles.text) ?? "")));
  return seen.length === 0 && question.head ? null : seen.length;
}

function reportPass(
  batch: Batch,
  results: Results,
  expected: Expected,
  pass: Pass,
  grading: GradeOptions,
): BackendReport {
  const backend = routeName(pass);
  const index = batch.passes.indexOf(pass);
  const reversed = batch.passes.findIndex((each) => routeName(each) === backend && each.reversed);
  const outcomes = results.map((row) => row?.[index]);
  const kinds = { answered: 0, refused: 0, failed: 0, skipped: 0 };
  const answeredBy = new Map<string, number>();
  const times: number[] = [];
  for (const outcome of outcomes) {
    if (outcome) kinds[kindOf(outcome)]++;
    if (!outcome || "error" in outcome) continue;
    const { elapsed_ms, backend: by } = outcome.provenance;
    times.push(elapsed_ms);
    answeredBy.set(by, (answeredBy.get(by) ?? 0) + 1);
  }
  const sorted = Float64Array.from(times).sort();

  const questions = batch.template.questions.map((question): QuestionReport => {
    const picks = picksOf(results, index, question);
    const given = picks.flatMap((pick) => indicesOf(pick ?? []));
    const predictions = predictionsOf(batch, outcomes, question);
    const truths = expected.answers.get(question.id);
    const report: QuestionReport = {
      ...grade(batch, question, predictions, truths, grading),
      counts: tally(given, answerLabels(question).length),
      answered: picks.filter((pick) => pick !== undefined).length,
    };
    const taught = countTaughtRows(batch, outcomes, question, expected);
    if (taught !== undefined) report.taught_rows = taught;
    if (reversed >= 0 && question.type === "choice") {
      report.flips = countPairs(picks, picksOf(results, reversed, question), "different");
    }
    if (index > 0) report.agreement = countPairs(picks, picksOf(results, 0, question), "same");
    return report;
  });

  const [p50_ms, p95_ms] = [percentile(sorted, 0.5), percentile(sorted, 0.95)];
  const shares = pass.fallbacks?.length ? { answered_by: Object.fromEntries(answeredBy) } : {};
  return { backend, ...kinds, ...shares, p50_ms, p95_ms, questions };
}

/** One report for each backend, all on the same rows: those that are finished. */
export function reportBatch(
  batch: Batch,
  results: Results,
  expected: Expected,
  grading: GradeOptions = DEFAULT_GRADING,
): BackendReport[] {
  return batch.passes
    .filter(({ reversed }) => !reversed)
    .map((pass) => reportPass(batch, results, expected, pass, grading));
}

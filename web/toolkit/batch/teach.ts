// Teaches a template's questions from a table's labelled rows.

import {
  type AnswerFigures,
  type Example,
  type Head,
  type Offhand,
  OffhandError,
  type TeachResponse,
} from "../../sdk/index.ts";
import { InputError, quote } from "../input-error.ts";
import { type LabelledText, toExamples } from "../templates/examples.ts";
import { toQuestion } from "../templates/request.ts";
import { answerLabels, type Template, type TemplateQuestion } from "../templates/template.ts";
import { formatCount, plural } from "../words.ts";
import { routingFor } from "./ask.ts";
import type { Dataset } from "./batch.ts";
import { describeScarcity, type LabelledRow, labelledRows } from "./examples.ts";
import type { Expected } from "./expected.ts";
import { type GradeOptions, type Grades, grade, type Prediction } from "./grade.ts";
import {
  describeEarlier,
  isSpellingOnly,
  type Lesson,
  type LessonOptions,
  planLesson,
} from "./lesson.ts";
import { labelsOf, type Picked, pickTags, samePick } from "./picks.ts";

type TeachClient = Pick<Offhand, "teach">;

export interface TeachOptions extends LessonOptions {
  /** A local backend. The heads will fit its model and no other. */
  backend: string;
  signal?: AbortSignal;
  onQuestion?: (id: string, examples: number) => void;
}

export interface TaughtQuestion {
  question: TemplateQuestion;
  head: Head;
  /** A head that was extended stays as it was in this, whatever was asked. */
  spellingOnly: boolean;
  examples: LabelledText[];
  /** For each row, the answer of a head that was fitted without it. */
  heldOut: Prediction[];
  /** The API's figures for each answer. */
  answers: AnswerFigures[];
  notes: string[];
}

export interface TeachingReport extends Grades {
  examples: number;
  notes: string[];
}

/** Past this share of refused rows, the model is the wrong one for the file. */
const MOST_REFUSED = 0.2;
const REFUSALS: readonly string[] = ["ineligible", "invalid_request"];

function refusedExamples({ code, details }: OffhandError): number[] {
  if (code !== "ineligible") return [];
  return (details.fields ?? []).flatMap(({ pointer }) => {
    const index = /\/examples\/(\d+)\/state$/.exec(pointer)?.[1];
    return index === undefined ? [] : Number(index);
  });
}

function labelledTexts(question: TemplateQuestion, rows: readonly LabelledRow[]): LabelledText[] {
  const labels = answerLabels(question);
  return rows.map(({ state, truth }) => ({
    state,
    label: typeof truth === "number" ? (labels[truth] ?? "") : labelsOf(truth, labels),
  }));
}

interface Fitted extends Lesson {
  response: TeachResponse;
  /** Why the first row that was left out was refused. */
  refusal?: string;
}

/** Leaves out a head that does not fit, and the texts that the model refuses while they are few. */
async function fit(
  offhand: TeachClient,
  question: TemplateQuestion,
  offered: Lesson,
  { backend, spellingOnly, signal }: TeachOptions,
): Promise<Fitted | "too_much_work"> {
  const settings = {
    cross_validate: true,
    ...(spellingOnly && { spelling_only: true }),
    routing: routingFor({ backend, remote: false }),
  };
  let { rows, stored, head } = offered;
  let refusal: string | undefined;
  const leaveOut = (indices: readonly number[]): void => {
    stored = stored.filter((_, index) => !indices.includes(rows.length + index));
    rows = rows.filter((_, index) => !indices.includes(index));
  };
  for (;;) {
    try {
      const examples = [...toExamples(question, labelledTexts(question, rows)), ...stored];
      const request = { ...toQuestion({ ...question, head, examples }), ...settings };
      const response = await offhand.teach(request, { signal });
      const unread = response.unread_examples?.filter((index) => index < rows.length) ?? [];
      if (unread.length === 0) return { response, rows, stored, head, refusal };
      // Asked, they would be refused, so their held-out answers would flatter the head.
      refusal ??= `Line ${rows[unread[0] ?? 0]?.line}: The model cannot read this text.`;
      leaveOut(unread);
    } catch (error) {
      if (!(error instanceof OffhandError && REFUSALS.includes(error.code))) throw error;
      const { reason, fields } = error.details;
      if (reason === "too_much_work" && rows.length > 2) return "too_much_work";
      if (reason === "head_mismatch" && head) {
        head = undefined;
        continue;
      }
      const refused = refusedExamples(error);
      const cannot = `${quote(question.id)} cannot be taught on ${backend}.`;
      if (!refused.some((index) => index < rows.length + stored.length)) {
        throw new InputError(`${cannot} ${error.message}`, { cause: error });
      }
      const first = rows[refused[0] ?? -1];
      if (first) refusal ??= `Line ${first.line}: ${fields?.[0]?.message}`;
      leaveOut(refused);
      if (offered.rows.length - rows.length > MOST_REFUSED * offered.rows.length) {
        throw new InputError(`${cannot} It refuses over a fifth of the rows. ${refusal}`);
      }
    }
  }
}

function indexOfAnswer(answer: AnswerFigures["answer"], labels: readonly string[]): number {
  return typeof answer === "string" ? labels.indexOf(answer) : Number(answer);
}

function pickOfExample(answer: Example["answer"], labels: readonly string[]): Picked {
  return typeof answer === "object" ? pickTags(answer, labels) : indexOfAnswer(answer, labels);
}

function heldOutPredictions(
  question: TemplateQuestion,
  offered: readonly LabelledRow[],
  { response, rows }: Fitted,
): Prediction[] {
  const labels = answerLabels(question);
  return offered.map((each) => {
    const prediction = response.cross_validation?.predictions[rows.indexOf(each)];
    if (!prediction) return { row: each.row, lost: "refused" };
    const { answer, confidence, probability } = prediction;
    return { row: each.row, pick: pickOfExample(answer, labels), confidence, probability };
  });
}

async function teachQuestion(
  offhand: TeachClient,
  question: TemplateQuestion,
  labelled: readonly LabelledRow[],
  options: TeachOptions,
): Promise<TaughtQuestion> {
  const planned = planLesson(question, labelled, options);
  const offered = planned.rows;
  options.onQuestion?.(question.id, offered.length);
  const fitted = await fit(offhand, question, planned, options);
  if (fitted === "too_much_work") {
    const mostExamples = Math.floor((offered.length + planned.stored.length) * 0.75);
    return teachQuestion(offhand, question, labelled, { ...options, mostExamples });
  }
  const { response, rows, refusal } = fitted;
  const notes: string[] = [];
  if (offered.length < labelled.length) {
    notes.push(
      `To keep within the limits, it took ${formatCount(offered.length)} of ${plural(labelled.length, "labelled row")}, spread evenly over the file and its answers.`,
    );
  }
  if (refusal) {
    const refused = plural(offered.length - rows.length, "row");
    notes.push(`The model refused ${refused}: not taught, and counted as wrong. ${refusal}`);
  }
  if (!fitted.head) notes.push(...describeScarcity(question, rows));
  if (!options.fromScratch) notes.push(...describeEarlier(question, planned, fitted));
  return {
    question,
    head: response.head,
    spellingOnly: isSpellingOnly(response.head),
    examples: labelledTexts(question, rows),
    heldOut: heldOutPredictions(question, offered, fitted),
    answers: response.cross_validation?.answers ?? [],
    notes,
  };
}

/** Teaches each question that has labelled rows. All are checked before any is taught. */
export async function teachDataset(
  offhand: TeachClient,
  dataset: Dataset,
  expected: Expected,
  options: TeachOptions,
): Promise<TaughtQuestion[]> {
  const trainingSets = teachable(dataset, expected).map((question) => {
    const { rows, notes } = labelledRows(dataset, expected.answers.get(question.id) ?? []);
    if (rows.some(({ truth }) => !samePick(truth, rows[0]?.truth)))
      return { question, rows, notes };
    const need = `${quote(question.id)} needs rows with at least two different answers. Label more, or leave its column out.`;
    throw new InputError([need, ...notes].join(" "));
  });
  const taught: TaughtQuestion[] = [];
  for (const { question, rows, notes } of trainingSets) {
    const result = await teachQuestion(offhand, question, rows, options);
    taught.push({ ...result, notes: [...notes, ...result.notes] });
  }
  return taught;
}

export function teachable({ template }: Dataset, expected: Expected): TemplateQuestion[] {
  return template.questions.filter(({ id }) =>
    expected.answers.get(id)?.some((truth) => truth !== undefined),
  );
}

export function reportTeaching(
  dataset: Dataset,
  expected: Expected,
  { question, examples, heldOut, answers, notes }: TaughtQuestion,
  grading: GradeOptions,
): TeachingReport {
  const grades = grade(dataset, question, heldOut, expected.answers.get(question.id), grading);
  for (const { answer, threshold } of answers) {
    const figures = grades.answers?.[indexOfAnswer(answer, grades.labels)];
    if (figures) figures.threshold = threshold;
  }
  return { ...grades, examples: examples.length, notes };
}

/** The template with the heads that were taught. It holds none of the rows' text. */
export function withHeads(template: Template, taught: readonly TaughtQuestion[]): Template {
  const questions = template.questions.map(({ examples, ...question }) => {
    const result = taught.find((each) => each.question.id === question.id);
    return result ? { ...question, head: result.head } : question;
  });
  return { ...template, questions };
}

/** Equal for templates whose questions differ only in what they were taught. */
export function wordingOf({ questions }: Template): string {
  return JSON.stringify(questions.map(({ head, examples, ...question }) => question));
}

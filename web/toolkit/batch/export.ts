import type { Answer } from "../../sdk/index.ts";
import { cellText, distinctNames } from "../tables/table.ts";
import { writeCsv } from "../tables/write.ts";
import { answerLabels, type TemplateQuestion } from "../templates/template.ts";
import { answerIn, type Batch, kindOf, type Outcome, passName, type Results } from "./batch.ts";
import type { Expected, ExpectedAnswers } from "./expected.ts";
import type { GradeOptions } from "./grade.ts";
import { labelsOf, pickOf, probabilityOf, samePick } from "./picks.ts";
import { writeTagList } from "./tag-lists.ts";

type Value = string | number;
type Measure = GradeOptions["measure"];

interface Column {
  name: string;
  value: (outcome: Outcome | undefined, row: number) => Value;
}

function questionColumns(
  question: TemplateQuestion,
  measure: Measure,
  expected?: ExpectedAnswers,
): Column[] {
  const labels = answerLabels(question);
  const column = (name: string, value: (answer: Answer, row: number) => Value): Column => ({
    name: `${question.id} ${name}`,
    value: (outcome, row) => {
      const answer = answerIn(outcome, question);
      return answer ? value(answer, row) : "";
    },
  });
  const figures =
    question.type === "tags"
      ? labels.map((tag) => column(`probability ${tag}`, (answer) => figureOf(answer, tag)))
      : [column(question.type === "score" ? "score" : "probability", (answer) => figureOf(answer))];
  const columns = [
    column("answer", (answer) => {
      const picked = labelsOf(pickOf(answer, labels), labels);
      return answer.type === "tags" ? writeTagList(picked, labels) : (picked[0] ?? "");
    }),
    ...figures,
    column("confidence", (answer) => answer.confidence),
  ];
  const correct = column("correct", (answer, row) => {
    if (expected?.[row] === undefined) return "";
    return samePick(expected[row], pickOf(answer, labels)) ? "yes" : "no";
  });
  const likeliest =
    question.type === "score" && measure === "probability" ? [column(measure, probabilityOf)] : [];
  return [...columns, ...likeliest, ...(expected ? [correct] : [])];
}

/** The probability of a tag, of the chosen label or of yes, or the expected level. */
function figureOf(answer: Answer, tag = ""): Value {
  if (answer.type === "tags") return answer.probabilities[tag] ?? "";
  if (answer.type === "choice") return answer.probabilities[answer.choice] ?? "";
  return answer.type === "noul" ? answer.noul : answer.score;
}

const STATUS_COLUMNS: Column[] = [
  { name: "status", value: (outcome) => (outcome ? kindOf(outcome) : "not run") },
  {
    name: "error",
    value: (outcome) => (outcome && "error" in outcome ? outcome.error.message : ""),
  },
];

/** Every row of the file with its original columns, then the answers so far, each with `measure`. */
export function exportCsv(
  batch: Batch,
  results: Results,
  expected: Expected,
  measure?: Measure,
): string {
  const { table, template, passes } = batch;
  const columns = [
    ...template.questions.flatMap((each) =>
      questionColumns(each, measure, expected.answers.get(each.id)),
    ),
    ...STATUS_COLUMNS,
  ];
  const added = passes.flatMap((pass) =>
    columns.map(({ name }) => (passes.length > 1 ? `${name} [${passName(pass)}]` : name)),
  );
  const rows = table.rows.map(({ cells }, row) => [
    ...table.columns.map((_, column) => cellText(cells[column])),
    ...passes.flatMap((_, pass) => columns.map(({ value }) => value(results[row]?.[pass], row))),
  ]);
  const header = distinctNames([...table.columns, ...added]);
  return writeCsv([header, ...rows], table.layout?.separator === "semicolon" ? ";" : ",");
}

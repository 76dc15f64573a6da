import {
  ANSWER_THRESHOLDS_KEY,
  answersSeen,
  answerThresholds,
  type BackendReport,
  type Dataset,
  describeAbstentions,
  describeAnswerFigures,
  describeInterval,
  describeOverlap,
  describeShares,
  describeSuggestion,
  describeTeaching,
  formatCount,
  formatDuration,
  formatShare,
  type Grades,
  plural,
  quote,
  type Ratio,
  type TeachingReport,
  textOf,
  visibleConfusion,
} from "../../toolkit/batch/index.ts";
import type { Inputs } from "./inputs.ts";

const MISTAKES_SHOWN = 5;
const MATRIX_LABELS = 12;
const GROUPS_SHOWN = 30;
const OTHER_FIGURES = ["precision", "recall", "confident_mistakes", "abstentions"] as const;
const GROUP_FIGURES = ["accuracy", ...OTHER_FIGURES] as const;
const OVERVIEW_FIGURES = ["accuracy", "baseline", ...OTHER_FIGURES, "agreement", "flips"] as const;
const BASELINE_KEY = "The baseline is the accuracy of always giving the most common answer.";

const nameOf = (measure: string): string => measure.replace("_", " ");

/** Labels may come from someone else's template, and must not steer the terminal. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}

function align(rows: string[][], indent = ""): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0)),
  );
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0);
  return rows.map((row) => indent + row.map(pad).join("  ").trimEnd());
}

function formatRatio(ratio: Ratio | undefined): string {
  return ratio ? `${formatShare(ratio.share)} (${ratio.count}/${ratio.of})` : "";
}

function overview(reports: readonly BackendReport[]): string[] {
  const time = (ms: number | null): string => (ms === null ? "–" : formatDuration(ms));
  const rows = [
    ["", ...reports.map(({ backend }) => backend)],
    ...(["answered", "refused", "failed", "skipped"] as const).map((kind) => [
      kind,
      ...reports.map((report) => formatCount(report[kind])),
    ]),
    ["p50 time", ...reports.map(({ p50_ms }) => time(p50_ms))],
    ["p95 time", ...reports.map(({ p95_ms }) => time(p95_ms))],
  ];
  for (const [index, { question }] of (reports[0]?.questions ?? []).entries()) {
    for (const measure of OVERVIEW_FIGURES) {
      const cells = reports.map(({ questions }) => formatRatio(questions[index]?.[measure]));
      if (cells.some(Boolean)) rows.push([`${question} ${nameOf(measure)}`, ...cells]);
    }
  }
  return [...align(rows), ...reports.flatMap(describeShares)];
}

function groupTable({ groups = [] }: Grades): string[] {
  const shown = groups.slice(0, GROUPS_SHOWN);
  const figures = GROUP_FIGURES.filter((figure) => shown.some((group) => group[figure]));
  if (figures.length === 0) return [];
  const rows = shown.map((each) => [
    each.group.slice(0, 40),
    formatCount(each.rows),
    ...figures.map((figure) => formatRatio(each[figure])),
  ]);
  const more = groups.length - shown.length;
  return [
    "By group:",
    ...align([["", "rows", ...figures.map(nameOf)], ...rows], "  "),
    ...(more > 0 ? [`  And ${plural(more, "more group")}, in the JSON report.`] : []),
  ];
}

function answerTables(grades: Grades): string[] {
  const table = (key: string, header: string[], rows: string[][]): string[] => {
    const cut = rows.map(([answer = "", ...figures]) => [answer.slice(0, 40), ...figures]);
    return rows.length > 0 ? [key, ...align([["", ...header], ...cut], "  ")] : [];
  };
  const figures = answersSeen(grades).map(({ answer, precision, recall }) => [
    answer,
    formatRatio(precision),
    formatRatio(recall),
  ]);
  return [
    ...table(describeAnswerFigures(grades), ["precision", "recall"], figures),
    ...table(ANSWER_THRESHOLDS_KEY, ["from", "precision", "recall"], answerThresholds(grades)),
  ];
}

function warnings(grades: Grades): string[] {
  return (grades.warnings ?? []).map((warning) => `Warning: ${warning}`);
}

function confusionTable(grades: Grades): string[] {
  const { columns, rows } = visibleConfusion(grades, MATRIX_LABELS);
  const matrix = rows.map(({ label, counts }) => [label, ...counts.map(String)]);
  return ["Expected down, answered across:", ...align([["", ...columns], ...matrix], "  ")];
}

function errors({ table, roles }: Dataset, grades: Grades): string[] {
  const mistakes = grades.mistakes.slice(0, MISTAKES_SHOWN).flatMap((mistake) => {
    const row = table.rows[mistake.row];
    if (!row) return [];
    const verdict = `${mistake.answer}${grades.tags ? "; expected" : ", not"} ${mistake.expected}`;
    const text = quote(textOf(row, roles.text));
    return `  line ${row.line}: ${verdict} (confidence ${mistake.confidence.toFixed(2)}) ${text}`;
  });
  return [
    ...answerTables(grades),
    ...(grades.confusion ? confusionTable(grades) : []),
    ...(mistakes.length > 0 ? ["Most confident mistakes:", ...mistakes] : []),
  ];
}

function details({ dataset, grading }: Inputs, grades: Grades): string[] {
  const { accuracy } = grades;
  return [
    ...(accuracy ? [describeInterval(accuracy)] : []),
    ...describeSuggestion(grades, grading),
    ...describeAbstentions(grades, grading),
    ...groupTable(grades),
    ...(accuracy ? errors(dataset, grades) : []),
  ];
}

export function summarize(inputs: Inputs, reports: readonly BackendReport[]): string {
  const sections = reports.flatMap(({ backend, questions }) =>
    questions.flatMap((report) => {
      const lines = [...warnings(report), ...describeOverlap(report), ...details(inputs, report)];
      return lines.length > 0 ? ["", `${report.question} on ${backend}`, ...lines] : [];
    }),
  );
  const key = `Confident means a confidence of ${inputs.grading.confident} or more. A refusal or a failure counts as wrong.`;
  const graded = reports.some(({ questions }) => questions.some(({ baseline }) => baseline));
  return ["", ...overview(reports), key, ...(graded ? [BASELINE_KEY] : []), ...sections]
    .map(printable)
    .join("\n");
}

export function summarizeTeaching(inputs: Inputs, reports: readonly TeachingReport[]): string {
  return reports
    .flatMap((report) => [
      "",
      `${report.question}: cross-validated accuracy ${formatRatio(report.accuracy)}, baseline ${formatRatio(report.baseline)}`,
      ...warnings(report),
      `${describeTeaching(report)} ${BASELINE_KEY}`,
      ...report.notes,
      ...details(inputs, report),
    ])
    .map(printable)
    .join("\n");
}

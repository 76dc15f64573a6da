// One question's figures, from a run or from cross-validation.

import type { ComponentChildren, VNode } from "preact";
import {
  ANSWER_THRESHOLDS_KEY,
  answersSeen,
  answerThresholds,
  type Dataset,
  DEFAULT_GRADING,
  describeAnswerFigures,
  describeDoubts,
  describeInterval,
  describeSuggestion,
  formatShare,
  type GradeOptions,
  type Grades,
  outOf,
  quote,
  type Ratio,
} from "../../toolkit/batch/index.ts";
import { SelectField } from "../ui/field.tsx";
import { plural } from "../ui/format.ts";
import { Confusion, Mistakes } from "./errors.tsx";
import { Excerpt, TableFrame } from "./table-frame.tsx";

/** For a yes or a no, a probability of 75% is the command's confidence of 0.5. */
export const PAGE_GRADING: GradeOptions = {
  ...DEFAULT_GRADING,
  measure: "probability",
  confident: 0.75,
};

const MOST_GROUPS = 30;
const GROUP_FIGURES = [
  ["accuracy", "Accuracy"],
  ["precision", "Precision"],
  ["recall", "Recall"],
  ["confident_mistakes", "Confident mistakes"],
  ["abstentions", "Unlabelled and unsure"],
] as const;

const percentages = (...shares: number[]): { value: string; label: string }[] =>
  shares.map((share) => ({ value: String(share), label: `${Math.round(share * 100)}%` }));

interface GradingChooserProps {
  grading: GradeOptions;
  onChange: (grading: GradeOptions) => void;
}

export function GradingChooser({ grading, onChange }: GradingChooserProps): VNode {
  return (
    <div class="batch-grading">
      <SelectField
        label="Precision to reach"
        value={String(grading.precision)}
        options={percentages(0.7, 0.8, 0.9, 0.95, 0.98, 0.99)}
        onChange={(value) => onChange({ ...grading, precision: Number(value) })}
      />
      <SelectField
        label="Confident from"
        value={String(grading.confident)}
        options={percentages(0.5, 0.6, 0.75, 0.9, 0.95)}
        onChange={(value) => onChange({ ...grading, confident: Number(value) })}
      />
    </div>
  );
}

export function Figure({ name, ratio }: { name: string; ratio: Ratio | undefined }): VNode | null {
  if (!ratio) return null;
  return (
    <div>
      <dt class="hint">{name}</dt>
      <dd>
        <strong>{formatShare(ratio.share)}</strong> <span class="hint">{outOf(ratio)}</span>
      </dd>
    </div>
  );
}

interface HeadlineProps {
  grades: Grades;
  accuracyName: string;
  /** Further figures. */
  children?: ComponentChildren;
}

export function Headline({ grades, accuracyName, children }: HeadlineProps): VNode {
  const { accuracy, baseline, precision, recall, confident_mistakes, warnings = [] } = grades;
  return (
    <>
      <dl class="batch-figures">
        <Figure name={accuracyName} ratio={accuracy} />
        {baseline && (
          <Figure name={`Always answering ${quote(baseline.answer)}`} ratio={baseline} />
        )}
        <Figure name="Precision" ratio={precision} />
        <Figure name="Recall" ratio={recall} />
        <Figure name="Confident mistakes" ratio={confident_mistakes} />
        {children}
      </dl>
      {/* Not a Notice, which a screen reader would read out again after each row of a run. */}
      {warnings.length > 0 && <p class="notice error batch-warning">{warnings.join(" ")}</p>}
    </>
  );
}

interface FigureTableProps {
  label: string;
  columns: readonly string[];
  rows: readonly (readonly [name: string, ...figures: ComponentChildren[]])[];
  note?: string | false;
}

function FigureTable({ label, columns, rows, note }: FigureTableProps): VNode | null {
  if (rows.length === 0) return null;
  return (
    <div class="stack tight batch-figure-table">
      <TableFrame label={label} class="batch-groups">
        <thead>
          <tr>
            {columns.map((name, column) => (
              <th key={name} scope="col" class={column > 0 ? "number" : undefined}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...figures], row) => (
            <tr key={row}>
              <th scope="row">
                <Excerpt text={name} />
              </th>
              {figures.map((figure, column) => (
                <td key={column} class="number">
                  {figure}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </TableFrame>
      {note && <p class="hint">{note}</p>}
    </div>
  );
}

interface TableProps {
  grades: Grades;
  subject: string;
}

function Groups({ grades: { groups = [] }, subject }: TableProps): VNode {
  const shown = groups.slice(0, MOST_GROUPS);
  const figures = GROUP_FIGURES.filter(([figure]) => shown.some((group) => group[figure]));
  const later = groups.length - shown.length;
  return (
    <FigureTable
      label={`Figures by group of ${subject}`}
      columns={["Group", ...figures.map(([, name]) => name)]}
      rows={shown.map((each) => [
        each.group,
        ...figures.map(([figure]) => (each[figure] ? outOf(each[figure]) : "–")),
      ])}
      note={later > 0 && `It leaves out ${plural(later, "later group")}.`}
    />
  );
}

function Answers({ grades, subject }: TableProps): VNode {
  const kind = grades.tags ? "Tag" : "Answer";
  const cell = (ratio: Ratio): VNode => (
    <>
      {formatShare(ratio.share)} <span class="hint">{outOf(ratio)}</span>
    </>
  );
  return (
    <>
      <FigureTable
        label={`Figures by ${kind.toLowerCase()} of ${subject}`}
        columns={[kind, "Precision", "Recall"]}
        rows={answersSeen(grades).map(({ answer, precision, recall }) => [
          answer,
          cell(precision),
          cell(recall),
        ])}
        note={describeAnswerFigures(grades)}
      />
      <FigureTable
        label={`Thresholds of ${subject}`}
        columns={[kind, "Take it from", "Precision", "Recall"]}
        rows={answerThresholds(grades)}
        note={ANSWER_THRESHOLDS_KEY}
      />
    </>
  );
}

interface GradeDetailsProps {
  dataset: Dataset;
  grades: Grades;
  grading: GradeOptions;
  /** Whose figures these are, as in "team on tiny". */
  subject: string;
}

export function GradeDetails({ dataset, grades, grading, subject }: GradeDetailsProps): VNode {
  const { accuracy, confusion, mistakes } = grades;
  const [suggestion, doubt] = describeSuggestion(grades, grading);
  const notes = [
    ...(accuracy ? [describeInterval(accuracy)] : []),
    ...describeDoubts(grades, grading),
  ];
  return (
    <>
      <Answers grades={grades} subject={subject} />
      {notes.length > 0 && <p class="hint">{notes.join(" ")}</p>}
      {suggestion && (
        <div class="batch-threshold">
          <p>{suggestion}</p>
          {doubt && <p class="hint">{doubt}</p>}
        </div>
      )}
      <Groups grades={grades} subject={subject} />
      {confusion && <Confusion report={grades} label={`Confusion matrix of ${subject}`} />}
      {mistakes.length > 0 && <Mistakes dataset={dataset} mistakes={mistakes} />}
    </>
  );
}

import type { VNode } from "preact";
import { useId } from "preact/hooks";
import {
  type BackendReport,
  type Batch,
  describeOverlap,
  type GradeOptions,
  type QuestionReport,
} from "../../toolkit/batch/index.ts";
import { Bar, Notice } from "../ui/feedback.tsx";
import { formatCount } from "../ui/format.ts";
import { MOST_LABELS } from "./errors.tsx";
import { Figure, GradeDetails, Headline } from "./grades.tsx";

function Distribution({ report: { labels, counts, answered } }: { report: QuestionReport }): VNode {
  const all = labels.map((label, index) => ({ label, count: counts[index] ?? 0 }));
  const shown =
    all.length > MOST_LABELS ? all.sort((a, b) => b.count - a.count).slice(0, MOST_LABELS) : all;
  return (
    <div class="stack tight">
      <p class="hint">
        {shown === all ? "Rows by answer" : `The ${MOST_LABELS} most common answers`}
      </p>
      <ul class="plain-list batch-distribution">
        {shown.map(({ label, count }) => (
          <li key={label}>
            <span>{label}</span>
            <Bar share={answered ? count / answered : 0} />
            <span class="number">{formatCount(count)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

interface QuestionResultsProps {
  batch: Batch;
  /** The question's place in the template. */
  index: number;
  reports: readonly BackendReport[];
  grading: GradeOptions;
}

export function QuestionResults({ batch, index, reports, grading }: QuestionResultsProps): VNode {
  const titleId = useId();
  const question = batch.template.questions[index];
  return (
    <article class="card stack" aria-labelledby={titleId}>
      <div>
        <h2 id={titleId}>{question?.id}</h2>
        <p class="hint">{question?.instructions}</p>
      </div>
      <div class="batch-sides">
        {reports.map(({ backend, questions }) => {
          const report = questions[index];
          if (!report) return null;
          return (
            <div key={backend} class="stack">
              {reports.length > 1 && <h3>{backend}</h3>}
              {describeOverlap(report).map((warning) => (
                <Notice key={warning}>{warning}</Notice>
              ))}
              <Headline grades={report} accuracyName="Accuracy">
                <Figure name="Changed when reversed" ratio={report.flips} />
                <Figure name={`Same as ${reports[0]?.backend}`} ratio={report.agreement} />
              </Headline>
              <GradeDetails
                dataset={batch}
                grades={report}
                grading={grading}
                subject={`${report.question} on ${backend}`}
              />
              {!report.accuracy && <Distribution report={report} />}
            </div>
          );
        })}
      </div>
    </article>
  );
}

import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type BackendReport, describeShares, reportBatch } from "../../toolkit/batch/index.ts";
import { Notice } from "../ui/feedback.tsx";
import { formatCount, formatDuration } from "../ui/format.ts";
import { GradingChooser, PAGE_GRADING } from "./grades.tsx";
import type { Job } from "./job.ts";
import { QuestionResults } from "./question-results.tsx";
import { RowsTable } from "./rows-table.tsx";
import { TableFrame } from "./table-frame.tsx";

const time = (ms: number | null): string => (ms === null ? "–" : formatDuration(ms));

const MEASURES = Object.entries<(report: BackendReport) => string>({
  Answered: ({ answered }) => formatCount(answered),
  Refused: ({ refused }) => formatCount(refused),
  Failed: ({ failed }) => formatCount(failed),
  Skipped: ({ skipped }) => formatCount(skipped),
  "Usual time": ({ p50_ms }) => time(p50_ms),
  "95% within": ({ p95_ms }) => time(p95_ms),
});

interface OverviewProps {
  reports: readonly BackendReport[];
  children: ComponentChildren;
}

function Overview({ reports, children }: OverviewProps): VNode {
  return (
    <div class="card stack tight">
      <TableFrame label="Summary by backend" class="batch-overview batch-stacks">
        <thead>
          <tr>
            <th scope="col">Model</th>
            {MEASURES.map(([name]) => (
              <th key={name} scope="col" class="number">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {reports.map((report) => (
            <tr key={report.backend}>
              <th scope="row">{report.backend}</th>
              {MEASURES.map(([name, measure]) => (
                <td key={name} class="number" data-label={name}>
                  {measure(report)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </TableFrame>
      <p class="hint">
        {reports.flatMap(describeShares).join(" ") || "No model stands in for another."} A row that
        is refused or fails counts as wrong; a skipped row, which is unreadable or empty, does not
        count.
      </p>
      {children}
    </div>
  );
}

export function Results({ job }: { job: Job }): VNode | null {
  const { run, expected } = job;
  const revision = job.revision.value;
  const [grading, setGrading] = useState(PAGE_GRADING);
  const reports = useMemo(
    () => reportBatch(run.batch, run.results, expected, grading),
    [run, expected, revision, grading],
  );
  if (!run.results.some(Boolean)) return null;
  return (
    <>
      <Overview reports={reports}>
        <GradingChooser grading={grading} onChange={setGrading} />
      </Overview>
      {expected.notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
      <div class={reports.length > 1 ? "stack" : "batch-question-grid"}>
        {run.batch.template.questions.map((question, index) => (
          <QuestionResults
            key={question.id}
            batch={run.batch}
            index={index}
            reports={reports}
            grading={grading}
          />
        ))}
      </div>
      <RowsTable job={job} />
    </>
  );
}

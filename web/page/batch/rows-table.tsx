import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { OffhandError } from "../../sdk/index.ts";
import {
  answerIn,
  kindOf,
  labelsOf,
  type Outcome,
  type Picked,
  pickOf,
  probabilityOf,
  routeName,
  samePick,
  textOf,
} from "../../toolkit/batch/index.ts";
import { answerLabels, labelText } from "../../toolkit/templates/index.ts";
import { IconButton } from "../ui/button.tsx";
import { Badge } from "../ui/feedback.tsx";
import { Segmented } from "../ui/field.tsx";
import { formatCount, formatPercent, messageOf } from "../ui/format.ts";
import type { Job } from "./job.ts";
import { Excerpt, TableFrame } from "./table-frame.tsx";

/** Only one page of rows is ever in the document, whatever the file's length. */
const PAGE_ROWS = 20;

const FILTERS = [
  { value: "all", label: "All" },
  { value: "unanswered", label: "Not answered" },
] as const;

function Answers({ job, row, outcome }: { job: Job; row: number; outcome: Outcome }): VNode {
  const { questions } = job.run.batch.template;
  if ("error" in outcome) {
    return (
      <td colSpan={questions.length} class="small">
        <Badge tone="error">{kindOf(outcome)}</Badge> {messageOf(OffhandError.from(outcome.error))}
      </td>
    );
  }
  const cells = questions.map((question) => {
    const answer = answerIn(outcome, question);
    if (!answer) return <td key={question.id} />;
    const labels = answerLabels(question);
    const nameOf = (pick: Picked): string => labelText(labelsOf(pick, labels));
    const pick = pickOf(answer, labels);
    const expected = job.expected.answers.get(question.id)?.[row] ?? pick;
    return (
      <td key={question.id} class="batch-answer" data-type={question.type} data-label={question.id}>
        {nameOf(pick)} <span class="hint">{formatPercent(probabilityOf(answer))}</span>
        {!samePick(expected, pick) && <p class="problem">expected {nameOf(expected)}</p>}
      </td>
    );
  });
  return <>{cells}</>;
}

/** One line of the table for each backend that was asked. */
function RowLines({ job, index }: { job: Job; index: number }): VNode {
  const { table, roles, passes } = job.run.batch;
  const row = table.rows[index];
  const asked = passes.flatMap((pass, position) => {
    const outcome = job.run.results[index]?.[position];
    return outcome && !pass.reversed ? [{ backend: routeName(pass), outcome }] : [];
  });
  const lines = asked.map(({ backend, outcome }, position) => (
    <tr key={backend}>
      {position === 0 && row && (
        <>
          <th scope="row" rowSpan={asked.length} class="number muted" data-label="Line">
            {row.line}
          </th>
          <td rowSpan={asked.length} class="batch-text">
            <Excerpt text={textOf(row, roles.text)} />
          </td>
        </>
      )}
      {asked.length > 1 && <td class="hint batch-answer batch-backend">{backend}</td>}
      <Answers job={job} row={index} outcome={outcome} />
    </tr>
  ));
  return <>{lines}</>;
}

export function RowsTable({ job }: { job: Job }): VNode {
  const [filter, setFilter] = useState<"all" | "unanswered">("all");
  const [wantedPage, setPage] = useState(0);
  const { batch, results } = job.run;
  const revision = job.revision.value;
  const rows = useMemo(
    () =>
      [...results.keys()].filter((row) =>
        results[row]?.some((outcome) => filter === "all" || "error" in outcome),
      ),
    [results, filter, revision],
  );
  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const page = Math.min(wantedPage, lastPage);
  const first = page * PAGE_ROWS;
  const shown = rows.slice(first, first + PAGE_ROWS);
  const compares = batch.passes.filter(({ reversed }) => !reversed).length > 1;
  const has = (wanted: string): boolean =>
    batch.template.questions.some(({ type }) => type === wanted);
  return (
    <div class="card stack tight">
      <div class="row spread">
        <div class="row batch-rows-title">
          <h2>Rows</h2>
          <Segmented
            label="Rows to show"
            value={filter}
            options={FILTERS}
            onChange={(value) => {
              setFilter(value);
              setPage(0);
            }}
          />
        </div>
        {lastPage > 0 && (
          <div class="row">
            <span class="hint number">
              {formatCount(first + 1)}–{formatCount(first + shown.length)} of{" "}
              {formatCount(rows.length)}
            </span>
            <IconButton
              icon="up"
              label="Earlier rows"
              unavailable={page === 0}
              repeatable
              onClick={() => setPage(page - 1)}
            />
            <IconButton
              icon="down"
              label="Later rows"
              unavailable={page === lastPage}
              repeatable
              onClick={() => setPage(page + 1)}
            />
          </div>
        )}
      </div>
      {shown.length === 0 ? (
        <p class="muted">Every row so far has been answered.</p>
      ) : (
        <TableFrame label="Answers and their probability by row" class="batch-rows batch-stacks">
          <thead>
            <tr>
              <th scope="col" class="number">
                Line
              </th>
              <th scope="col">Text</th>
              {compares && <th scope="col">Model</th>}
              {batch.template.questions.map(({ id }) => (
                <th key={id} scope="col">
                  {id}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((index) => (
              <RowLines key={index} job={job} index={index} />
            ))}
          </tbody>
        </TableFrame>
      )}
      <p class="hint">
        Beside each answer is the probability that the model gives it.
        {has("tags") && " For tags, it is that of the least sure decision to give a tag or not."}
        {has("noul") && " For a yes or a no, the export always has the probability of yes."}
      </p>
    </div>
  );
}

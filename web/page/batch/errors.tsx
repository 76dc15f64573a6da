import type { VNode } from "preact";
import { useState } from "preact/hooks";
import {
  type Dataset,
  type Grades,
  type Mistake,
  textOf,
  visibleConfusion,
} from "../../toolkit/batch/index.ts";
import { Button } from "../ui/button.tsx";
import { formatCount, formatPercent, plural } from "../ui/format.ts";
import { Excerpt, TableFrame } from "./table-frame.tsx";

export const MOST_LABELS = 20;
const FIRST_MISTAKES = 3;
const MORE_MISTAKES = 20;

export function Confusion({ report, label }: { report: Grades; label: string }): VNode {
  const { columns, rows, hidden } = visibleConfusion(report, MOST_LABELS);
  const largest = Math.max(1, ...rows.flatMap(({ counts }) => counts));
  return (
    <div class="stack tight">
      <TableFrame label={label} class="batch-confusion">
        <thead>
          <tr>
            <th scope="col">Expected ↓ Answer →</th>
            {columns.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ label, counts }, row) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              {counts.map((count, column) => (
                <td
                  key={columns[column]}
                  class={count === 0 ? "muted" : row === column ? "right" : "wrong"}
                  style={{ "--share": String(count / largest) }}
                >
                  {formatCount(count)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </TableFrame>
      {hidden > 0 && (
        <p class="hint">It leaves out the {plural(hidden, "label")} with the fewest mistakes.</p>
      )}
    </div>
  );
}

export function Mistakes({
  dataset,
  mistakes,
}: {
  dataset: Dataset;
  mistakes: readonly Mistake[];
}): VNode {
  const [shown, setShown] = useState(FIRST_MISTAKES);
  const more = Math.min(MORE_MISTAKES, mistakes.length - shown);
  return (
    <div class="stack tight">
      <p class="hint">{plural(mistakes.length, "mistake")}, the most confident first</p>
      <ol class="plain-list batch-mistakes">
        {mistakes.slice(0, shown).map(({ row: index, answer, expected, confidence }) => {
          const row = dataset.table.rows[index];
          return (
            <li key={index}>
              <Excerpt text={row ? textOf(row, dataset.roles.text) : ""} />
              <p class="hint">
                <strong class="problem">{answer}</strong>, expected <strong>{expected}</strong> ·
                probability {formatPercent(confidence)} · line {row?.line}
              </p>
            </li>
          );
        })}
      </ol>
      {mistakes.length > FIRST_MISTAKES && (
        <div>
          <Button onClick={() => setShown(more > 0 ? shown + MORE_MISTAKES : FIRST_MISTAKES)}>
            {more > 0 ? `Show ${more} more` : "Show fewer"}
          </Button>
        </div>
      )}
    </div>
  );
}

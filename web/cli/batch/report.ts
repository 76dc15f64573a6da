import { type BackendReport, type BatchRun, reportBatch } from "../../toolkit/batch/index.ts";
import type { Inputs } from "./inputs.ts";

export function reportRun(run: BatchRun, { expected, grading }: Inputs): BackendReport[] {
  return reportBatch(run.batch, run.results, expected, grading);
}

/** What `evaluate --report` writes and `diagnose --json` prints. It holds no row's text. */
export function reportJson(
  { batch, total, done }: BatchRun,
  { grading: { confident, precision }, expected: { notes } }: Inputs,
  backends: readonly BackendReport[],
): string {
  const header = { format: "offhand-batch-report", version: 1, template: batch.template.name };
  const run = { rows: total, finished: done, confident, precision, notes };
  return `${JSON.stringify({ ...header, ...run, backends })}\n`;
}

// Runs a table's rows, for `evaluate` and `diagnose`.

import type { LoadOptions, Offhand } from "../../sdk/node.ts";
import {
  type Batch,
  BatchRun,
  changedBackend,
  type Dataset,
  failuresIn,
  formatCount,
  formatEstimate,
  kindOf,
  OutageError,
  planPasses,
  plural,
  type RunOptions,
} from "../../toolkit/batch/index.ts";
import type { Values } from "../command.ts";
import { isAllWritten, stdoutFailed } from "../output.ts";
import { onStopSignal, statusAfter } from "../signals.ts";
import { chooseRoutes } from "./backends.ts";
import { withOffhand } from "./command.ts";
import { Journal } from "./journal.ts";
import { progressPrinter, rowPrinter } from "./outputs.ts";

const PROBLEMS_SHOWN = 5;

export interface Answering {
  reverse: boolean;
  printsRows?: boolean;
  estimateOnly?: boolean;
  /** Writes the results and gives the exit status. It is also called when the run was cut short. */
  finish(run: BatchRun): Promise<number>;
}

/** The first few rows that went unanswered, and why. */
function describeProblems({ results, batch }: BatchRun): string[] {
  const problems = results.flatMap((outcomes, row) => {
    const failure = outcomes?.find((outcome) => "error" in outcome);
    if (!failure) return [];
    const place = kindOf(failure) === "skipped" ? "" : `Line ${batch.table.rows[row]?.line}: `;
    return [place + failure.error.message.replace(/\p{Cc}/gu, " ")];
  });
  const more = problems.length - PROBLEMS_SHOWN;
  return [
    ...problems.slice(0, PROBLEMS_SHOWN),
    ...(more > 0 ? [`And ${plural(more, "more row")}.`] : []),
  ];
}

/** The rows that were resumed cannot stand beside those that are answered now. */
class ModelChanged extends Error {}

async function runRows(
  run: BatchRun,
  offhand: Offhand,
  journal: Journal,
  { printsRows, estimateOnly }: Answering,
  signal: AbortSignal,
): Promise<void> {
  const printRows = printsRows ? rowPrinter(run) : undefined;
  const inPlace = process.stderr.isTTY && !(printsRows && process.stdout.isTTY);
  const printProgress = progressPrinter(run, inPlace);
  const keep: RunOptions["onRow"] = (row, outcomes) => {
    if (estimateOnly) return;
    if (journal.isOfAnotherModel(outcomes)) throw new ModelChanged();
    journal.add(row, outcomes);
  };
  const progress = (): string => `${formatCount(run.done)} of ${plural(run.total, "row")}`;
  if (run.done > 0) console.error(`Resuming after ${progress()}. --restart asks them again.`);
  try {
    await run.estimate(offhand, { signal, onRow: keep });
    const rest = `the other ${plural(run.total - run.done, "row")}`;
    if (run.remainingMs === undefined && failuresIn(run.results).length > 0)
      console.error("There is no estimate, because rows of the trial failed.");
    else if (run.done < run.total)
      console.error(`About ${formatEstimate(run.remainingMs ?? 0)} for ${rest}.`);
    else if (estimateOnly) console.error("The file is so short that timing it ran every row.");
    if (estimateOnly) return;
    void printRows?.();
    const onRow: RunOptions["onRow"] = (row, outcomes) => {
      journal.add(row, outcomes);
      void printRows?.();
      printProgress();
    };
    await run.run(offhand, { signal, onRow }).finally(() => inPlace && console.error());
  } catch (error) {
    if (!(error instanceof OutageError || signal.aborted)) throw error;
    const cause = signal.aborted ? "Interrupted." : (error as Error).message;
    const resume = journal.isWritable && !estimateOnly ? " The same command resumes." : "";
    // A failed output has had its line.
    if (isAllWritten()) console.error(`offhand: ${cause} Finished ${progress()}.${resume}`);
  }
  await printRows?.();
}

async function answerBatch(
  offhand: Offhand,
  batch: Batch,
  options: LoadOptions,
  values: Values,
  answering: Answering,
): Promise<number> {
  let journal = await Journal.open(batch, offhand, options, values.restart === true);
  let run = new BatchRun(batch, journal.earlier);
  const stop = new AbortController();
  await run.check(offhand, stop.signal);
  let interrupted: number | undefined;
  onStopSignal((signal) => {
    interrupted = statusAfter(signal);
    stop.abort();
  });
  // A report is still worth the remaining rows.
  if (values.report === undefined) stdoutFailed.addEventListener("abort", () => stop.abort());
  try {
    await runRows(run, offhand, journal, answering, stop.signal);
  } catch (error) {
    if (!(error instanceof ModelChanged)) throw error;
    console.error("Another model answers now, so every row is asked again.");
    journal = await Journal.open(batch, offhand, options, true);
    run = new BatchRun(batch);
    await runRows(run, offhand, journal, answering, stop.signal);
  }
  const status = await answering.finish(run);
  if (run.done === run.total && isAllWritten() && !answering.estimateOnly) await journal.remove();
  const moved = changedBackend(run.results, "kernel");
  if (moved) {
    console.error(
      `${moved} answered on more than one kernel, whose probabilities differ slightly.`,
    );
  }
  const problems = describeProblems(run);
  if (problems.length > 0) console.error(["", "Not answered:", ...problems].join("\n"));
  return interrupted ?? status;
}

export function answerDataset(
  options: LoadOptions,
  dataset: Dataset,
  values: Values,
  answering: Answering,
): Promise<number> {
  return withOffhand(options, async (offhand) => {
    const passes = planPasses(await chooseRoutes(offhand, values), answering.reverse);
    return answerBatch(offhand, { ...dataset, passes }, options, values, answering);
  });
}

// Runs a table's rows, for `evaluate` and `diagnose`.

import type { Offhand } from "../../sdk/node.ts";
import {
  BatchRun,
  type Dataset,
  formatEstimate,
  kindOf,
  OutageError,
  planPasses,
  plural,
} from "../../toolkit/batch/index.ts";
import type { Values } from "../command.ts";
import { chooseRoutes } from "./backends.ts";
import { progressPrinter, rowPrinter } from "./outputs.ts";

const INTERRUPTED = 130;
const PROBLEMS_SHOWN = 5;

export interface Answering {
  reverse: boolean;
  printsRows?: boolean;
  estimateOnly?: boolean;
  /** Writes the results and gives the exit status. It is also called when the run was cut short. */
  finish(run: BatchRun): number;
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

async function runRows(
  run: BatchRun,
  offhand: Offhand,
  { printsRows, estimateOnly }: Answering,
  signal: AbortSignal,
): Promise<void> {
  const printRows = printsRows ? rowPrinter(run) : undefined;
  const inPlace = process.stderr.isTTY && !(printsRows && process.stdout.isTTY);
  const printProgress = progressPrinter(run, inPlace);
  await run.estimate(offhand, { signal });
  const rest = `the other ${plural(run.total - run.done, "row")}`;
  if (run.done < run.total)
    console.error(`About ${formatEstimate(run.remainingMs ?? 0)} for ${rest}.`);
  else if (estimateOnly) console.error("The file is so short that timing it ran every row.");
  if (estimateOnly) return;
  printRows?.();
  const onRow = (): void => {
    printRows?.();
    printProgress();
  };
  await run.run(offhand, { signal, onRow }).finally(() => inPlace && console.error());
}

export async function answerDataset(
  offhand: Offhand,
  dataset: Dataset,
  values: Values,
  answering: Answering,
): Promise<number> {
  const passes = planPasses(await chooseRoutes(offhand, values), answering.reverse);
  const run = new BatchRun({ ...dataset, passes });
  const interrupt = new AbortController();
  const { signal } = interrupt;
  await run.check(offhand, signal);
  process.once("SIGINT", () => interrupt.abort());
  try {
    await runRows(run, offhand, answering, signal);
  } catch (error) {
    if (!(error instanceof OutageError || signal.aborted)) throw error;
    const cause = signal.aborted ? "Interrupted." : (error as Error).message;
    console.error(`offhand: ${cause} Finished ${run.done} of ${plural(run.total, "row")}.`);
  }
  const status = answering.finish(run);
  const problems = describeProblems(run);
  if (problems.length > 0) console.error(["", "Not answered:", ...problems].join("\n"));
  return signal.aborted ? INTERRUPTED : status;
}

import { OffhandError, type Questions } from "../../sdk/index.ts";
import { InputError } from "../input-error.ts";
import type { Row } from "../tables/table.ts";
import { toQuestions } from "../templates/request.ts";
import type { Template } from "../templates/template.ts";
import { type AskOptions, ask, type Client, routingFor, wait } from "./ask.ts";
import {
  BAD_ROW,
  type Batch,
  type EarlierResults,
  kindOf,
  type Outcome,
  type Pass,
  type Results,
  routeName,
  stateOf,
  targetsOf,
  textOf,
} from "./batch.ts";

export interface RunOptions extends AskOptions {
  onRow?: (row: number, outcomes: readonly Outcome[]) => void;
}

/** A backend failed so often in a row that going on would only use up the file. */
export class OutageError extends Error {
  override readonly name = "OutageError";
}

const MAX_FAILURES_IN_A_ROW = 10;
const ESTIMATE_ROWS = 5;
/** The longest stretch of bad rows, which await nothing, before the event loop gets a turn. */
const ROWS_BETWEEN_YIELDS = 200;

function reverseOptions(template: Template): Template {
  const questions = template.questions.map((question) =>
    question.type === "choice" ? { ...question, options: question.options.toReversed() } : question,
  );
  return { ...template, questions };
}

function only(questions: Questions, ids: readonly string[] | undefined): Questions {
  if (!ids) return questions;
  return Object.fromEntries(Object.entries(questions).filter(([id]) => ids.includes(id)));
}

function badRow(message: string): Outcome {
  return { error: new OffhandError("invalid_request", message, { reason: BAD_ROW }).toJSON() };
}

/** A batch and how far it has got. Each row goes through every pass before the next row starts. */
export class BatchRun {
  readonly batch: Batch;
  readonly #earlier: EarlierResults;
  readonly #results: (readonly Outcome[] | undefined)[];
  readonly #passes: { pass: Pass; questions: Questions; failuresInARow: number }[];
  /** Finished rows that are to be asked again, in the passes that failed. */
  readonly #retries = new Set<number>();
  readonly #timed = { rows: 0, ms: 0 };
  #warm = false;
  #done: number;

  /** Give the results of an `earlier` run to go on from there. */
  constructor(batch: Batch, earlier: EarlierResults = []) {
    this.batch = batch;
    this.#earlier = earlier;
    this.#results = batch.table.rows.map((_, row) => {
      const outcomes = earlier[row];
      return outcomes?.every((outcome) => outcome !== null) ? outcomes : undefined;
    });
    this.#done = this.#results.filter(Boolean).length;
    this.#passes = batch.passes.map((pass) => ({
      pass,
      questions: toQuestions(pass.reversed ? reverseOptions(batch.template) : batch.template),
      failuresInARow: 0,
    }));
  }

  get results(): Results {
    return this.#results;
  }

  get total(): number {
    return this.#results.length;
  }

  get done(): number {
    return this.#done - this.#retries.size;
  }

  /** The time still needed at the pace so far. Undefined until a row has been timed. A row that failed never is. */
  get remainingMs(): number | undefined {
    const { rows, ms } = this.#timed;
    return rows ? (ms / rows) * (this.total - this.done) : undefined;
  }

  /** Throws if the questions or the backends would fail on every row. Sends nothing. */
  async check(offhand: Client, signal: AbortSignal): Promise<void> {
    const { asked, template } = this.batch;
    const sets = asked ? template.questions.map(({ id }) => [id]) : [undefined];
    const trials = this.#passes.flatMap(({ pass, questions }) =>
      targetsOf(pass).flatMap((target) =>
        sets.map((ids) => [target, only(questions, ids)] as const),
      ),
    );
    const refusals: string[] = [];
    for (const [target, questions] of trials) {
      const request = { state: "A short text.", questions, routing: routingFor(target) };
      const { backends } = await offhand.preflight(request, { signal });
      const verdict = backends.find(({ backend }) => backend === target.backend);
      if (verdict?.eligible !== false) continue;
      const message = verdict.message ?? `${target.backend} cannot answer these questions.`;
      if (verdict.reason === "remote_not_allowed") throw new InputError(message);
      refusals.push(message);
    }
    if (refusals.length === trials.length) throw new InputError(refusals[0] ?? "Choose a backend.");
  }

  /** Runs a few rows, from short to long, which sets `remainingMs` unless they fail. Their answers are kept. */
  async estimate(offhand: Client, options: RunOptions): Promise<void> {
    const { table, roles } = this.batch;
    const usable = table.rows
      .map((row, index) => ({ index, length: row.problem ? 0 : textOf(row, roles.text).length }))
      .filter(({ index, length }) => length > 0 && this.#isPending(index));
    const warmUp = usable.splice(0, 1);
    usable.sort((a, b) => a.length - b.length);
    const spread = Array.from({ length: ESTIMATE_ROWS }, (_, step) =>
      Math.floor(((step + 0.5) / ESTIMATE_ROWS) * usable.length),
    ).flatMap((position) => usable[position] ?? []);
    const rows = [...warmUp, ...spread].map(({ index }) => index);
    await this.#runRows(rows, offhand, options);
  }

  /** Runs every row that is left. Rejects with OutageError if a backend keeps failing. */
  async run(offhand: Client, options: RunOptions): Promise<void> {
    await this.#runRows(this.#results.keys(), offhand, options);
  }

  /** Makes the next run ask again wherever a backend failed. Answers and refusals stand. */
  retryFailures(): void {
    for (const [row, outcomes] of this.#results.entries()) {
      if (outcomes?.some((outcome) => kindOf(outcome) === "failed")) this.#retries.add(row);
    }
  }

  #isPending(row: number): boolean {
    return !this.#results[row] || this.#retries.has(row);
  }

  async #runRows(rows: Iterable<number>, offhand: Client, options: RunOptions): Promise<void> {
    const { signal, onRow } = options;
    for (const index of rows) {
      const row = this.batch.table.rows[index];
      if (!row || !this.#isPending(index)) {
        // Failures with an earlier run's rows between them are not in a row.
        if (this.#earlier[index] && this.#retries.size === 0) this.#forgetFailures();
        continue;
      }
      if (index % ROWS_BETWEEN_YIELDS === 0) await wait(0, signal);
      signal.throwIfAborted();
      const outcomes = await this.#runRow(row, index, offhand, options);
      if (!this.#retries.delete(index)) this.#done++;
      this.#results[index] = outcomes;
      onRow?.(index, outcomes);
      this.#watchForOutage(outcomes);
    }
  }

  async #runRow(row: Row, index: number, offhand: Client, options: AskOptions): Promise<Outcome[]> {
    const state = stateOf(row, this.batch.table, this.batch.roles.text);
    if (row.problem || state === undefined) {
      return this.#passes.map(() => badRow(row.problem ?? `Line ${row.line} has no text.`));
    }
    const start = performance.now();
    const outcomes: Outcome[] = [];
    for (const { pass, questions } of this.#passes) {
      const kept = (this.#results[index] ?? this.#earlier[index])?.[outcomes.length];
      const request = { state, questions: only(questions, this.batch.asked?.[index]) };
      const stands = kept && kindOf(kept) !== "failed";
      outcomes.push(stands ? kept : await ask(offhand, request, pass, options));
    }
    if (outcomes.some((outcome) => kindOf(outcome) === "failed")) return outcomes;
    // The first row also pays for whatever a backend caches about the questions.
    if (this.#warm) {
      this.#timed.rows++;
      this.#timed.ms += performance.now() - start;
    }
    this.#warm = true;
    return outcomes;
  }

  #forgetFailures(): void {
    for (const each of this.#passes) each.failuresInARow = 0;
  }

  #watchForOutage(outcomes: readonly Outcome[]): void {
    for (const [index, state] of this.#passes.entries()) {
      const outcome = outcomes[index];
      if (!outcome || !("error" in outcome)) {
        state.failuresInARow = 0;
      } else if (kindOf(outcome) === "failed" && ++state.failuresInARow >= MAX_FAILURES_IN_A_ROW) {
        if (this.done === this.total) return;
        this.#forgetFailures();
        throw new OutageError(
          `Stopped, because ${routeName(state.pass)} failed ${MAX_FAILURES_IN_A_ROW} rows in a row. ${outcome.error.message}`,
          { cause: OffhandError.from(outcome.error) },
        );
      }
    }
  }
}

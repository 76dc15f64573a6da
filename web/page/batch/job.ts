import { computed, signal } from "@preact/signals";
import type { Wait } from "../../toolkit/batch/ask.ts";
import {
  type Batch,
  BatchRun,
  type Expected,
  exportCsv,
  type Outcome,
  type Results,
  readExpected,
  type Target,
  targetsOf,
} from "../../toolkit/batch/index.ts";
import { adopt, type Renewal, renewHeads } from "../ask/renewal.ts";
import { type BackendChoice, type Backends, presentName } from "../engine/backends.ts";
import { isAbort } from "../engine/loader.ts";
import { messageOf } from "../ui/format.ts";
import { saveFile } from "../ui/save-file.ts";
import {
  deleteBatch,
  newBatchId,
  type Source,
  type StoredBatch,
  saveBatch,
  saveRow,
} from "./saved.ts";

/** The results are counted afresh at each redraw, so a longer file is redrawn less often. */
const LEAST_REDRAW_MS = 250;
const REDRAW_MS_PER_ROW = 0.04;

export function backendsOf({ passes }: Batch): string[] {
  return [...new Set(passes.flatMap(targetsOf).map(({ backend }) => backend))];
}

/** The message to show for an error, unless it only says that the user cancelled. */
export function problemOf(error: unknown): string | undefined {
  return isAbort(error) ? undefined : messageOf(error);
}

/** A batch as the page runs it: saved as it goes, and watched through signals. */
export class Job {
  run: BatchRun;
  readonly source: Source;
  readonly expected: Expected;
  readonly activity = signal<"estimating" | "running" | undefined>(undefined);
  /** Whether the user has gone on past the estimate. */
  readonly started = signal(false);
  /** What stopped the work. */
  readonly error = signal<unknown>(undefined);
  /** A new object for each wait. */
  readonly wait = signal<Wait | undefined>(undefined);
  /** While a backend asks for a pause, the pace so far says nothing of the time left. */
  readonly isHeldUp = computed(() => this.wait.value?.pauseMs !== undefined);
  readonly unsaved = signal(false);
  /** Rises when `run` has new rows. */
  readonly revision = signal(0);
  readonly #id: string;
  #writes: Promise<void> = Promise.resolve();
  #stop = new AbortController();
  #redraw: ReturnType<typeof setTimeout> | undefined;
  /** A saved batch is checked again, since the site's models may have changed. */
  #isChecked = false;

  constructor({ id, source, batch }: StoredBatch, results?: Results) {
    this.#id = id;
    this.source = source;
    this.run = new BatchRun(batch, results);
    this.expected = readExpected(batch);
    this.started.value = results !== undefined;
  }

  /** Loads the backends and checks the questions. Nothing is stored unless they pass. */
  static async create(
    source: Source,
    batch: Batch,
    backends: Backends,
    signal: AbortSignal,
  ): Promise<Job> {
    const job = new Job({ id: newBatchId(), source, batch });
    await backends.prepare(backendsOf(batch), signal);
    const renewals = await job.#check(backends, signal);
    job.#save();
    adopt(renewals);
    return job;
  }

  async work(activity: "estimating" | "running", backends: Backends): Promise<void> {
    this.#stop = new AbortController();
    const { signal } = this.#stop;
    this.activity.value = activity;
    this.error.value = undefined;
    if (activity === "running") this.started.value = true;
    const onRow = (row: number, outcomes: readonly Outcome[]): void => this.#record(row, outcomes);
    const onWait = (wait: Wait): void => {
      this.wait.value = wait.remote ? { ...wait } : undefined;
    };
    const options = { signal, onRow, onWait };
    try {
      // The first trial follows `create` with no press of its own, so it may download nothing.
      const isPressed = activity === "running" || this.run.done > 0;
      if (isPressed) await backends.prepare(backendsOf(this.run.batch), signal);
      const renewals = this.#isChecked ? [] : await this.#check(backends, signal);
      if (renewals.length > 0) this.#save();
      adopt(renewals);
      if (activity === "estimating") await this.run.estimate(backends.client, options);
      else await this.run.run(backends.client, options);
    } catch (error) {
      if (!isAbort(error)) this.error.value = error;
    }
    this.wait.value = undefined;
    await this.#writes;
    this.revision.value++;
    this.activity.value = undefined;
  }

  cancel(): void {
    this.#stop.abort();
  }

  /** Gives its relays the names that they have since they were edited. Call it while it is idle. */
  followEdits(choices: readonly BackendChoice[]): void {
    const { batch, results } = this.run;
    if (backendsOf(batch).every((name) => presentName(choices, name) === name)) return;
    const renamed = <Each extends Target>(target: Each): Each => ({
      ...target,
      backend: presentName(choices, target.backend),
    });
    const passes = batch.passes.map((pass) => ({
      ...renamed(pass),
      fallbacks: pass.fallbacks?.map(renamed),
    }));
    this.run = new BatchRun({ ...batch, passes }, results);
    this.#save();
    this.revision.value++;
  }

  export(): void {
    const csv = exportCsv(this.run.batch, this.run.results, this.expected, "probability");
    saveFile(`${this.source.name.replace(/\.\w+$/, "")}-answers.csv`, csv, "text/csv");
  }

  async discard(): Promise<void> {
    this.cancel();
    this.#write(() => deleteBatch(this.#id));
    await this.#writes;
  }

  /** Teaches again the heads that fit none of its models, and throws if every row would be refused. */
  async #check({ client }: Backends, signal: AbortSignal): Promise<Renewal[]> {
    const { batch, results } = this.run;
    const local = batch.passes.flatMap(targetsOf).filter(({ remote }) => !remote);
    const names = [...new Set(local.map(({ backend }) => backend))];
    const { template, heads } = await renewHeads(batch.template, names, signal);
    const run = heads.length > 0 ? new BatchRun({ ...batch, template }, results) : this.run;
    await run.check(client, signal);
    this.run = run;
    this.#isChecked = true;
    return heads;
  }

  #save(): void {
    this.#write(() => saveBatch({ id: this.#id, source: this.source, batch: this.run.batch }));
  }

  #record(row: number, outcomes: readonly Outcome[]): void {
    // After a cancel, the batch may be on its way out of storage.
    if (!this.#stop.signal.aborted) this.#write(() => saveRow(this.#id, row, outcomes));
    this.#redraw ??= setTimeout(
      () => {
        this.#redraw = undefined;
        this.revision.value++;
      },
      Math.max(LEAST_REDRAW_MS, this.run.total * REDRAW_MS_PER_ROW),
    );
  }

  /** Writes go in order. When one fails the batch goes on, and the page says that it is unsaved. */
  #write(write: () => Promise<void>): void {
    this.#writes = this.#writes.then(write).catch(() => {
      this.unsaved.value = true;
    });
  }
}

// Keeps each row's answers as they come, so that the same command can go on after any ending.

import { createHash } from "node:crypto";
import { appendFileSync, createReadStream, mkdirSync } from "node:fs";
import { readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { LoadOptions, Offhand } from "../../sdk/node.ts";
import { cacheFolder } from "../../sdk/store/node-storage.ts";
import {
  type Batch,
  type EarlierResults,
  type Outcome,
  stateOf,
} from "../../toolkit/batch/index.ts";
import { removeFrom } from "../files.ts";

const KEPT_MS = 7 * 24 * 3600 * 1000;
// From dist/cli/main.js, into which this file is bundled. Both files name the engine's build.
const SDK_FILES = ["../sdk/node.js", "../sdk/node-worker.js"];

const journalFolder = (): string => join(cacheFolder(), "batches");

export function removeJournals(): Promise<void> {
  return rm(journalFolder(), { recursive: true, force: true });
}

/**
 * A hash of all that the answers depend on. Expected answers, groups and outputs are not in it.
 * Nor is the kernel, which changes only the rounding, and changes unasked when a GPU is lost.
 */
async function identify(batch: Batch, offhand: Offhand, options: LoadOptions): Promise<string> {
  const { template, table, roles, asked, passes } = batch;
  const backends = (await offhand.capabilities()).backends.map((each) => {
    const { backend, provider, url, model, revision, quantization, limits } = each;
    return { backend, provider, url, model, revision, quantization, limits };
  });
  const settings = options.backends?.map(
    (each) => "provider" in each && [each.extraBody, each.confidence],
  );
  const hash = createHash("sha256");
  for (const file of SDK_FILES) hash.update(await readFile(new URL(file, import.meta.url)));
  hash.update(JSON.stringify([template.questions, asked, passes, backends, settings]));
  for (const row of table.rows) {
    hash.update(JSON.stringify([row.problem, stateOf(row, table, roles.text)]));
  }
  return hash.digest("hex");
}

async function readRows(path: string): Promise<EarlierResults> {
  const rows: EarlierResults[number][] = [];
  try {
    for await (const line of createInterface(createReadStream(path))) {
      try {
        const { row, answers } = JSON.parse(line);
        if (Array.isArray(answers)) rows[row] = answers;
      } catch {
        // A line that was cut short. Its row is asked again.
      }
    }
  } catch {
    // There is no journal, or no more of it can be read.
  }
  return rows;
}

/** By backend, the names of the models that answered. */
function modelsIn(results: EarlierResults): Map<string, Set<string>> {
  const models = new Map<string, Set<string>>();
  for (const outcome of results.flat()) {
    if (!outcome || "error" in outcome) continue;
    const { backend } = outcome.provenance;
    models.set(backend, (models.get(backend) ?? new Set<string>()).add(outcome.model));
  }
  return models;
}

export class Journal {
  private broken = false;
  private readonly models: Map<string, Set<string>>;

  private constructor(
    private readonly path: string,
    readonly earlier: EarlierResults,
  ) {
    this.models = modelsIn(earlier);
  }

  /** Finds what an earlier run of this very batch finished, unless `restart` drops it. */
  static async open(
    batch: Batch,
    offhand: Offhand,
    options: LoadOptions,
    restart: boolean,
  ): Promise<Journal> {
    const own = `${await identify(batch, offhand, options)}.jsonl`;
    await removeFrom(journalFolder(), async (name) => {
      const found = await stat(join(journalFolder(), name)).catch(() => undefined);
      return (restart && name === own) || Date.now() - (found?.mtimeMs ?? Infinity) > KEPT_MS;
    });
    const path = join(journalFolder(), own);
    return new Journal(path, restart ? [] : await readRows(path));
  }

  get isWritable(): boolean {
    return !this.broken;
  }

  /** Only answers are kept: an error may quote the row, and may not come again. */
  add(row: number, outcomes: readonly Outcome[]): void {
    const answers = outcomes.map((outcome) => ("error" in outcome ? null : outcome));
    if (this.broken || !answers.some(Boolean)) return;
    try {
      mkdirSync(journalFolder(), { recursive: true });
      // The line break comes first, to end any line that was cut short.
      appendFileSync(this.path, `\n${JSON.stringify({ row, answers })}`, { mode: 0o600 });
    } catch (error) {
      this.broken = true;
      console.error(`Further rows cannot be kept for resuming: ${(error as Error).message}.`);
    }
  }

  /** Only its answers show that a remote backend has put another model behind the same name. */
  isOfAnotherModel(outcomes: readonly Outcome[]): boolean {
    return outcomes.some(
      (each) =>
        !("error" in each) && this.models.get(each.provenance.backend)?.has(each.model) === false,
    );
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true }).catch(() => {});
  }
}

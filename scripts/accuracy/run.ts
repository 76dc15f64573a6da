// Runs one model over the sets that were asked for, and prints each table as it is finished.

import type { Offhand, TaskName } from "../../web/sdk/types.ts";
import { type Figure, formatFigures } from "../bench/figures.ts";
import { answerRows, answerTaught, askCall, askRecord, withModel } from "./answers.ts";
import { faultScores } from "./faults.ts";
import { comparisonFor } from "./grading.ts";
import { longTextScores } from "./long-text.ts";
import {
  type Answered,
  type Decision,
  type DecisionScores,
  scoreCalls,
  scoreDecisions,
  scoreRecords,
  withOutcomes,
} from "./metrics.ts";
import { compareTiers, compareWithFloat } from "./precision.ts";
import { rareAnswerScores } from "./rare-answers.ts";
import {
  CALL_COLUMNS,
  type Columns,
  DECISION_COLUMNS,
  formatScores,
  RECORD_COLUMNS,
  type Scores,
} from "./report.ts";
import { type EvalSet, FOLDERS, type Folder, readDecisions, readSet } from "./sets.ts";
import { packOf, remember, shippedSdk } from "./shipped.ts";

/** The set on which packs and kernel tiers are compared. */
const COMPARED_SET = "everyday";
/** Their sets are alike enough to be scored together. */
const POOLED: Folder[] = ["wide", "field"];

export interface Run {
  evalFolder: string;
  /** All that the folder holds. */
  sets: EvalSet[];
  /** Sets by name, `taught/SET`, `rare`, `long`, `faults`, `documents`, `float` and `tiers`. */
  parts: string[];
  limit?: number;
  bits?: number;
  threads?: number;
  print(text: string): void;
}

export interface ModelReport extends Scores {
  rare: Record<string, DecisionScores>;
  long: Record<string, DecisionScores>;
  precision: Figure[];
}

/** Each set's results. Those of a pooled folder come first, if all of its sets were answered. */
async function answerSets<Result>(
  all: EvalSet[],
  wanted: (name: string) => boolean,
  answer: (name: string) => Promise<Result[]>,
): Promise<[string, Result[]][]> {
  const results: [string, Result[]][] = [];
  for (const { name } of all) if (wanted(name)) results.push([name, await answer(name)]);
  const folder = all[0]?.folder;
  if (!folder || !POOLED.includes(folder) || results.length < all.length) return results;
  return [[folder, results.flatMap(([, each]) => each)], ...results];
}

/** Each set, and then each of its types of question if it has several. */
function withTypes(results: [string, Decision[]][]): [string, Decision[]][] {
  return results.flatMap(([name, rows]) => {
    const types = [...new Set(rows.map(({ question }) => question.type))].sort();
    const byType = types.map((type): [string, Decision[]] => [
      `${name}/${type}`,
      rows.filter(({ question }) => question.type === type),
    ]);
    return [[name, rows], ...(types.length > 1 ? byType : [])];
  });
}

function scoreEach<Result, Row>(
  results: [string, Result[]][],
  score: (results: Result[]) => Row,
): Record<string, Row> {
  return Object.fromEntries(results.map(([name, each]) => [name, score(each)]));
}

class ModelRun {
  readonly scores: Scores = { decisions: {}, taught: {}, calls: {}, records: {} };

  constructor(
    private readonly model: string,
    private readonly pack: string,
    private readonly offhand: Offhand,
    private readonly run: Run,
  ) {}

  async folder(folder: Folder): Promise<void> {
    const setsOf = (task: TaskName): EvalSet[] =>
      this.run.sets.filter((set) => set.folder === folder && set.task === task);
    const wants = (part: string): boolean => this.run.parts.includes(part);
    const how = comparisonFor(folder);

    const untaught = await answerSets(setsOf("evaluate"), wants, (set) => this.decide(set));
    const decisions = scoreEach(withTypes(untaught), scoreDecisions);
    this.show(`${folder}, with no examples`, decisions, DECISION_COLUMNS);

    const wantsTaught = (set: string): boolean => wants(`taught/${set}`);
    const fitted = await answerSets(setsOf("evaluate"), wantsTaught, (set) => this.teach(set));
    const taught = scoreEach(withTypes(fitted), scoreDecisions);
    this.show(`${folder}, taught on the fit rows`, taught, DECISION_COLUMNS);

    const called = await answerSets(setsOf("call"), wants, (set) => this.ask(set, askCall));
    const calls = scoreEach(called, (rows) => scoreCalls(rows, how));
    this.show(`${folder}, calls`, calls, CALL_COLUMNS);

    const read = await answerSets(setsOf("extract"), wants, (set) => this.ask(set, askRecord));
    const records = scoreEach(read, (rows) => scoreRecords(rows, how));
    this.show(`${folder}, records`, records, RECORD_COLUMNS);

    Object.assign(this.scores.decisions, decisions);
    Object.assign(this.scores.taught, taught);
    Object.assign(this.scores.calls, calls);
    Object.assign(this.scores.records, records);
  }

  async rareAnswers(): Promise<Record<string, DecisionScores>> {
    const { parts, evalFolder, sets, limit } = this.run;
    if (!parts.includes("rare")) return {};
    const scores = await rareAnswerScores(this.offhand, evalFolder, sets, limit);
    this.show("wide's nouls, taught on 4 yeses and 16 noes", scores, DECISION_COLUMNS);
    return scores;
  }

  async longTexts(): Promise<Record<string, DecisionScores>> {
    if (!this.run.parts.includes("long")) return {};
    const scores = await longTextScores(this.offhand, this.run.limit);
    this.show("long texts, by where the deciding sentence is", scores, DECISION_COLUMNS);
    return scores;
  }

  async faults(): Promise<void> {
    for (const set of ["faults", "documents"] as const) {
      if (!this.run.parts.includes(set)) continue;
      const scores = await faultScores(this.offhand, set, this.run.limit);
      this.show("awkward requests", { [set]: scores }, CALL_COLUMNS);
      this.scores.calls[set] = scores;
    }
  }

  async precision(): Promise<Figure[]> {
    const { parts, evalFolder, limit, print } = this.run;
    const [float, tiers] = [parts.includes("float"), parts.includes("tiers")];
    if (!float && !tiers) return [];
    const rows = readDecisions(evalFolder, COMPARED_SET).slice(0, limit);
    const decisions = await this.decide(COMPARED_SET);
    const set = { name: COMPARED_SET, rows, outcomes: decisions.map(({ outcome }) => outcome) };
    const figures = [
      ...(float ? await compareWithFloat(await packOf(this.model, 32), set) : []),
      ...(tiers ? await compareTiers(this.pack, set) : []),
    ];
    print(`\n${this.model}: ${COMPARED_SET}\n${formatFigures(figures)}`);
    return figures;
  }

  private async decide(set: string): Promise<Decision[]> {
    console.error(`Answering ${set}`);
    const rows = readDecisions(this.run.evalFolder, set).slice(0, this.run.limit);
    const outcomes = await remember(this.pack, rows, () => answerRows(this.offhand, rows));
    return withOutcomes(rows, outcomes);
  }

  private async teach(set: string): Promise<Decision[]> {
    console.error(`Teaching ${set}`);
    const fitRows = readDecisions(this.run.evalFolder, set, "fit");
    const rows = readDecisions(this.run.evalFolder, set).slice(0, this.run.limit);
    const outcomes = await remember(this.pack, { fitRows, rows }, () =>
      answerTaught(this.offhand, fitRows, rows),
    );
    return withOutcomes(rows, outcomes);
  }

  private async ask<Row, Response>(
    set: string,
    request: (offhand: Offhand, row: Row) => Promise<Response | null>,
  ): Promise<Answered<Row, Response>[]> {
    console.error(`Answering ${set}`);
    const rows = readSet<Row>(this.run.evalFolder, set).slice(0, this.run.limit);
    return remember(this.pack, rows, async () => {
      const answered: Answered<Row, Response>[] = [];
      for (const row of rows) answered.push({ row, response: await request(this.offhand, row) });
      return answered;
    });
  }

  private show<Row extends { rows: number }>(
    title: string,
    scores: Record<string, Row>,
    columns: Columns<Row>,
  ): void {
    if (Object.keys(scores).length === 0) return;
    this.run.print(`\n${this.model}: ${title}\n${formatScores(scores, columns)}`);
  }
}

const FAULT_TASKS: Record<string, TaskName[]> = {
  faults: ["call"],
  documents: ["extract", "call"],
};

/** Undefined if the model has none of the tasks that the parts need. */
export async function runModel(model: string, run: Run): Promise<ModelReport | undefined> {
  const pack = await packOf(model, run.bits);
  // Now, so that a model with no float pack fails before the slow work.
  if (run.parts.includes("float")) await packOf(model, 32);
  const taskOf = (part: string): TaskName =>
    run.sets.find(({ name }) => name === part)?.task ?? FAULT_TASKS[part]?.[0] ?? "evaluate";
  const offered = (await (await shippedSdk()).inspect(pack)).tasks;
  const needed = [...new Set(run.parts.flatMap((part) => FAULT_TASKS[part] ?? taskOf(part)))];
  const lacking = needed.filter((task) => !offered.includes(task));
  if (lacking.length > 0) {
    run.print(`\n${model} has no ${lacking.join(" or ")}, so those sets are left out.`);
  }
  const tasks = needed.filter((task) => offered.includes(task));
  if (tasks.length === 0) return undefined;
  const parts = run.parts.filter((part) => tasks.includes(taskOf(part)));

  const work = async (offhand: Offhand): Promise<ModelReport> => {
    const its = new ModelRun(model, pack, offhand, { ...run, parts });
    for (const folder of FOLDERS) await its.folder(folder);
    await its.faults();
    const rare = await its.rareAnswers();
    const long = await its.longTexts();
    const precision = await its.precision();
    return { ...its.scores, rare, long, precision };
  };
  return withModel(pack, work, { tasks, threads: run.threads });
}

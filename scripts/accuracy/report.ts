// One model's scores: their tables, and the figures that sum them up.

import { formatShare } from "../../web/toolkit/words.ts";
import { formatTable, mean } from "../bench/figures.ts";
import {
  CALL_THRESHOLD,
  type CallScores,
  type Confident,
  type DecisionScores,
  type RecordScores,
  TRUST_THRESHOLD,
} from "./metrics.ts";
import { ENGLISH_SETS, type EvalSet, LANGUAGE_SETS } from "./sets.ts";

/** By set. `wide` and `field` pool their sets' rows, and `NAME/TYPE` is one type of question. */
export interface Scores {
  decisions: Record<string, DecisionScores>;
  taught: Record<string, DecisionScores>;
  calls: Record<string, CallScores>;
  records: Record<string, RecordScores>;
}

/** A column that is undefined in every row is left out. */
export type Columns<Row> = Record<string, (row: Row) => string | number | undefined>;

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

const wrongOfConfident = (row: Confident): string => `${row.confident_wrong} of ${row.confident}`;

export const DECISION_COLUMNS: Columns<DecisionScores> = {
  Refused: (row) => row.refused,
  Right: (row) => percent(row.accuracy),
  "With guesses": (row) => (row.refused ? percent(row.with_guesses) : ""),
  "Surer half": (row) => percent(row.surer_half),
  [`Wrong at ${TRUST_THRESHOLD}`]: wrongOfConfident,
  ECE: (row) => row.ece?.toFixed(3) ?? "",
  "Tag precision": ({ tags }) => tags && formatShare(tags.precision),
  "Tag recall": ({ tags }) => tags && formatShare(tags.recall),
};

export const CALL_COLUMNS: Columns<CallScores> = {
  Right: (row) => percent(row.accuracy),
  "Surer half": (row) => percent(row.surer_half),
  "Mean confidence": (row) => percent(row.mean_confidence),
  [`Wrong calls at ${CALL_THRESHOLD}`]: wrongOfConfident,
};

export const RECORD_COLUMNS: Columns<RecordScores> = {
  Fields: (row) => percent(row.fields),
  "Whole records": (row) => percent(row.whole),
  [`Wrong values at ${TRUST_THRESHOLD}`]: wrongOfConfident,
};

export function formatScores<Row extends { rows: number }>(
  scores: Record<string, Row>,
  columns: Columns<Row>,
): string {
  const shown = Object.entries(columns).filter(([, cell]) =>
    Object.values(scores).some((row) => cell(row) !== undefined),
  );
  return formatTable([
    ["Set", "Rows", ...shown.map(([name]) => name)],
    ...Object.entries(scores).map(([name, row]) => [
      name,
      `${row.rows}`,
      ...shown.map(([, cell]) => `${cell(row) ?? ""}`),
    ]),
  ]);
}

/** Undefined unless every one of the sets was run. */
function meanOf<Key extends string>(
  scores: Record<string, Record<Key, number>>,
  names: string[],
  key: Key,
): number | undefined {
  const values = names.flatMap((name) => scores[name]?.[key] ?? []);
  return names.length > 0 && values.length === names.length ? mean(values) : undefined;
}

/** Rows of a name and a figure, as far as the sets that were run give them, out of all `sets`. */
export function summarize(scores: Scores, sets: EvalSet[]): string[][] {
  const { decisions, taught, calls, records } = scores;
  const { wide, everyday } = decisions;
  const fieldRecords = sets
    .filter(({ folder, task }) => folder === "field" && task === "extract")
    .map(({ name }) => name);
  const share = (name: string, value?: number): string[][] =>
    value === undefined ? [] : [[name, percent(value)]];
  const wrong = (name: string, row?: Confident): string[][] =>
    row ? [[name, wrongOfConfident(row)]] : [];
  return [
    share("wide", wide?.accuracy),
    share("wide, a refusal counted as a guess", wide?.refused ? wide.with_guesses : undefined),
    ...["choice", "noul", "score"].map((type) =>
      share(`wide, ${type}s`, decisions[`wide/${type}`]?.accuracy),
    ),
    wrong(`wide, wrong at ${TRUST_THRESHOLD} or more`, wide),
    share("wide, taught", taught.wide?.accuracy),
    share("field, requests", calls.field?.accuracy),
    wrong(`field, wrong calls at ${CALL_THRESHOLD} or more`, calls.field),
    share(
      `field, requests with calls at ${CALL_THRESHOLD} or more`,
      calls.field && calls.field.confident / calls.field.rows,
    ),
    share("field, records by field (mean of the sets)", meanOf(records, fieldRecords, "fields")),
    share("field, whole records", records.field?.whole),
    wrong(`field, wrong values at ${TRUST_THRESHOLD} or more`, records.field),
    share("dates", records.dates?.whole),
    wrong(`dates, wrong at ${TRUST_THRESHOLD} or more`, records.dates),
    share("The nine English sets", meanOf(decisions, ENGLISH_SETS, "accuracy")),
    share("The nine English sets, taught", meanOf(taught, ENGLISH_SETS, "accuracy")),
    ...LANGUAGE_SETS.map((set) => share(`${set}, taught`, taught[set]?.accuracy)),
    share("everyday (like the training data)", everyday?.accuracy),
    share("devices (like the training data)", calls.devices?.accuracy),
    share("records (like the training data), by field", records.records?.fields),
    share("records (like the training data), whole", records.records?.whole),
  ].flat();
}

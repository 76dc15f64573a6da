// Scores for decisions, calls and records. Shares are from 0 to 1.

import type { Answer, CallResponse, ExtractResponse, Question } from "../../web/sdk/types.ts";
import { labelsOf, pickOf } from "../../web/toolkit/batch/picks.ts";
import { mean } from "../bench/figures.ts";
import type { Outcome } from "./answers.ts";
import { type Comparison, gradeCalls, gradeFields, type Verdict } from "./grading.ts";
import type { CallRow, DecisionRow, Label, RecordRow } from "./sets.ts";

const CALIBRATION_BINS = 5;
/** The confidence from which an app is taken to run a call, and to trust a decision or a field. */
export const CALL_THRESHOLD = 0.6;
export const TRUST_THRESHOLD = 0.8;

export interface Decision {
  question: Question;
  label: Label;
  outcome: Outcome;
}

export interface Answered<Row, Response> {
  row: Row;
  response: Response | null;
}

/** How many answers, requests with calls, or values reach their threshold. */
export interface Confident {
  confident: number;
  confident_wrong: number;
}

/** A refusal is wrong, and less confident than any answer. */
export interface DecisionScores extends Confident {
  rows: number;
  refused: number;
  accuracy: number;
  /** With a refusal as right as a guess among the question's options would be. */
  with_guesses: number;
  surer_half: number;
  /** Expected calibration error over the answered rows. Null when there are none. */
  ece: number | null;
  /** Over the rows that ask for tags. A refusal gives none. Null is a share of nothing. */
  tags?: { precision: number | null; recall: number | null };
}

export interface CallScores extends Confident {
  rows: number;
  /** Requests with every call and argument right. */
  accuracy: number;
  surer_half: number;
  mean_confidence: number;
}

export interface RecordScores extends Confident {
  rows: number;
  fields: number;
  whole: number;
}

export interface Agreement {
  rows: number;
  same_answer: number;
  /** Of each row's most changed probability. */
  mean_change: number;
  largest_change: number;
}

function probabilitiesOf(answer: Answer): Record<string, number> {
  if (answer.type !== "noul") return answer.probabilities;
  return { false: 1 - answer.noul, true: answer.noul };
}

/** The keys that the answer picks among its probabilities, chosen as a batch report chooses them. */
function keysOf(answer: Answer): string[] {
  const keys = Object.keys(probabilitiesOf(answer));
  return labelsOf(pickOf(answer, keys), keys);
}

function expectedKeys(label: Label): string[] {
  return [label].flat().map(String);
}

function sameKeys(a: string[], b: string[]): boolean {
  return a.every((key) => b.includes(key)) && b.every((key) => a.includes(key));
}

function share(rights: boolean[]): number {
  return mean(rights.map(Number));
}

function surerHalf(verdicts: Verdict[]): number {
  const surestFirst = verdicts.toSorted((a, b) => b.confidence - a.confidence);
  return share(surestFirst.slice(0, Math.ceil(verdicts.length / 2)).map(({ right }) => right));
}

function countConfident(verdicts: Verdict[], threshold: number): Confident {
  const sure = verdicts.filter(({ confidence }) => confidence >= threshold);
  return { confident: sure.length, confident_wrong: sure.filter(({ right }) => !right).length };
}

function isRight({ label, outcome }: Decision): boolean {
  return !!outcome && sameKeys(keysOf(outcome), expectedKeys(label));
}

function chance(question: Question): number {
  const options = question.type === "noul" ? 2 : Object.keys(question.criteria).length;
  return 1 / (question.type === "tags" ? 2 ** options : options);
}

/** The probability of what was picked, and whether that is right. Each tag is a yes or a no. */
function claimsOf(row: Decision): { probability: number; right: boolean }[] {
  if (!row.outcome) return [];
  const probabilities = probabilitiesOf(row.outcome);
  const picked = keysOf(row.outcome);
  if (row.outcome.type !== "tags") {
    return picked.map((key) => ({
      probability: probabilities[key] as number,
      right: isRight(row),
    }));
  }
  return Object.entries(probabilities).map(([tag, yes]) => ({
    probability: Math.max(yes, 1 - yes),
    right: picked.includes(tag) === expectedKeys(row.label).includes(tag),
  }));
}

function scoreTags(rows: Decision[]): Pick<DecisionScores, "tags"> {
  const lists = rows
    .filter(({ question }) => question.type === "tags")
    .map(({ label, outcome }) => ({
      given: outcome ? keysOf(outcome) : [],
      expected: expectedKeys(label),
    }));
  if (lists.length === 0) return {};
  const found = (side: "given" | "expected", other: "given" | "expected"): number | null => {
    const hits = lists.flatMap((row) => row[side].map((tag) => row[other].includes(tag)));
    return hits.length > 0 ? share(hits) : null;
  };
  return { tags: { precision: found("given", "expected"), recall: found("expected", "given") } };
}

/** The gap between the pick's probability and being right, in bins of equal count. */
function calibrationError(rows: Decision[]): number | null {
  const picks = rows
    .flatMap(claimsOf)
    .map(({ probability, right }) => ({ probability, gap: probability - Number(right) }))
    .sort((a, b) => a.probability - b.probability);
  const gaps = new Array<number>(CALIBRATION_BINS).fill(0);
  for (const [rank, { gap }] of picks.entries()) {
    const bin = Math.floor((rank * CALIBRATION_BINS) / picks.length);
    gaps[bin] = (gaps[bin] as number) + gap;
  }
  return picks.length ? gaps.reduce((sum, gap) => sum + Math.abs(gap), 0) / picks.length : null;
}

export function withOutcomes(rows: DecisionRow[], outcomes: Outcome[]): Decision[] {
  return rows.map(({ question, label }, row) => ({
    question,
    label,
    outcome: outcomes[row] ?? null,
  }));
}

export function scoreDecisions(rows: Decision[]): DecisionScores {
  const verdicts = rows.map((row) => ({
    right: isRight(row),
    confidence: row.outcome?.confidence ?? -1,
  }));
  return {
    rows: rows.length,
    refused: rows.filter(({ outcome }) => !outcome).length,
    accuracy: share(rows.map(isRight)),
    with_guesses: mean(
      rows.map((row) => (row.outcome ? Number(isRight(row)) : chance(row.question))),
    ),
    surer_half: surerHalf(verdicts),
    ...countConfident(verdicts, TRUST_THRESHOLD),
    ece: calibrationError(rows),
    ...scoreTags(rows),
  };
}

export function scoreCalls(rows: Answered<CallRow, CallResponse>[], how: Comparison): CallScores {
  return scoreVerdicts(
    rows.map(({ row, response }) => ({
      ...gradeCalls(response, row, how),
      calls: response?.calls.length ?? 0,
    })),
  );
}

export function scoreVerdicts(verdicts: (Verdict & { calls: number })[]): CallScores {
  const withCalls = verdicts.filter(({ calls }) => calls > 0);
  return {
    rows: verdicts.length,
    accuracy: share(verdicts.map(({ right }) => right)),
    surer_half: surerHalf(verdicts),
    mean_confidence: mean(verdicts.map(({ confidence }) => confidence)),
    ...countConfident(withCalls, CALL_THRESHOLD),
  };
}

/** A list or an object is as confident as its least confident part. An absent field has 0. */
function fieldConfidence(response: ExtractResponse | null, key: string): number {
  const parts = Object.entries(response?.fields ?? {}).filter(([pointer]) =>
    `${pointer}/`.startsWith(`/${key}/`),
  );
  return parts.length ? Math.min(...parts.map(([, { confidence }]) => confidence)) : 0;
}

export function scoreRecords(
  rows: Answered<RecordRow, ExtractResponse>[],
  how: Comparison,
): RecordScores {
  const records = rows.map(({ row, response }) =>
    [...gradeFields(response, row, how)].map(([key, right]) => ({
      right,
      confidence: fieldConfidence(response, key),
    })),
  );
  const fields = records.flat();
  return {
    rows: rows.length,
    fields: share(fields.map(({ right }) => right)),
    whole: share(records.map((record) => record.every(({ right }) => right))),
    ...countConfident(fields, TRUST_THRESHOLD),
  };
}

function largestChange(a: Answer, b: Answer): number {
  const other = probabilitiesOf(b);
  const changes = Object.entries(probabilitiesOf(a)).map(([key, p]) => p - (other[key] ?? 0));
  return Math.max(...changes.map(Math.abs));
}

export function agreement(ours: Outcome[], reference: Outcome[]): Agreement {
  const pairs = ours.map((outcome, row) => [outcome, reference[row] ?? null] as const);
  const changes = pairs.flatMap(([a, b]) => (a && b ? [largestChange(a, b)] : []));
  return {
    rows: ours.length,
    same_answer: mean(
      pairs.map(([a, b]) => Number(a && b ? sameKeys(keysOf(a), keysOf(b)) : a === b)),
    ),
    mean_change: mean(changes),
    largest_change: Math.max(0, ...changes),
  };
}

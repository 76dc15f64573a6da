// Puts rows to the shipped SDK. Null stands for a request that the model would not take.

import type { OffhandError } from "../../web/sdk/errors.ts";
import type {
  Answer,
  CallResponse,
  ExtractResponse,
  ModelOptions,
  Offhand,
} from "../../web/sdk/types.ts";
import { type CallRow, type DecisionRow, examplesOf, type RecordRow } from "./sets.ts";
import { shippedSdk } from "./shipped.ts";

export type Outcome = Answer | null;

/** For rows that give none, so that a figure does not depend on the day. */
const NOW = "2026-06-15T10:00:00+00:00";
export const LOCALE = "en-US";

async function unlessRefused<Result>(request: Promise<Result>): Promise<Result | null> {
  try {
    return await request;
  } catch (error) {
    if (["ineligible", "unsupported_schema"].includes((error as OffhandError).code)) return null;
    throw error;
  }
}

export async function answerRows(offhand: Offhand, rows: DecisionRow[]): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const { state, question } of rows) {
    const response = await unlessRefused(offhand.evaluate({ state, questions: { question } }));
    outcomes.push(response?.answers.question ?? null);
  }
  return outcomes;
}

/** Teaches a set's one question on `fitRows`, and asks it about `rows`. */
export async function answerTaught(
  offhand: Offhand,
  fitRows: DecisionRow[],
  rows: DecisionRow[],
): Promise<Outcome[]> {
  const { question } = fitRows[0] as DecisionRow;
  const taught = await unlessRefused(offhand.teach({ ...question, examples: examplesOf(fitRows) }));
  const head = taught?.head;
  if (!head) return rows.map(() => null);
  return answerRows(
    offhand,
    rows.map((row) => ({ ...row, question: { ...row.question, head } })),
  );
}

export function askCall(offhand: Offhand, row: CallRow): Promise<CallResponse | null> {
  const { query, messages, tools, now = NOW, locale = LOCALE } = row;
  return unlessRefused(offhand.call({ query, messages, tools, now, locale }));
}

export function askRecord(offhand: Offhand, row: RecordRow): Promise<ExtractResponse | null> {
  const { text, schema, now = NOW, locale = LOCALE } = row;
  return unlessRefused(offhand.extract({ text, schema, now, locale }));
}

export async function withModel<Result>(
  model: string,
  work: (offhand: Offhand) => Promise<Result>,
  options: ModelOptions = {},
): Promise<Result> {
  const offhand = await (await shippedSdk()).load({ model, tasks: ["evaluate"], ...options });
  try {
    return await work(offhand);
  } finally {
    await offhand.dispose();
  }
}

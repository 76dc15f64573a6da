// Reads expected answers as people and spreadsheets write them.

import { InputError, quote, quoteAll } from "../input-error.ts";
import { cellText, fold, type Table } from "../tables/table.ts";
import { answerLabels, type TemplateQuestion } from "../templates/template.ts";
import { plural } from "../words.ts";
import type { Dataset, ExpectedColumn } from "./batch.ts";

/** By row: an index into the question's `answerLabels`, or undefined for an unlabelled row. */
export type ExpectedAnswers = readonly (number | undefined)[];

export interface Expected {
  /** By question id. */
  answers: ReadonlyMap<string, ExpectedAnswers>;
  /** Names the values that match no answer. Their rows count as unlabelled. */
  notes: string[];
}

/** A score's column holds numbers that could count from 0 or from 1. Set `firstLevel`. */
export class LevelNumberingError extends InputError {
  readonly question: string;

  constructor(question: string, message: string) {
    super(message);
    this.question = question;
  }
}

// A spreadsheet writes TRUE and FALSE in its own language.
const YES = ["yes", "y", "true", "t", "1", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "vero"];
const NO = ["no", "n", "false", "f", "0", "falsch", "nein", "faux", "non", "falso"];

/** Reads "02", "2.0" and "2,0" as "2". */
function foldNumber(text: string): string {
  return fold(text).replace(/^\+?0{0,9}(\d{1,15})(?:[.,]0{1,2})?$/, "$1");
}

function foldBoolean(text: string): string {
  const word = foldNumber(text);
  if (YES.includes(word)) return "yes";
  return NO.includes(word) ? "no" : word;
}

/** Matches a value to the one label that it equals, under the strictest spelling that gives one. */
function labelMatcher(question: TemplateQuestion): (value: string) => number | undefined {
  const labels = answerLabels(question);
  const spellings = [(text: string): string => text, fold, foldNumber];
  const isBoolean = labels.map(foldBoolean).sort().join() === "no,yes";
  if (isBoolean && question.type !== "score") spellings.push(foldBoolean);
  const forms = spellings.map((spell) => ({ spell, spelled: labels.map(spell) }));
  return (value) => {
    for (const { spell, spelled } of forms) {
      const form = spell(value);
      const index = spelled.indexOf(form);
      if (index >= 0 && index === spelled.lastIndexOf(form)) return index;
    }
    return undefined;
  };
}

/** A distinct value of a column. */
interface Value {
  text: string;
  firstLine: number;
  rows: number;
  answer: number | undefined;
}

function matchLevelNumbers(values: Value[], levels: number, source: ExpectedColumn): void {
  const numbered = values
    .filter(({ text, answer }) => answer === undefined && /^\d+$/.test(foldNumber(text)))
    .map((value) => ({ value, number: Number(foldNumber(value.text)) }))
    .filter(({ number }) => number <= levels);
  if (!numbered[0]) return;
  const hasZero = numbered.some(({ number }) => number === 0);
  const hasTop = numbered.some(({ number }) => number === levels);
  if (source.firstLevel === undefined && hasZero === hasTop) {
    const { firstLine, text } = numbered[0].value;
    throw new LevelNumberingError(
      source.question,
      `Line ${firstLine} gives ${quote(source.question)} as ${text}, and the column does not show whether its ${levels} levels count from 0 or from 1.`,
    );
  }
  const first = source.firstLevel ?? (hasZero ? 0 : 1);
  for (const { value, number } of numbered) {
    if (number >= first && number - first < levels) value.answer = number - first;
  }
}

function describeUnmatched(values: Value[], question: TemplateQuestion): string[] {
  const unmatched = values.filter(({ answer }) => answer === undefined);
  if (!unmatched[0]) return [];
  const rows = unmatched.reduce((sum, value) => sum + value.rows, 0);
  const { firstLine, text } = unmatched[0];
  return [
    `Line ${firstLine} expects ${quote(text)}, which is not an answer to ${quote(question.id)} (${quoteAll(answerLabels(question))}). Its accuracy leaves out ${plural(rows, "such row")}.`,
  ];
}

function readColumn(
  table: Table,
  question: TemplateQuestion,
  source: ExpectedColumn,
): { answers: ExpectedAnswers; notes: string[] } {
  const match = labelMatcher(question);
  const distinct = new Map<string, Value>();
  const byRow = table.rows.map(({ line, cells, problem }) => {
    const text = cellText(cells[source.column]).trim();
    if (!text || problem) return undefined;
    const value = distinct.get(text) ?? { text, firstLine: line, rows: 0, answer: match(text) };
    distinct.set(text, value);
    value.rows++;
    return value;
  });
  const values = [...distinct.values()];
  // Where the levels are themselves numbers, a number is never a position.
  if (question.type === "score" && !question.levels.some((level) => /^-?\d+$/.test(level.trim()))) {
    matchLevelNumbers(values, question.levels.length, source);
  }
  return {
    answers: byRow.map((value) => value?.answer),
    notes: describeUnmatched(values, question),
  };
}

export function readExpected({ table, template, roles }: Dataset): Expected {
  const answers = new Map<string, ExpectedAnswers>();
  const notes: string[] = [];
  for (const source of roles.expected) {
    const question = template.questions.find(({ id }) => id === source.question);
    if (!question) {
      const ids = quoteAll(template.questions.map(({ id }) => id));
      throw new InputError(
        `The template has no question ${quote(source.question)}. It has ${ids}.`,
      );
    }
    if (roles.text.includes(source.column)) {
      const name = quote(table.columns[source.column] ?? "");
      throw new InputError(`The column ${name} cannot be both the text and its expected answer.`);
    }
    const column = readColumn(table, question, source);
    answers.set(question.id, column.answers);
    notes.push(...column.notes);
  }
  return { answers, notes };
}

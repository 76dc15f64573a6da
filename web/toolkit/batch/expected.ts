// Reads expected answers as people and spreadsheets write them.

import { InputError, quote, quoteAll } from "../input-error.ts";
import { shareOf } from "../tables/records.ts";
import { cellText, fold, type Table } from "../tables/table.ts";
import { answerLabels, type TemplateQuestion } from "../templates/template.ts";
import { plural } from "../words.ts";
import type { Dataset, ExpectedColumn } from "./batch.ts";
import type { Picked } from "./picks.ts";
import { tagListReader } from "./tag-lists.ts";

/** By row. An unlabelled row's is undefined. */
export type ExpectedAnswers = readonly (Picked | undefined)[];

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
  if (isBoolean && (question.type === "choice" || question.type === "noul"))
    spellings.push(foldBoolean);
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

interface ReadColumn {
  answers: ExpectedAnswers;
  notes: string[];
}

/** Here an empty cell is an answer, unless all are empty or a JSON line lacks the key. */
function readTagColumn(table: Table, question: TemplateQuestion, column: number): ReadColumn {
  const labels = answerLabels(question);
  const id = quote(question.id);
  const read = tagListReader(labels, labelMatcher(question));
  const cells = table.rows.map(({ line, cells, problem }) => {
    if (problem || (cells[column] === undefined && !table.layout)) return undefined;
    const text = cellText(cells[column]).trim();
    return { line, text, tags: read(text) };
  });
  const given = cells.filter((cell) => cell !== undefined);
  const empty = given.filter(({ text }) => !text).length;
  if (empty === given.length) return { answers: cells.map(() => undefined), notes: [] };

  const problems = {
    unknown: `which is not a list of the tags of ${id} (${quoteAll(labels)}) with commas, semicolons or pipes between them`,
    ambiguous: `which can be read as different tags of ${id}. Write it as a JSON list, each tag in quotes`,
  };
  const notes = Object.entries(problems).flatMap(([kind, problem]) => {
    const unread = given.filter(({ tags }) => tags === kind);
    if (!unread[0]) return [];
    return `Line ${unread[0].line} expects ${quote(unread[0].text)}, ${problem}. Its figures leave out ${plural(unread.length, "such row")}.`;
  });
  if (empty > 0)
    notes.push(`An empty cell means that no tag of ${id} applies: ${plural(empty, "row")}.`);
  return {
    answers: cells.map((cell) => (Array.isArray(cell?.tags) ? cell.tags : undefined)),
    notes,
  };
}

function readColumn(table: Table, question: TemplateQuestion, source: ExpectedColumn): ReadColumn {
  if (question.type === "tags") return readTagColumn(table, question, source.column);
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

/** The share of a column's values that are answers to the question. */
export function shareAnswering(table: Table, question: TemplateQuestion, column: number): number {
  const rows = table.rows.filter(
    ({ cells, problem }) => !problem && cellText(cells[column]).trim(),
  );
  // Where the levels' numbers could start from either, they are answers all the same.
  const shares = ([0, 1] as const).map((firstLevel) => {
    const source = { question: question.id, column, firstLevel };
    const { answers } = readColumn({ ...table, rows }, question, source);
    return shareOf(answers, (answer) => answer !== undefined);
  });
  return Math.max(...shares);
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

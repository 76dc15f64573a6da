import { InputError, quote, quoteAll } from "../input-error.ts";
import type { Vocabulary } from "../tables/names.ts";
import { cellText, fold, type Table } from "../tables/table.ts";
import { answerLabels, type Template } from "../templates/template.ts";
import type { ColumnRoles, ExpectedColumn } from "./batch.ts";
import { shareAnswering } from "./expected.ts";

const TEXT_NAMES = ["text", "state", "message", "body", "content", "comment", "review"];
const SAMPLE_ROWS = 100;
/** The share of its values that must be answers, which leaves room for some slips. */
const LEAST_FIT = 0.75;

function columnsNamed(table: Table, name: string): number[] {
  const exact = table.columns.indexOf(name.trim());
  if (exact >= 0) return [exact];
  return table.columns.flatMap((column, index) => (fold(column) === fold(name) ? [index] : []));
}

/** The column with this name, in any letter case, or else at this position from 1. */
export function findColumn(table: Table, name: string): number {
  const [first, ...others] = columnsNamed(table, name);
  if (first !== undefined && others.length === 0) return first;
  if (/^\d+$/.test(name) && table.columns[Number(name) - 1]) return Number(name) - 1;
  const problem = first === undefined ? "No column is named" : "Several columns are named";
  const header = table.layout?.headerLine ? `Line ${table.layout.headerLine}` : "The file";
  throw new InputError(`${problem} ${quote(name)}. ${header} has ${quoteAll(table.columns)}.`);
}

function expectedNames(id: string): string[] {
  return [`expected ${id}`, `${id} expected`, id];
}

/** What helps to tell a header from a first row, in a file that is meant for these questions. */
export function vocabularyOf({ questions }: Template): Vocabulary {
  return {
    names: questions.flatMap(({ id }) => expectedNames(id)),
    values: questions.flatMap(answerLabels),
  };
}

/** The only question, or else the one whose answers fit the column's values as no other's do. */
function questionFor(table: Table, { questions }: Template, column: number): string | undefined {
  if (questions.length === 1) return questions[0]?.id;
  const shares = questions.map((question) => shareAnswering(table, question, column));
  const best = Math.max(LEAST_FIT, ...shares);
  const fitting = questions.filter((_, index) => shares[index] === best);
  return fitting.length === 1 ? fitting[0]?.id : undefined;
}

/** The columns that are named after a question, and a "label" for the question that it answers. */
export function suggestExpected(table: Table, template: Template): ExpectedColumn[] {
  const general = ["label", "expected"]
    .flatMap((name) => columnsNamed(table, name))
    .map((column) => ({ question: questionFor(table, template, column), column }));
  const named = template.questions.map(
    ({ id }) => expectedNames(id).flatMap((name) => columnsNamed(table, name))[0],
  );
  return template.questions.flatMap(({ id }, index) => {
    const column =
      named[index] ??
      general.find((each) => each.question === id && !named.includes(each.column))?.column;
    return column === undefined ? [] : [{ question: id, column }];
  });
}

export function suggestGroup(table: Table, { text, expected }: ColumnRoles): number | undefined {
  return columnsNamed(table, "group").find(
    (index) => !text.includes(index) && freeColumns(table, expected).includes(index),
  );
}

function freeColumns(table: Table, expected: readonly ExpectedColumn[]): number[] {
  return [...table.columns.keys()].filter(
    (index) => !expected.some(({ column }) => column === index),
  );
}

/** The text column where there is no doubt: the only one left, or the only one named like one. */
export function obviousText(table: Table, expected: readonly ExpectedColumn[]): number | undefined {
  const free = freeColumns(table, expected);
  const name = (index: number): string => fold(table.columns[index] ?? "");
  const named = free.filter((index) => TEXT_NAMES.includes(name(index)));
  const ungrouped = free.filter((index) => name(index) !== "group");
  return [free, named, ungrouped].find((columns) => columns.length === 1)?.[0];
}

/** A starting point for a form that the user checks. Failing all else, the text is the longest. */
export function suggestRoles(table: Table, template: Template): ColumnRoles {
  const named = suggestExpected(table, template);
  const sample = table.rows.slice(0, SAMPLE_ROWS);
  const length = (column: number): number =>
    sample.reduce((sum, { cells }) => sum + cellText(cells[column]).length, 0);
  const text =
    obviousText(table, named) ??
    freeColumns(table, named).sort((a, b) => length(b) - length(a))[0] ??
    0;
  return { text: [text], expected: named.filter(({ column }) => column !== text) };
}

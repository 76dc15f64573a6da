// Reads everything that a batch needs before any model is loaded, so a mistake costs no download.

import { createReadStream, existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import {
  AmbiguityError,
  type ColumnRoles,
  checkFileSize,
  type Dataset,
  EncodingError,
  type Expected,
  findColumn,
  fold,
  type GradeOptions,
  InputError,
  LevelNumberingError,
  labelsFor,
  obviousText,
  openTable,
  plural,
  QUOTES,
  quote,
  quoteAll,
  type Reading,
  readExpected,
  readRequests,
  SEPARATORS,
  type Separator,
  suggestExpected,
  suggestGroup,
  type Table,
  vocabularyOf,
} from "../../toolkit/batch/index.ts";
import {
  answerLabels,
  parseTemplates,
  readShareLink,
  STARTERS,
  type Template,
} from "../../toolkit/templates/index.ts";
import { text, UsageError, type Values, wholeNumber } from "../command.ts";
import { list, oneOf, readGrading } from "./options.ts";

export interface Inputs {
  dataset: Dataset;
  expected: Expected;
  grading: GradeOptions;
}

async function* withinLimit(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    checkFileSize(bytes);
    yield chunk;
  }
}

/** A reading as the option that chooses it, with what it means. */
function describeReading({ layout, meaning }: Reading): string {
  if (layout.sheet !== undefined) return `--sheet ${JSON.stringify(layout.sheet)}`;
  const options = Object.entries(layout).map(
    ([name, value]) => `--${name === "headerLine" ? "header-line" : name} ${value}`,
  );
  return `${options.join(" ")} if ${meaning.toLowerCase()}`;
}

function fixFor(error: Error): string {
  if (error instanceof EncodingError) return " Name it with --encoding.";
  if (!(error instanceof AmbiguityError)) return "";
  return ` Add ${error.readings.map(describeReading).join(", or ")}.`;
}

/** Reads a file, or standard input for "-", and puts its name on any problem with it. */
async function readInput<Value>(
  file: string,
  parse: (bytes: Buffer) => Value | Promise<Value>,
): Promise<Value> {
  try {
    const chunks = file === "-" ? process.stdin : createReadStream(file);
    return await parse(await buffer(withinLimit(chunks)));
  } catch (error) {
    if (!(error instanceof InputError || (error instanceof Error && "syscall" in error)))
      throw error;
    const name = file === "-" ? "Standard input" : file;
    throw new InputError(`${name}: ${error.message}${fixFor(error)}`);
  }
}

async function readTemplates(source: string): Promise<Template[]> {
  if (existsSync(source)) {
    return readInput(source, (bytes) => parseTemplates(new TextDecoder().decode(bytes)));
  }
  const template =
    (await readShareLink(source)) ?? STARTERS.find(({ key }) => key === source)?.template;
  if (template) return [template];
  const starters = STARTERS.map(({ key }) => key).join(", ");
  throw new UsageError(`There is no template file ${source}, nor is it a starter (${starters}).`);
}

async function readTemplate(source: string, values: Values): Promise<Template> {
  const templates = await readTemplates(source);
  const name = text(values, "template-name");
  const [template, another] = templates.filter((each) => name === undefined || each.name === name);
  if (template && !another) return template;
  const names = quoteAll(templates.map((each) => each.name));
  throw new UsageError(`Choose one of these templates with --template-name: ${names}.`);
}

/** Pairs of question id and column name. With one question, its id may be left out. */
function expectedNames(values: Values, { questions }: Template): [string, string][] {
  return list(values, "expected").map((pair) => {
    const named = questions.find(({ id }) => pair.startsWith(`${id}=`));
    if (named) return [named.id, pair.slice(named.id.length + 1)];
    if (questions[0] && questions.length === 1) return [questions[0].id, pair];
    const ids = quoteAll(questions.map(({ id }) => id));
    throw new UsageError(`--expected takes ID=COLUMN, not ${quote(pair)}. The ids are ${ids}.`);
  });
}

function chooseRoles(table: Table, template: Template, values: Values, own?: Dataset): ColumnRoles {
  const texts = new Set(list(values, "text").map((name) => findColumn(table, name)));
  const columns = new Map(
    (own ? labelsFor(template, own) : suggestExpected(table, template))
      .filter(({ column }) => !texts.has(column))
      .map(({ question, column }) => [question, column]),
  );
  for (const [question, name] of expectedNames(values, template)) {
    if (name) columns.set(question, findColumn(table, name));
    else columns.delete(question);
  }
  const first = oneOf(values, "first-level", ["0", "1"]);
  const firstLevel = first && ({ 0: 0, 1: 1 } as const)[first];
  const expected = [...columns].map(([question, column]) => ({ question, column, firstLevel }));
  if (texts.size > 0) return { text: [...texts], expected };
  const obvious = own?.roles.text[0] ?? obviousText(table, expected);
  if (obvious !== undefined) return { text: [obvious], expected };
  throw new UsageError(`Say which column to read with --text: ${quoteAll(table.columns)}.`);
}

function chooseGroup(table: Table, roles: ColumnRoles, values: Values): number | undefined {
  const name = text(values, "group");
  if (name === undefined) return suggestGroup(table, roles);
  return name ? findColumn(table, name) : undefined;
}

function checkAbstain({ abstain = [] }: GradeOptions, { questions }: Template): void {
  const labels = questions.flatMap(answerLabels);
  const stray = abstain.find((name) => !labels.some((label) => fold(label) === fold(name)));
  if (stray === undefined) return;
  throw new UsageError(`--abstain takes one of ${quoteAll(labels)}, not ${quote(stray)}.`);
}

async function readDataset(file: string, values: Values): Promise<Dataset> {
  const source = text(values, "template") ?? file;
  const given = resolve(source) === resolve(file) ? undefined : await readTemplate(source, values);
  const options = {
    encoding: text(values, "encoding"),
    separator: oneOf(values, "separator", Object.keys(SEPARATORS) as Separator[]),
    headerLine: values["header-line"] === "0" ? 0 : wholeNumber(values, "header-line"),
    quotes: oneOf(values, "quotes", QUOTES),
    sheet: text(values, "sheet"),
    vocabulary: given && vocabularyOf(given),
    knownColumns: [
      ...list(values, "text"),
      ...list(values, "group"),
      ...(given ? expectedNames(values, given).map(([, name]) => name) : []),
    ]
      // A number is a position, and might also be some row's value.
      .filter((name) => !/^\d*$/.test(name)),
  };
  const plain = await readInput(file, (bytes) => openTable(file, bytes, options));
  if (options.sheet !== undefined && !plain.sheets) {
    throw new UsageError("--sheet is for an .xlsx workbook, and this file is not one.");
  }
  const own = readRequests(file === "-" ? "Standard input" : basename(file), plain);
  const template = given ?? own?.template;
  if (!template) {
    throw new UsageError(
      `${file} needs a template, because its rows are not System One requests with "state" and "questions".`,
    );
  }
  const table = own?.table ?? plain;
  for (const note of table.notes) console.error(note);
  const roles = chooseRoles(table, template, values, own);
  const group = chooseGroup(table, roles, values);
  return { template, table, roles: { ...roles, group }, asked: given ? undefined : own?.asked };
}

function describeInputs({ dataset: { table, roles }, expected }: Inputs): string {
  const name = (column: number): string => table.columns[column] ?? "";
  return [
    `${plural(table.rows.length, "row")}. Text: ${quoteAll(roles.text.map(name))}.`,
    ...roles.expected.map(
      ({ question, column }) =>
        `Expected answers to ${quote(question)}: column ${quote(name(column))}.`,
    ),
    ...expected.notes,
  ].join("\n");
}

/** Says on standard error how the file was understood. */
export async function readInputs(file: string, values: Values): Promise<Inputs> {
  if (file === "-" && process.stdin.isTTY) {
    throw new UsageError("Name a CSV, TSV, .xlsx, text or JSON Lines file.");
  }
  const grading = readGrading(values);
  const dataset = await readDataset(file, values);
  checkAbstain(grading, dataset.template);
  try {
    const inputs = { dataset, expected: readExpected(dataset), grading };
    console.error(describeInputs(inputs));
    return inputs;
  } catch (error) {
    if (!(error instanceof LevelNumberingError)) throw error;
    throw new InputError(`${error.message} Add --first-level 0 or --first-level 1.`);
  }
}

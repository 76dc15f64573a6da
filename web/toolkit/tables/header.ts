// Finds the header among a file's or a sheet's records, and makes a table of what is under it.

import { InputError, quote, quoteAll } from "../input-error.ts";
import { plural } from "../words.ts";
import { isCommonName, judgeRow, MAX_NAME_LENGTH, type Verdict, type Vocabulary } from "./names.ts";
import { extent, median, shareOf, type TextRecord } from "./records.ts";
import { AmbiguityError, checkTableSize, distinctNames, fold, TABLE_LIMITS } from "./table.ts";

export interface HeaderOptions {
  headerLine?: number;
  /** Names that the header is known to hold, which settles what would otherwise be a guess. */
  knownColumns?: readonly string[];
  vocabulary?: Vocabulary;
}

/** The record that is the header, if the table has one. */
export interface Header extends Verdict {
  index: number;
  record: TextRecord | undefined;
  /** It holds the known columns. */
  named: boolean;
}

export const SAMPLE_RECORDS = 60;
const MAX_PREAMBLE_RECORDS = 20;
const MAX_TITLE_RECORDS = 3;

function filled({ cells }: TextRecord): number {
  return cells.filter((cell) => cell.trim()).length;
}

function couldBeName(cell: string): boolean {
  return cell.length <= MAX_NAME_LENGTH && !/^[\d\s.,]+$|[.!]$/.test(cell.trim());
}

function holdsNames(record: TextRecord | undefined, names: readonly string[] = []): boolean {
  const cells = new Set(record?.cells.map(fold));
  return names.length > 0 && names.every((name) => cells.has(fold(name)));
}

/** The share of the records that split cleanly into this many cells. */
export function fit(records: readonly TextRecord[], width: number): number {
  return shareOf(records, ({ cells, strayQuote }) => cells.length === width && !strayQuote);
}

/** In one column a title is as wide as a row, so only a gap and then a common name show it. */
function belowTitle(records: readonly TextRecord[]): number {
  const [gap, ...others] = records.slice(1).filter(({ afterGap }) => afterGap);
  if (!gap || others.length > records.length / 4 || !gap.cells.some(isCommonName)) return 0;
  const index = records.indexOf(gap);
  return index <= MAX_TITLE_RECORDS ? index : 0;
}

/** The first full row, if those above it are plainly a title or export details. Else the first. */
function guessHeader(records: readonly TextRecord[]): number {
  const body = records.slice(records.length >> 1).map(filled);
  const usual = body.sort((a, b) => a - b)[body.length >> 1] ?? 0;
  if (records.every((record) => filled(record) === 1)) return belowTitle(records);
  // Data frames are written with no name over their first column.
  const width = (record: TextRecord): number => filled(record) + (record.cells[0]?.trim() ? 0 : 1);
  const index = records
    .slice(0, MAX_PREAMBLE_RECORDS)
    .findIndex((record) => width(record) >= usual);
  const header = records[index];
  if (!header || fit(records.slice(index + 1), header.cells.length) < 0.7) return 0;
  const thinAbove = records.slice(0, index).every((record) => filled(record) <= width(header) / 2);
  return header.afterGap || (thinAbove && header.cells.every(couldBeName)) ? index : 0;
}

function indexOfHeader(records: readonly TextRecord[], options: HeaderOptions): number {
  const { headerLine, knownColumns } = options;
  if (headerLine !== undefined) {
    return Math.max(
      0,
      records.findIndex(({ line }) => line >= headerLine),
    );
  }
  const named = records
    .slice(0, MAX_PREAMBLE_RECORDS)
    .findIndex((record) => holdsNames(record, knownColumns));
  const guess = guessHeader(records);
  return named < 0 || holdsNames(records[guess], knownColumns) ? guess : named;
}

export function findHeader(sample: readonly TextRecord[], options: HeaderOptions): Header {
  const index = indexOfHeader(sample, options);
  const record = sample[index];
  const named = holdsNames(record, options.knownColumns);
  // A record past the limit is refused later, and would take long to judge.
  const [first = [], ...others] = sample
    .slice(index)
    .map(({ cells }) => cells.slice(0, TABLE_LIMITS.columns));
  const verdict = judgeRow(first, others, options.vocabulary);
  return { ...verdict, ...(named && { holds: "names" }), index, record, named };
}

/** The header's line or 0, with a note where the user would not take that for granted. */
export function settleHeader(
  { record, index, holds }: Header,
  options: HeaderOptions,
): { headerLine: number; notes: string[] } {
  if (options.headerLine !== undefined || !record) {
    return { headerLine: options.headerLine ?? 0, notes: [] };
  }
  const { line } = record;
  const cells = quoteAll(record.cells.map((cell) => cell.trim()).filter(Boolean));
  if (holds === "unclear") {
    throw new AmbiguityError(`Line ${line} (${cells}) could be column names, or the first row.`, [
      { layout: { headerLine: line }, meaning: "It has the column names" },
      { layout: { headerLine: 0 }, meaning: "It is a row" },
    ]);
  }
  if (holds === "values") {
    return { headerLine: 0, notes: ["Found no column names, so the first line is a row too."] };
  }
  // With rows above it, the note on those names the line.
  const isGuess = holds === "likely names" && index === 0;
  return {
    headerLine: line,
    notes: isGuess ? [`Took line ${line} (${cells}) as the header.`] : [],
  };
}

/** How many cells a row has, where no header says so. A comma before a space may be a text's. */
export function usualWidth(records: readonly TextRecord[]): number {
  const widths = records.map(({ cells }) => cells.length);
  const tight = median(records.map(({ cells }) => cells.filter((cell) => cell[0] !== " ").length));
  return tight > 1 && widths.includes(tight) ? tight : median(widths);
}

function describeSkipped(above: readonly TextRecord[], headerLine: number): string[] {
  const first = above[0]?.cells.find((cell) => cell.trim());
  if (first === undefined) return [];
  const skipped = `${plural(above.length, "row")} above it (${quote(first.trim())})`;
  return [`Took line ${headerLine} as the header, and left out ${skipped}.`];
}

/** The columns, less the nameless ones at the end that have no values, and the records of rows. */
export function splitAtHeader(
  records: readonly TextRecord[],
  headerLine: number,
): { columns: string[]; body: TextRecord[]; notes: string[] } {
  const header = records.find(({ line }) => line === headerLine);
  if (!header && headerLine > 0 && records.length > 0) {
    throw new InputError(`Line ${headerLine} has no column names. Choose another header line.`);
  }
  const body = records.filter(({ line }) => line > headerLine);
  const used = body.reduce((most, { cells }) => Math.max(most, extent(cells)), 0);
  const cells = header?.cells ?? Array<string>(usualWidth(body)).fill("");
  const names = cells.slice(0, Math.max(used, extent(cells)));
  checkTableSize(body.length, names.length);
  const above = records.filter(({ line }) => line < headerLine);
  return { columns: distinctNames(names), body, notes: describeSkipped(above, headerLine) };
}

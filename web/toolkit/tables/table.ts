import { InputError } from "../input-error.ts";
import { formatCount } from "../words.ts";

/** Text, or an object or array from a JSON Lines file. */
export type Cell = string | object;

export interface Row {
  /** The line of the file on which the row starts, from 1. */
  line: number;
  /** May be shorter than the header. */
  cells: (Cell | undefined)[];
  /** Why the row could not be read. It is reported, and the other rows go on. */
  problem?: string;
}

export interface Table {
  /** Distinct and never blank. */
  columns: string[];
  rows: Row[];
  /** Absent for JSON Lines. */
  layout?: Layout;
  /** The sheets of a workbook that are not empty. */
  sheets?: string[];
  /** What was decided while reading, for the user to check. */
  notes: string[];
}

export const SEPARATORS = {
  tab: "\t",
  semicolon: ";",
  comma: ",",
  pipe: "|",
  none: "\x1f",
} as const;
export type Separator = keyof typeof SEPARATORS;

/** Quotation marks either enclose cells, as in CSV, or are text like any other. */
export const QUOTES = ["cells", "text"] as const;
export type Quotes = (typeof QUOTES)[number];

export interface Layout {
  /** Absent for a workbook. */
  separator?: Separator;
  /** The line with the column names, or 0 if the file has none. */
  headerLine: number;
  /** Absent where the file gave no cause to choose. */
  quotes?: Quotes;
  sheet?: string;
}

export interface Reading {
  layout: Partial<Layout>;
  /** What choosing it says about the file, as "It is a row". */
  meaning: string;
}

/** The file can be read in several ways, and the user has to say which. */
export class AmbiguityError extends InputError {
  readonly readings: Reading[];

  constructor(message: string, readings: Reading[]) {
    super(message);
    this.readings = readings;
  }
}

export const TABLE_LIMITS = {
  bytes: 50_000_000,
  inflatedBytes: 100_000_000,
  rows: 100_000,
  columns: 1000,
  cells: 10_000_000,
};

export function checkFileSize(bytes: number): void {
  if (bytes <= TABLE_LIMITS.bytes) return;
  throw new InputError(
    `The file is over ${TABLE_LIMITS.bytes / 1e6} MB. Split it into smaller ones.`,
  );
}

export function checkTableSize(rows: number, columns: number): void {
  const sizes = { rows, columns, cells: rows * columns };
  for (const unit of ["rows", "columns", "cells"] as const) {
    if (sizes[unit] <= TABLE_LIMITS[unit]) continue;
    const limit = formatCount(TABLE_LIMITS[unit]);
    throw new InputError(`The file has over ${limit} ${unit}. Split it into smaller ones.`);
  }
}

export function cellText(cell: Cell | undefined): string {
  return typeof cell === "object" ? JSON.stringify(cell) : (cell ?? "");
}

/** A name or a label without what people do not mean by it: case, spacing and Unicode form. */
export function fold(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_]+/g, " ")
    .trim();
}

/** Names the blank ones by position and numbers the repeats: "text", "text (2)", "column 3". */
export function distinctNames(names: readonly string[]): string[] {
  const given = new Set(names.map((name) => name.trim()));
  const used = new Set<string>();
  return names.map((raw, index) => {
    const own = raw.trim();
    const stem = own || `column ${index + 1}`;
    let name = stem;
    for (let copy = 2; used.has(name) || (name !== own && given.has(name)); copy++) {
      name = `${stem} (${copy})`;
    }
    used.add(name);
    return name;
  });
}

import Papa from "papaparse";
import { type Quotes, SEPARATORS, type Separator } from "./table.ts";

export interface TextRecord {
  line: number;
  cells: string[];
  /** An empty row comes just before it. */
  afterGap: boolean;
  /** One of its cells opens a quotation that is not closed where the cell ends. */
  strayQuote: boolean;
}

/** Gives the line number at each of a rising series of offsets. */
function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let position = 0;
  return (offset) => {
    for (; position < offset; position++) if (text[position] === "\n") line++;
    return line;
  };
}

/** A quotation that is closed where a cell ends, with the offsets of its two marks. */
export interface Quotation {
  line: number;
  start: number;
  end: number;
}

/** Whether a quotation is one cell. If not, its marks only happen to pair up. */
export type QuoteRule = (quotation: Quotation) => boolean;

/**
 * Papa Parse misses a quoted cell that follows a space, and lets a stray opening quote swallow the
 * rows after it. So drop such spaces, and make a stray quote part of its cell's text.
 */
function tidyQuotes(
  text: string,
  delimiter: string,
  isCell: QuoteRule,
): { tidy: string; strayLines: Set<number> } {
  const opening = new RegExp(`(?<=^|[${delimiter}\\n]) *"`, "g");
  const closed = new RegExp(`("[^"]*(?:""[^"]*)*") *(?=[${delimiter}\\n]|$)`, "y");
  const loose = new RegExp(`[^${delimiter}\\n]*`, "y");
  const lineAt = lineCounter(text);
  const strayLines = new Set<number>();
  let tidy = "";
  let copied = 0;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const start = opening.lastIndex - 1;
    const line = lineAt(start);
    closed.lastIndex = loose.lastIndex = start;
    const quoted = closed.exec(text)?.[1];
    tidy += text.slice(copied, found.index);
    if (quoted && isCell({ line, start, end: start + quoted.length - 1 })) {
      tidy += quoted;
      copied = closed.lastIndex;
    } else {
      strayLines.add(line);
      tidy += `"${loose.exec(text)?.[0].replaceAll('"', '""')}"`;
      copied = loose.lastIndex;
    }
    opening.lastIndex = copied;
  }
  return { tidy: tidy + text.slice(copied), strayLines };
}

/** The first `limit` rows that are not empty. Lines in `text` end with "\n" alone. */
export function readRecords(
  text: string,
  separator: Separator,
  limit: number,
  quotes: Quotes | QuoteRule = "cells",
): TextRecord[] {
  const delimiter = SEPARATORS[separator];
  const { tidy, strayLines } =
    quotes === "text"
      ? { tidy: text, strayLines: new Set() }
      : tidyQuotes(text, delimiter, quotes === "cells" ? () => true : quotes);
  const lineAt = lineCounter(tidy);
  const records: TextRecord[] = [];
  let line = 1;
  let afterGap = false;
  Papa.parse<string[]>(tidy, {
    delimiter,
    newline: "\n",
    // The fast mode knows no quotes.
    fastMode: quotes === "text",
    step: ({ data: cells, meta }, parser) => {
      const empty = extent(cells) === 0;
      if (!empty) records.push({ line, cells, afterGap, strayQuote: strayLines.has(line) });
      afterGap = empty;
      line = lineAt(meta.cursor);
      if (records.length >= limit) parser.abort();
    },
  });
  return records;
}

/** How many cells there are up to the last one with a value. */
export function extent(cells: readonly string[]): number {
  return cells.findLastIndex((cell) => cell.trim() !== "") + 1;
}

export function median(numbers: readonly number[]): number {
  return numbers.toSorted((a, b) => a - b)[(numbers.length - 1) >> 1] ?? 0;
}

/** The share of the items that pass, and 0 of none. */
export function shareOf<Item>(items: readonly Item[], passes: (item: Item) => boolean): number {
  return items.filter(passes).length / Math.max(1, items.length);
}

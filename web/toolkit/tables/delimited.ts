import { InputError, quote } from "../input-error.ts";
import { plural } from "../words.ts";
import { splitAtHeader } from "./header.ts";
import { type FoundLayout, findLayout, type LayoutOptions } from "./layout.ts";
import { quoteJudge } from "./quotes.ts";
import { extent, type Quotation, readRecords, type TextRecord } from "./records.ts";
import {
  type Quotes,
  type Row,
  SEPARATORS,
  type Separator,
  TABLE_LIMITS,
  type Table,
} from "./table.ts";

/** Excel's way of declaring the separator, on a first line of its own. */
const SEPARATOR_LINE = /^"?sep=(.)"?[,;\t ]*(?=\n)/i;

function declaredSeparator(text: string): Separator | undefined {
  const character = SEPARATOR_LINE.exec(text)?.[1];
  if (character === undefined) return undefined;
  const names = Object.keys(SEPARATORS) as Separator[];
  const separator = names.find((name) => SEPARATORS[name] === character);
  if (separator) return separator;
  throw new InputError(
    `Line 1 declares the separator ${quote(character)}. Save the file with commas, semicolons or tabs.`,
  );
}

function toRow(record: TextRecord, width: number, { separator, headerLine }: FoundLayout): Row {
  const { line, cells, strayQuote } = record;
  const delimiter = SEPARATORS[separator];
  if (strayQuote && cells.length !== width) {
    const problem = `Line ${line} has a quotation mark that is not closed. Inside a quoted cell, write it twice.`;
    return { line, cells: foldExtras(cells, width, delimiter), problem };
  }
  if (extent(cells) <= width) return { line, cells: cells.slice(0, width) };
  const model = headerLine ? "the header" : "a usual row";
  const problem = `Line ${line} has ${extent(cells)} cells, but ${model} has ${width}. Put quotes around any text that holds ${quote(delimiter)}.`;
  return { line, cells: foldExtras(cells, width, delimiter), problem };
}

/** Moves the cells past the last column into it, so that an export still has all of a bad row. */
function foldExtras(cells: string[], width: number, delimiter: string): string[] {
  return [...cells.slice(0, width - 1), cells.slice(width - 1).join(delimiter)];
}

function describeStrayQuotes(body: readonly TextRecord[], width: number): string[] {
  const stray = body.filter(({ strayQuote, cells }) => strayQuote && cells.length === width);
  if (!stray[0]) return [];
  const where = `${plural(stray.length, "row")}, first on line ${stray[0].line}`;
  return [`Read an unmatched quotation mark as part of the text in ${where}.`];
}

export function readDelimited(name: string, file: string, options: LayoutOptions): Table {
  const declared = options.separator ?? declaredSeparator(file);
  const text = file.replace(SEPARATOR_LINE, "");
  const isText = /\.(txt|text|log)$/i.test(name);
  const found = findLayout(text, { ...options, separator: declared }, isText);
  const { separator, headerLine } = found;
  const isList = isText && separator === "none" && headerLine === 0;
  const quotes = options.quotes ?? (isList ? "text" : undefined);

  const judge = quoteJudge(text, found, /\.csv$/i.test(name));
  const firstJudged = new Map<Quotes, number>();
  function isCell(quotation: Quotation): boolean {
    const judged = judge(quotation);
    if (judged && !firstJudged.has(judged)) firstJudged.set(judged, quotation.line);
    return judged !== "text";
  }
  const limit = headerLine + TABLE_LIMITS.rows + 1;
  const records = readRecords(text, separator, limit, quotes ?? isCell);
  const { columns, body, notes } = splitAtHeader(records, headerLine);
  const joined = firstJudged.get("cells");
  if (joined) notes.push(`Read quoted lines as one text, first from line ${joined}.`);
  return {
    columns,
    rows: body.map((record) => toRow(record, columns.length, found)),
    layout: { separator, headerLine, quotes: quotes ?? [...firstJudged.keys()][0] },
    notes: [...found.notes, ...notes, ...describeStrayQuotes(body, columns.length)],
  };
}

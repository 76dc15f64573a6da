// Finds the separator and the header together, since a title row would mislead a guess at either.

import { quote } from "../input-error.ts";
import {
  findHeader,
  fit,
  type Header,
  type HeaderOptions,
  SAMPLE_RECORDS,
  settleHeader,
  usualWidth,
} from "./header.ts";
import { readRecords, shareOf, type TextRecord } from "./records.ts";
import { AmbiguityError, fold, type Layout, SEPARATORS, type Separator } from "./table.ts";

export interface LayoutOptions extends Partial<Layout>, HeaderOptions {}

export interface FoundLayout {
  separator: Separator;
  headerLine: number;
  /** How many cells a whole row has. */
  width: number;
  notes: string[];
}

const SAMPLE_LENGTH = 200_000;

interface Candidate {
  separator: Separator;
  records: TextRecord[];
  header: Header;
  width: number;
  fit: number;
  /** Splitting at the wrong character tends to cut through quoted cells. */
  strayQuotes: number;
}

function hasNames({ holds }: Header): boolean {
  return holds === "names" || holds === "likely names";
}

function tryLayout(sample: string, separator: Separator, options: LayoutOptions): Candidate {
  const records = readRecords(sample, separator, SAMPLE_RECORDS, options.quotes);
  const header = findHeader(records, options);
  const isHeaded = hasNames(header) || Boolean(options.headerLine);
  const width = isHeaded ? (header.record?.cells.length ?? 0) : usualWidth(records);
  return {
    separator,
    records,
    header,
    width,
    fit: fit(records.slice(header.index + Number(isHeaded)), width),
    strayQuotes: records.filter(({ strayQuote }) => strayQuote).length,
  };
}

/** In a sentence a comma or a semicolon has a space after it. Between cells it seldom has. */
function splitsLikeCells({ cells }: TextRecord, separator: Separator): boolean {
  if (separator === "tab" || separator === "pipe") return cells.length > 1;
  return cells.slice(1).some((cell) => /^\S/.test(cell));
}

/** Whether the separator divides columns, and is not just a mark in texts of a line each. */
function divides(
  split: Candidate,
  unsplit: Candidate,
  { vocabulary }: LayoutOptions,
  isText: boolean,
): boolean | "unclear" {
  const { separator, records, header, width } = split;
  if (width < 2 || !header.record || (unsplit.header.named && !header.named)) return false;
  const isSure = header.named || header.signs > 1 || splitsLikeCells(header.record, separator);
  const share = shareOf(records.slice(header.index), (each) => splitsLikeCells(each, separator));
  // A text file's first line may be a short message that only looks like a header.
  if (hasNames(header) && isSure && (!isText || header.holds === "names" || share >= 0.8)) {
    return true;
  }
  if (hasNames(unsplit.header) && records[0]?.cells.length === 1) return false;
  const answers = new Set(vocabulary?.values.map(fold));
  const isLabelled = ({ cells }: TextRecord): boolean =>
    cells.length > 1 && answers.has(fold(cells.at(-1) ?? ""));
  if (shareOf(records, isLabelled) >= 0.9) return true;
  const isEven = split.fit >= 0.9;
  if (share >= 0.8 && (separator === "tab" || !isText)) return true;
  return (isText ? isEven && share >= 0.8 : isEven || share >= 0.5) && "unclear";
}

function bestFirst(a: Candidate, b: Candidate): number {
  return (
    +b.header.named - +a.header.named ||
    b.fit - a.fit ||
    a.strayQuotes - b.strayQuotes ||
    b.width - a.width ||
    a.header.index - b.header.index
  );
}

function chooseSeparator(sample: string, options: LayoutOptions, isText: boolean): Candidate {
  const unsplit = tryLayout(sample, "none", options);
  const splits = (["tab", "semicolon", "comma", "pipe"] as const)
    .map((separator) => tryLayout(sample, separator, options))
    .sort(bestFirst);
  const [sure, doubtful] = [true, "unclear"].map((answer) =>
    splits.find((split) => divides(split, unsplit, options, isText) === answer),
  );
  if (sure || !doubtful) return sure ?? unsplit;
  const { separator, records } = doubtful;
  const example = records.find(({ cells }) => cells.length > 1);
  const line = `line ${example?.line} (${quote(example?.cells.join(SEPARATORS[separator]) ?? "")})`;
  throw new AmbiguityError(`The ${separator}s in ${line} could be text, or divide columns.`, [
    { layout: { separator: "none" }, meaning: "Each line is one text" },
    { layout: { separator }, meaning: "They divide columns" },
  ]);
}

/** `isText` is for a file that is named as plain text, which is taken as lines where in doubt. */
export function findLayout(text: string, options: LayoutOptions, isText: boolean): FoundLayout {
  const sample = text.slice(0, SAMPLE_LENGTH);
  const { separator, header, width } = options.separator
    ? tryLayout(sample, options.separator, options)
    : chooseSeparator(sample, options, isText);
  const isList = isText && separator === "none" && !hasNames(header);
  return {
    separator,
    width,
    ...settleHeader(isList ? { ...header, holds: "values" } : header, options),
  };
}

import { InputError, quote } from "../input-error.ts";
import { readDelimited } from "./delimited.ts";
import { readJsonLines } from "./json-lines.ts";
import type { LayoutOptions } from "./layout.ts";
import { checkFileSize, type Table } from "./table.ts";
import { isWorkbook, readWorkbook } from "./workbook.ts";

export { isWorkbook };

export interface ReadOptions extends LayoutOptions {
  /** Any label that `TextDecoder` knows. UTF-8 by default; it is never guessed. */
  encoding?: string;
}

/** The bytes do not fit the chosen encoding. */
export class EncodingError extends InputError {}

const USUAL_ENCODINGS =
  'Excel saves "CSV" as windows-1252 in western Europe and the Americas, and "Unicode Text" as utf-16le.';

function decode(bytes: Uint8Array, encoding: string): string {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    // Unless it streams, Node 20 reads windows-1252 as Latin-1, and loses "€" and curly quotes.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch (error) {
    const problem =
      error instanceof RangeError
        ? `${quote(encoding)} is not a known encoding.`
        : `The file is not ${encoding} text. Choose the encoding that it was saved in.`;
    throw new EncodingError(`${problem} ${USUAL_ENCODINGS}`);
  }
}

/** Blanks the fence around a table copied from a chat or a README, keeping the line numbers. */
function withoutCodeFence(text: string): string {
  if (!text.startsWith("```")) return text;
  return text
    .trimEnd()
    .replace(/^.*/, "")
    .replace(/\n```$/, "");
}

/** A message may start with an object, but then goes on after it. */
function startsAsJson(text: string): boolean {
  return /^\s*\{\s*"/.test(text) && !/^\s*\{[^}\n]*\} +\p{L}/u.test(text);
}

function withRows(table: Table): Table {
  if (table.columns.length === 0) throw new InputError("The file is empty.");
  if (table.rows.length === 0) throw new InputError("The file has a header but no rows under it.");
  return table;
}

/** Reads CSV, TSV, plain text or JSON Lines. Throws InputError when no row can be trusted. */
export function readTable(name: string, bytes: Uint8Array, options: ReadOptions = {}): Table {
  checkFileSize(bytes.length);
  const decoded = decode(bytes, options.encoding ?? "utf-8");
  const text = withoutCodeFence(decoded.replace(/\r\r?\n|\r/g, "\n"));
  if (text.trimStart().split("\n", 1)[0]?.includes("\0")) {
    throw new EncodingError(
      `The first line holds NUL bytes, so the encoding is wrong. ${USUAL_ENCODINGS}`,
    );
  }
  const isJson = /\.(jsonl?|ndjson)$/i.test(name) || (!options.separator && startsAsJson(text));
  return withRows(isJson ? readJsonLines(text) : readDelimited(name, text, options));
}

/** As `readTable`, and reads workbooks too. */
export async function openTable(
  name: string,
  bytes: Uint8Array,
  options: ReadOptions = {},
): Promise<Table> {
  if (!isWorkbook(name, bytes)) return readTable(name, bytes, options);
  checkFileSize(bytes.length);
  return withRows(await readWorkbook(bytes, options));
}

import type { SheetData } from "read-excel-file/universal";
import { InputError, quote, quoteAll } from "../input-error.ts";
import { formatCount } from "../words.ts";
import { findHeader, SAMPLE_RECORDS, settleHeader, splitAtHeader } from "./header.ts";
import type { LayoutOptions } from "./layout.ts";
import { extent, type TextRecord } from "./records.ts";
import { AmbiguityError, fold, TABLE_LIMITS, type Table } from "./table.ts";

const ZIP = [0x50, 0x4b, 3, 4];
/** The container of old .xls files, and of any workbook with a password. */
const COMPOUND_FILE = [0xd0, 0xcf, 0x11, 0xe0];
const DIRECTORY_ENTRY = 0x504b0102;
const BOOK = "xl/workbook.xml";
/** Of a duration. A later moment is taken for a date. */
const MAX_HOURS = 1000;
const SAVE_AGAIN = 'Save it as .xlsx or "CSV UTF-8", and use that file.';

const ROW_OR_CELL = /<(?:\w+:)?(?:row|c)\s(?:[^<>]*\s)?r=["']([A-Z]*)(\d+)["'][^<>]*>/g;
/** A formula that a program wrote, and no spreadsheet has worked out since. */
const NO_RESULT = /<c(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<>]*<\/f>(?:<v ?\/>|<v><\/v>)?<\/c>/;

interface Sheet {
  sheet: string;
  data: SheetData<string>;
}

function startsWith(bytes: Uint8Array, signature: readonly number[]): boolean {
  return signature.every((byte, index) => bytes[index] === byte);
}

export function isWorkbook(name: string, bytes: Uint8Array): boolean {
  const isNamed = /\.(xls[xmb]?|ods|numbers)$/i.test(name);
  return isNamed || startsWith(bytes, ZIP) || startsWith(bytes, COMPOUND_FILE);
}

/** The CRC-32 of each entry of a zip's directory. Inflating does not check them. */
function checksums(zip: Uint8Array): number[] {
  const view = new DataView(zip.buffer, zip.byteOffset, zip.length);
  const found: number[] = [];
  // From the last byte of an entry's signature.
  for (let at = zip.indexOf(2, 3); at > 0 && at + 17 <= zip.length; at = zip.indexOf(2, at + 1)) {
    if (view.getUint32(at - 3) === DIRECTORY_ENTRY) found.push(view.getUint32(at + 13));
  }
  return found;
}

/** The cells that the library makes of a sheet: it fills in all up to the last row and column. */
function cellsSpanned(xml: string): number {
  let [rows, columns, lastRow] = [0, 0, 0];
  for (const [tag, letters = "", row] of xml.matchAll(ROW_OR_CELL)) {
    lastRow = Math.max(lastRow, Number(row));
    if (!letters || tag.endsWith("/>")) continue;
    const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
    rows = Math.max(rows, Number(row));
    columns = Math.max(columns, column);
  }
  return Math.max(rows * columns, lastRow);
}

/** LibreOffice writes "true", which the library takes for no, and so dates four years early. */
function mendEpoch(book: Uint8Array): Uint8Array | undefined {
  const xml = new TextDecoder().decode(book);
  const mended = xml.replace(/date1904=(["'])true\1/, 'date1904="1"');
  return mended === xml ? undefined : new TextEncoder().encode(mended);
}

/** As a spreadsheet shows it, without the error of its binary fraction. */
function numberText(stored: string): string {
  return /^-?\d+$/.test(stored) ? stored : String(Number(Number(stored).toPrecision(15)));
}

function valueText(value: unknown): string {
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  if (!(value instanceof Date)) return String(value ?? "").replace(/\r\n?/g, "\n");
  // A number too large for its date format, which a spreadsheet shows in the same way.
  if (Number.isNaN(value.getTime())) return "###";
  const rounded = new Date(Math.round(value.getTime() / 1000) * 1000);
  const [date, time] = rounded.toISOString().split(/[T.]/);
  // A time of day or a duration is stored as a moment just after either of Excel's calendars starts.
  for (const start of [Date.UTC(1899, 11, 30), Date.UTC(1904, 0, 1)]) {
    const hours = Math.floor((rounded.getTime() - start) / 3_600_000);
    if (hours >= 0 && hours < MAX_HOURS) return String(hours).padStart(2, "0") + time?.slice(2);
  }
  return time === "00:00:00" ? `${date}` : `${date} ${time}`;
}

async function parse(bytes: Uint8Array): Promise<{ sheets: Sheet[]; notes: string[] }> {
  const { readSheets, unzipSync, zipSync } = await import("./workbook-libraries.ts").catch(() => {
    throw new InputError(
      "The reader of workbooks could not be loaded. Reload when you are online.",
    );
  });
  let inflated = 0;
  function isWanted({ name, originalSize }: { name: string; originalSize: number }): boolean {
    if (!/^xl\/.*\.(xml|rels)$/.test(name) || /^xl\/(pivotCache|calcChain)/.test(name))
      return false;
    // A part is inflated into a buffer of this size, so one that understates it gains nothing.
    inflated += originalSize;
    if (inflated <= TABLE_LIMITS.inflatedBytes) return true;
    throw new InputError(
      `The workbook unpacks to over ${TABLE_LIMITS.inflatedBytes / 1e6} MB. Split it into smaller ones.`,
    );
  }
  try {
    const parts = unzipSync(bytes, { filter: isWanted });
    const book = parts[BOOK];
    if (!book) throw new InputError(`This is not an .xlsx file. ${SAVE_AGAIN}`);
    // The library would inflate with no limit, and in workers that the page's policy forbids.
    let stored = zipSync(parts, { level: 0 });
    const declared = new Set(checksums(bytes));
    if (checksums(stored).some((sum) => !declared.has(sum))) throw new Error("Wrong checksum");
    const texts = Object.values(parts).map((part) => new TextDecoder().decode(part));
    if (texts.reduce((sum, xml) => sum + cellsSpanned(xml), 0) > TABLE_LIMITS.cells) {
      throw new InputError(
        `The workbook spans over ${formatCount(TABLE_LIMITS.cells)} cells. Delete any stray ones far from the table, or split it.`,
      );
    }
    const notes = texts.some((xml) => NO_RESULT.test(xml))
      ? ["Some formulas have no result, and are read as empty. Saving in a spreadsheet adds them."]
      : [];
    const mended = mendEpoch(book);
    if (mended) stored = zipSync({ ...parts, [BOOK]: mended }, { level: 0 });
    return { sheets: await readSheets(stored, { trim: false, parseNumber: numberText }), notes };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`The workbook is damaged or incomplete. ${SAVE_AGAIN}`, { cause: error });
  }
}

/** The rows that are not empty. */
function recordsOf({ data }: Sheet): TextRecord[] {
  const rows = data.map((row) => row.map(valueText));
  const isEmpty = rows.map((cells) => extent(cells) === 0);
  return rows.flatMap((cells, index) => {
    if (isEmpty[index]) return [];
    return { line: index + 1, cells, afterGap: isEmpty[index - 1] === true, strayQuote: false };
  });
}

/** Drops the columns to the left of a table that starts at this line. */
function withoutMargin(records: readonly TextRecord[], firstLine: number): TextRecord[] {
  const table = records.filter(({ line }) => line >= firstLine);
  const left = table[0]?.cells.findIndex((_, at) => table.some(({ cells }) => cells[at]?.trim()));
  return records.map((each) =>
    each.line < firstLine ? each : { ...each, cells: each.cells.slice(left) },
  );
}

function chooseSheet(sheets: readonly Sheet[], wanted: string | undefined): Sheet {
  const names = sheets.map(({ sheet }) => sheet);
  if (!sheets[0]) throw new InputError("The workbook is empty.");
  if (wanted === undefined) {
    if (sheets.length === 1) return sheets[0];
    const readings = names.map((sheet) => ({ layout: { sheet }, meaning: `Read ${sheet}` }));
    throw new AmbiguityError(`The workbook has ${sheets.length} sheets with rows.`, readings);
  }
  const found =
    sheets[names.indexOf(wanted)] ?? sheets.find(({ sheet }) => fold(sheet) === fold(wanted));
  if (found) return found;
  throw new InputError(`No sheet with rows is named ${quote(wanted)}. It has ${quoteAll(names)}.`);
}

/** Reads one sheet of an .xlsx file. A row's line is its number in the sheet. */
export async function readWorkbook(bytes: Uint8Array, options: LayoutOptions): Promise<Table> {
  if (startsWith(bytes, COMPOUND_FILE)) {
    throw new InputError(
      new TextDecoder("utf-16le").decode(bytes).includes("EncryptedPackage")
        ? "The workbook has a password. Save a copy without one, and use that file."
        : `This is an old .xls workbook. ${SAVE_AGAIN}`,
    );
  }
  if (!startsWith(bytes, ZIP)) throw new InputError(`This is not an .xlsx file. ${SAVE_AGAIN}`);
  const workbook = await parse(bytes);
  // A sheet that is only a chart has no data.
  const sheets = workbook.sheets.filter(({ data }) =>
    data?.some((row) => row.some((value) => valueText(value).trim())),
  );
  const chosen = chooseSheet(sheets, options.sheet);
  const records = recordsOf(chosen);
  const header = settleHeader(findHeader(records.slice(0, SAMPLE_RECORDS), options), options);
  const { headerLine } = header;
  const { columns, body, notes } = splitAtHeader(withoutMargin(records, headerLine), headerLine);
  return {
    columns,
    rows: body.map(({ line, cells }) => ({ line, cells: cells.slice(0, columns.length) })),
    layout: { headerLine, sheet: chosen.sheet },
    sheets: sheets.map(({ sheet }) => sheet),
    notes: [...workbook.notes, ...header.notes, ...notes],
  };
}

// A file whose writer never quoted may have a text that starts with a quotation mark, and rows later
// another that ends with one. Read as CSV, all that lies between them would be one cell.

import type { FoundLayout } from "./layout.ts";
import { median, type Quotation, shareOf } from "./records.ts";
import { AmbiguityError, type Quotes, SEPARATORS, TABLE_LIMITS } from "./table.ts";

/** The lines that a quotation touches, whole. */
function linesOf(text: string, { start, end }: Quotation): string[] {
  const lineEnd = text.indexOf("\n", end);
  return text
    .slice(text.lastIndexOf("\n", start) + 1, lineEnd < 0 ? undefined : lineEnd)
    .split("\n");
}

/**
 * Gives what the marks of a quotation are, or undefined for an ordinary quoted cell. Throws
 * AmbiguityError if the file does not show it.
 */
export function quoteJudge(
  text: string,
  { separator, headerLine, width }: FoundLayout,
  isCsv: boolean,
): (quotation: Quotation) => Quotes | undefined {
  const delimiter = SEPARATORS[separator];
  // A program that writes CSV quotes every text that holds a comma or a quotation mark.
  const isWritten =
    separator === "none"
      ? isCsv && !/[,"]/.test(text.replace(/^"[^"]*(?:""[^"]*)*"$/gm, ""))
      : new RegExp(`(^|${delimiter.replace("|", "\\|")})"[^"\\n]+""`, "m").test(text);

  function judge(quotation: Quotation, inner: string): Quotes | "unclear" | undefined {
    if (separator === "none") {
      if (!inner.includes("\n")) return undefined;
      return isWritten || inner.includes('""') ? "cells" : "unclear";
    }
    const cellsIn = (part: string): number => part.split(delimiter, TABLE_LIMITS.columns).length;
    const isTab = separator === "tab";
    // A comma is why a cell is quoted at all, so it takes a row's worth of them.
    const couldHoldRows = isTab
      ? inner.includes(delimiter)
      : !isWritten && inner.includes("\n") && cellsIn(inner) >= width;
    if (!couldHoldRows) return undefined;
    const lines = linesOf(text, quotation).filter((line) => line.trim());
    // Any other mark on these lines shows a writer that knows how to quote.
    if (!isTab && lines.join().split('"', 4).length > 3) return undefined;
    // Where rows are numbered, the lines of one cell show by having no numbers.
    const isNumbered = (line: string): boolean => /^\d+$/.test(line.split(delimiter, 1).join());
    if (lines.length > 1 && lines.findLastIndex(isNumbered) === 0) return undefined;
    // Without a header the width was taken from the rows, which this quotation may have swallowed.
    const usual =
      headerLine || lines.length === 1 ? width : Math.max(width, median(lines.map(cellsIn)));
    const isProse = (line: string): boolean => !isTab && `${line} `.includes(`${delimiter} `);
    const whole = shareOf(lines, (line) => cellsIn(line) === usual && !isProse(line));
    if (!isTab) return whole > 0.5 ? "unclear" : undefined;
    if (whole === 1) return "text";
    // A row may leave out its empty cells at the end.
    const filled = shareOf(lines, (line) => /^[^\t]+\t/.test(line) && cellsIn(line) <= usual);
    return whole >= 0.5 || (lines.length > 1 && filled === 1) ? "unclear" : undefined;
  }

  return (quotation) => {
    const { line, start, end } = quotation;
    const inner = text.slice(start + 1, end);
    const quotes = judge(quotation, inner);
    if (quotes !== "unclear") return quotes;
    const last = line + inner.split("\n").length - 1;
    throw new AmbiguityError(
      `A quotation mark opens on line ${line} and closes on line ${last}. Those lines could be one row, or a row each.`,
      [
        { layout: { quotes: "text" }, meaning: "Each line is a row" },
        { layout: { quotes: "cells" }, meaning: "They are one row" },
      ],
    );
  };
}

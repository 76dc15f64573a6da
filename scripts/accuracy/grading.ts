// Grades `call` and `extract` against rows that list each value's acceptable forms.

import type { CallResponse, ExtractResponse } from "../../web/sdk/types.ts";
import type { Acceptable, CallRow, Folder, RecordRow } from "./sets.ts";

export interface Verdict {
  right: boolean;
  confidence: number;
}

/** Which differences between two values do not count. */
export interface Comparison {
  normalize(text: string): string;
  anyOrder: boolean;
}

/** BFCL's checker ignores case, spaces and these signs. */
export const BFCL: Comparison = {
  normalize: (text) =>
    text
      .replace(/[ ,./\-_*^]/g, "")
      .toLowerCase()
      .replaceAll("'", '"'),
  anyOrder: false,
};

const SMALL_WORDS = new Set(["a", "an", "the", "my", "at", "in", "on", "to", "from"]);
const TIME = /^(\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d)$/;

/** A text of small words alone, such as the state code IN, keeps them. */
function coreWords(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [text];
  const counts = (word: string): boolean => !SMALL_WORDS.has(word);
  if (!words.some(counts)) return words.join("");
  return words.slice(words.findIndex(counts), words.findLastIndex(counts) + 1).join("");
}

function inUtc(time: string): string {
  if (time.includes("T")) return new Date(time).toJSON() ?? time;
  return new Date(`2000-01-01T${time}`).toJSON()?.slice(11) ?? time;
}

/** For spans that people marked, who differ on where one starts and ends. */
export const LENIENT: Comparison = {
  normalize: (text) => (TIME.test(text) ? inUtc(text) : coreWords(text)),
  anyOrder: true,
};

export function comparisonFor(folder: Folder): Comparison {
  return folder === "field" || folder === "dates" ? LENIENT : BFCL;
}

/** Whether each item can be given a partner of its own, with none left over. */
function pairOff<A, B>(items: A[], partners: B[], fits: (item: A, partner: B) => boolean): boolean {
  if (items.length !== partners.length) return false;
  return (
    items.length === 0 ||
    partners.some(
      (partner, index) =>
        fits(items[0] as A, partner) && pairOff(items.slice(1), partners.toSpliced(index, 1), fits),
    )
  );
}

export function valueAt(root: unknown, pointer: string): unknown {
  const steps = pointer.split("/").slice(1);
  return steps.reduce((value, step) => (value as Record<string, unknown>)?.[step], root);
}

export function isSame(given: unknown, wanted: unknown, comparison: Comparison): boolean {
  if (typeof given === "string" && typeof wanted === "string") {
    return comparison.normalize(given) === comparison.normalize(wanted);
  }
  if (!given || !wanted || typeof given !== "object" || typeof wanted !== "object") {
    return given === wanted;
  }
  const same = (a: unknown, b: unknown): boolean => isSame(a, b, comparison);
  if (comparison.anyOrder && Array.isArray(given) && Array.isArray(wanted)) {
    return pairOff(given, wanted, same);
  }
  const members = Object.entries(given);
  return (
    Array.isArray(given) === Array.isArray(wanted) &&
    members.length === Object.keys(wanted).length &&
    members.every(([key, member]) => same(member, (wanted as Record<string, unknown>)[key]))
  );
}

function isAcceptable(given: object, wanted: Acceptable, key: string, how: Comparison): boolean {
  const value = (given as Record<string, unknown>)[key] ?? "";
  return (wanted[key] ?? [""]).some((form) => isSame(value, form, how));
}

/** Right is the same calls in any order. A call that is incomplete is not made. */
export function gradeCalls(response: CallResponse | null, row: CallRow, how = BFCL): Verdict {
  if (!response) return { right: false, confidence: 0 };
  const right = pairOff(
    response.calls,
    row.answers,
    (call, answer) =>
      call.name === answer.name &&
      Object.keys({ ...call.arguments, ...answer.arguments }).every((key) =>
        isAcceptable(call.arguments, answer.arguments, key, how),
      ),
  );
  return { right, confidence: response.confidence };
}

/** Whether each field is right, by its name. One that the text does not give must be left out. */
export function gradeFields(
  response: ExtractResponse | null,
  { answer }: RecordRow,
  how = BFCL,
): Map<string, boolean> {
  return new Map(
    Object.keys(answer).map((key) => [
      key,
      !!response && isAcceptable(response.value as object, answer, key, how),
    ]),
  );
}

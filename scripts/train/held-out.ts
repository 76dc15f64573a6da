// Grades the rows that scripts/train/pointing/held_out.py writes.

import type { CallResponse, ExtractResponse } from "../../web/sdk/types.ts";
import { gradeCalls, type Verdict, valueAt } from "../accuracy/grading.ts";
import type { CallRow } from "../accuracy/sets.ts";

/** `incomplete` is for a request with a value that does not fit its field. */
export type HeldOutCall = CallRow & { incomplete?: boolean };

type Span = [number, number];
type Filled = { value: unknown; fields: ExtractResponse["fields"] };

/** A row gives a date or a number by its `span`, so this judges the pointer and not the readers. */
export function withSpansRead<Wanted>(wanted: Wanted, filled: Filled[]): Wanted {
  const read = filled.flatMap(({ value, fields }) =>
    Object.entries(fields).flatMap(([pointer, { span }]) =>
      span ? [{ span, value: valueAt(value, pointer) }] : [],
    ),
  );
  return JSON.parse(JSON.stringify(wanted), (_, part) => {
    const span: Span | undefined = part?.span;
    if (span?.length !== 2 || typeof span[0] !== "number") return part;
    return read.find((each) => each.span[0] < span[1] && span[0] < each.span[1])?.value ?? null;
  });
}

export function gradeHeldOutCall(response: CallResponse | null, row: HeldOutCall): Verdict {
  // Some rows leave out a required value on purpose. A refusal must make no call either way.
  const asked = row.answers.length > 0 ? (response?.incomplete ?? []) : [];
  const calls = [...(response?.calls ?? []), ...asked];
  const filled = calls.map(({ arguments: value, fields }) => ({ value, fields }));
  const answers = withSpansRead(row.answers, filled);
  const { right, confidence } = gradeCalls(response && { ...response, calls }, { ...row, answers });
  return { right: right && !(row.incomplete && asked.length === 0), confidence };
}

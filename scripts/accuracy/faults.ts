// Awkward requests on which `standard-1` makes wrong calls. They are model-labelled.

import { join } from "node:path";
import type { CallRequest, CallResponse, Offhand } from "../../web/sdk/types.ts";
import { root } from "../setup/paths.ts";
import { LOCALE } from "./answers.ts";
import { isSame, LENIENT, valueAt } from "./grading.ts";
import { type CallScores, scoreVerdicts } from "./metrics.ts";
import { readRows } from "./sets.ts";

export interface Fault {
  kind: string;
  request: CallRequest;
  /** Values by JSON pointer into the response. Null is for one that must be absent. */
  expect: Record<string, unknown>;
}

export const callFaults = (): Fault[] => readRows(join(root, "tests/fixtures/call-faults.jsonl"));

export function isMended({ expect }: Fault, response: CallResponse): boolean {
  return Object.entries(expect).every(([pointer, wanted]) =>
    isSame(valueAt(response, pointer) ?? null, wanted, LENIENT),
  );
}

export async function faultScores(offhand: Offhand, limit?: number): Promise<CallScores> {
  const verdicts = [];
  for (const fault of callFaults().slice(0, limit)) {
    const response = await offhand.call({ locale: LOCALE, ...fault.request });
    const { confidence, calls } = response;
    verdicts.push({ right: isMended(fault, response), confidence, calls: calls.length });
  }
  return scoreVerdicts(verdicts);
}

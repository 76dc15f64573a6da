// Awkward requests and documents that `standard-1` gets wrong. They are model-labelled.

import { join } from "node:path";
import type { CallRequest, ExtractRequest, Offhand } from "../../web/sdk/types.ts";
import { root } from "../setup/paths.ts";
import { LOCALE } from "./answers.ts";
import { isSame, LENIENT, type Verdict, valueAt } from "./grading.ts";
import { type CallScores, scoreVerdicts } from "./metrics.ts";
import { readRows } from "./sets.ts";

export type Fault = {
  kind: string;
  /** Values by JSON pointer into the response. Null is for one that must be absent. */
  expect: Record<string, unknown>;
} & ({ task: "call"; request: CallRequest } | { task: "extract"; request: ExtractRequest });

/** By their names in `--sets`. */
const FAULT_FILES = { faults: "call-faults", documents: "document-faults" };
export type FaultSet = keyof typeof FAULT_FILES;

export const readFaults = (set: FaultSet): Fault[] =>
  readRows(join(root, `tests/fixtures/${FAULT_FILES[set]}.jsonl`));

export async function tryFault(
  offhand: Offhand,
  fault: Fault,
): Promise<Verdict & { calls: number; response: object }> {
  const response = await (fault.task === "call"
    ? offhand.call({ locale: LOCALE, ...fault.request })
    : offhand.extract({ locale: LOCALE, ...fault.request }));
  const right = Object.entries(fault.expect).every(([pointer, wanted]) =>
    isSame(valueAt(response, pointer) ?? null, wanted, LENIENT),
  );
  const calls = "calls" in response ? response.calls.length : 1;
  return { right, confidence: response.confidence, calls, response };
}

export async function faultScores(
  offhand: Offhand,
  set: FaultSet,
  limit?: number,
): Promise<CallScores> {
  const verdicts = [];
  for (const fault of readFaults(set).slice(0, limit))
    verdicts.push(await tryFault(offhand, fault));
  return scoreVerdicts(verdicts);
}

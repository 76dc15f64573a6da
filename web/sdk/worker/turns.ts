import type { Slices } from "../engine/slices.ts";
import { OffhandError } from "../errors.ts";
import type { Runtime } from "./runtime.ts";

/**
 * Turns come first in, first out, so jobs that run together share the engine evenly. The work is
 * cancelled before its next slice once `whyStop` gives a sentence.
 */
export async function inTurns<Result>(
  { nextTurn }: Runtime,
  slices: Slices<Result>,
  whyStop: () => string | undefined,
): Promise<Result> {
  for (;;) {
    const why = whyStop();
    const { done, value } = why
      ? slices.throw(new OffhandError("backend_failed", why, { reason: "cancelled" }))
      : slices.next();
    if (done) return value;
    await (value ?? nextTurn());
  }
}

import { interval, type Ratio, ratio } from "./ratio.ts";

export interface Suggestion {
  /** Accept an answer whose confidence is at least this. */
  threshold: number;
  /** Right answers among the accepted ones. */
  precision: Ratio;
  /** Accepted answers among all labelled rows, refused ones included. */
  handled: Ratio;
  /** The lower end of the precision's 95% interval. */
  at_least: number;
}

/** Fewer accepted rows than this say nothing about precision. */
export const LEAST_ACCEPTED = 5;
/** A threshold has three decimals, so the number that is shown gives the counts that are shown. */
const STEPS = 1000;

function stepOf(confidence: number): number {
  const step = Math.round(confidence * STEPS);
  return step / STEPS > confidence ? step - 1 : step;
}

/** Rounded down, so that it still accepts the answer that set it. */
export function shownThreshold(exact: number): number {
  return stepOf(exact) / STEPS;
}

/** The threshold that handles the most rows at this precision, or null if none reaches it. */
export function suggestThreshold(
  answers: readonly { confidence: number; right: boolean }[],
  labelledRows: number,
  target: number,
): Suggestion | null {
  const ranked = answers
    .map(({ confidence, right }) => ({ step: stepOf(confidence), right }))
    .sort((a, b) => b.step - a.step);
  let best: { step: number; precision: Ratio } | undefined;
  let correct = 0;
  for (const [index, { step, right }] of ranked.entries()) {
    const accepted = index + 1;
    if (right) correct++;
    // No threshold separates equal confidences.
    if (ranked[accepted]?.step === step || accepted < LEAST_ACCEPTED) continue;
    if (correct / accepted >= target) best = { step, precision: ratio(correct, accepted) };
  }
  if (!best) return null;
  const { step, precision } = best;
  const handled = ratio(precision.of, labelledRows);
  return { threshold: step / STEPS, precision, handled, at_least: interval(precision)[0] };
}

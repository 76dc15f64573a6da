// What a question is taught from: a table's rows, and all that it was taught before.

import type { Example, Head } from "../../sdk/index.ts";
import { MAX_EXAMPLES } from "../templates/example-store.ts";
import type { TemplateQuestion } from "../templates/template.ts";
import { plural } from "../words.ts";
import { type LabelledRow, sample, stateKey } from "./examples.ts";

export interface LessonOptions {
  spellingOnly?: boolean;
  /** Leaves out what a question was taught before: its head and its examples. */
  fromScratch?: boolean;
  mostExamples?: number;
}

/** A head that learnt from spelling alone needs no model, and so fits every one. */
export function isSpellingOnly(head: Head): boolean {
  return head.model === null;
}

/** What one call of `teach` learns from. */
export interface Lesson {
  rows: readonly LabelledRow[];
  /** The question's own examples. In the request they follow the rows. */
  stored: readonly Example[];
  /** The head to extend. */
  head: Head | undefined;
}

interface Plan extends Lesson {
  /** How many of the question's examples found no room. */
  leftOut: number;
}

/** A row replaces an example with its text. Where room is short, the latest examples get half. */
export function planLesson(
  { head, examples = [] }: TemplateQuestion,
  labelled: readonly LabelledRow[],
  { fromScratch, spellingOnly, mostExamples = MAX_EXAMPLES }: LessonOptions,
): Plan {
  const texts = new Set(labelled.map(({ state }) => stateKey(state)));
  const others = fromScratch ? [] : examples.filter(({ state }) => !texts.has(stateKey(state)));
  const room = Math.max(Math.floor(mostExamples / 2), mostExamples - labelled.length);
  const leftOut = Math.max(0, others.length - room);
  const stored = others.slice(leftOut);
  // A head that needs its model would go on needing it.
  const extend = head && !fromScratch && (!spellingOnly || isSpellingOnly(head));
  const rows = sample(labelled, mostExamples - stored.length);
  return { rows, stored, head: extend ? head : undefined, leftOut };
}

/** What became of all that the question had been taught. */
export function describeEarlier(
  question: TemplateQuestion,
  planned: Plan,
  { head, stored }: Lesson,
): string[] {
  const notes: string[] = [];
  if (head) {
    notes.push(
      "The new head extends the one that the question had. If these rows taught that one too, the figures are too good.",
    );
  } else if (question.head) {
    const cause = planned.head
      ? "was taught on another model or another wording"
      : "learnt from more than spelling";
    notes.push(`The question's head ${cause}, so the new head knows nothing of it.`);
  }
  if (stored.length > 0) {
    notes.push(`It also learnt from ${plural(stored.length, "example")} that the question had.`);
  }
  const unused = planned.leftOut + planned.stored.length - stored.length;
  if (unused > 0) {
    notes.push(
      `Left out ${plural(unused, "example")} of the question's, for lack of room or because the model refused the text. They stay stored.`,
    );
  }
  return notes;
}

// Removes questions, options and levels so that each can be put back where it was, in any order.

import type {
  Template,
  TemplateChoice,
  TemplateQuestion,
  TemplateScore,
  TemplateTags,
} from "../../toolkit/templates/index.ts";
import type { Undoable } from "../ui/undo.tsx";
import { questionEditor } from "./draft.ts";

/** The places in one list from which items were removed, in the list's order. */
class Gaps {
  readonly #gaps: { index: number }[] = [];

  /** Notes a removal, and returns what puts the item back. */
  open<Item>(index: number, item: Item): (list: readonly Item[]) => Item[] {
    const gap = { index };
    const later = this.#gaps.filter((other) => other.index > index);
    for (const other of later) other.index--;
    this.#gaps.splice(this.#gaps.length - later.length, 0, gap);
    return (list) => {
      const place = this.#gaps.indexOf(gap);
      this.#gaps.splice(place, 1);
      for (const other of this.#gaps.slice(place)) other.index++;
      return list.toSpliced(gap.index, 0, item);
    };
  }
}

/** Edits copy a symbol's value along and JSON leaves it out, so it marks a question through both. */
const REMOVED = Symbol("removed");

interface Removed {
  options: Gaps;
  levels: Gaps;
  /** The removal of the question itself. */
  question?: Undoable;
}

type MarkedQuestion = TemplateQuestion & { [REMOVED]?: Removed };
type MarkedTemplate = Template & { [REMOVED]?: Gaps };

export function removeQuestion(question: MarkedQuestion): void {
  const draft = questionEditor.bind();
  const {
    questions,
    name,
    [REMOVED]: gaps = new Gaps(),
  }: MarkedTemplate = questionEditor.template.value;
  const index = questions.indexOf(question);
  const putBack = gaps.open(index, question);
  draft.edit(() => ({ questions: questions.toSpliced(index, 1), [REMOVED]: gaps }));
  const message = `Removed the question “${question.id}” from “${name}”.`;
  const removal = draft.offerUndo(message, (now) => ({ questions: putBack(now.questions) }));
  if (question[REMOVED]) question[REMOVED].question = removal;
}

function removeItem<List extends "options" | "levels", Item>(
  question: MarkedQuestion & Record<List, Item[]>,
  list: List,
  index: number,
  what: string,
): void {
  const draft = questionEditor.bind();
  const removed = question[REMOVED] ?? { options: new Gaps(), levels: new Gaps() };
  const items: Item[] = question[list];
  const putBack = removed[list].open(index, items[index] as Item);
  const shorter = { ...question, [list]: items.toSpliced(index, 1), [REMOVED]: removed };
  draft.edit(({ questions }) => ({
    questions: questions.with(questions.indexOf(question), shorter),
  }));
  const restore = (each: MarkedQuestion): TemplateQuestion =>
    each[REMOVED] === removed
      ? { ...each, [list]: putBack((each as typeof question)[list]) }
      : each;
  draft.offerUndo(`Removed ${what} from “${question.id}”.`, () => {
    // It has nowhere to go without its question.
    removed.question?.undo();
    return { questions: questionEditor.template.value.questions.map(restore) };
  });
}

export function removeOption(question: TemplateChoice | TemplateTags, index: number): void {
  const label = question.options[index]?.label;
  removeItem(question, "options", index, label ? `the option “${label}”` : "an option");
}

export function removeLevel(question: TemplateScore, index: number): void {
  const level = question.levels[index];
  removeItem(question, "levels", index, level ? `the level “${level}”` : "a level");
}

// Joins the example store to the page.

import { computed, signal } from "@preact/signals";
import {
  EXAMPLES_KEY_PREFIX,
  type ExampleSet,
  ExampleStore,
  type LabelledText,
  setsFor,
  type Template,
  type TemplateQuestion,
  taughtAs,
  toExamples,
  toLabelledRows,
} from "../../toolkit/templates/index.ts";
import { askToKeepStorage } from "../offline/register.ts";
import { saveFile } from "../ui/save-file.ts";

const store = new ExampleStore(() => localStorage);
export const exampleSets = signal(store.list());
export const unreadableSets = signal(store.unreadable());
/** The sets that storage refused. They last only as long as this tab. */
export const unstoredSets = computed(() => exampleSets.value.filter(({ unsaved }) => unsaved));

function refresh(): void {
  exampleSets.value = store.list();
  unreadableSets.value = store.unreadable();
}

/** Every change to the store goes through here, so that the lists follow it. */
export function withExamples(change: (store: ExampleStore) => void): void {
  change(store);
  refresh();
}

addEventListener("storage", ({ key }) => {
  if (key === null || key.startsWith(EXAMPLES_KEY_PREFIX)) refresh();
});

addEventListener("beforeunload", (event) => {
  if (unstoredSets.value.length > 0) event.preventDefault();
});

export function examplesOf(question: TemplateQuestion): readonly LabelledText[] {
  return setsFor(exampleSets.value, question).flatMap(({ examples }) => examples);
}

export function attachExamples(template: Template): Template {
  const questions = template.questions.map((question) => {
    const examples = toExamples(question, examplesOf(question));
    return examples.length > 0 ? { ...question, examples } : question;
  });
  return { ...template, questions };
}

/** Throws an InputError, and adds nothing, if they would pass the limit. */
export function addExamples(question: TemplateQuestion, examples: readonly LabelledText[]): void {
  withExamples((store) => store.add(taughtAs(question), examples));
  askToKeepStorage();
}

export function exportExamples({
  question,
  examples,
}: Pick<ExampleSet, "question" | "examples">): void {
  const rows = toLabelledRows(question.id, examples);
  saveFile(`${question.id} examples.jsonl`, rows, "application/jsonl");
}

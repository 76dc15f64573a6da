// What this tab is editing.

import { computed } from "@preact/signals";
import type { Head } from "../../sdk/index.ts";
import { STARTERS, type Template, type TemplateQuestion } from "../../toolkit/templates/index.ts";
import { attachExamples } from "../examples/examples.ts";
import { Editor } from "../templates/editor.ts";
import { type JsonReading, readJson } from "../ui/json.ts";
import { tabSignal } from "../ui/tab-signal.ts";

export interface StateInput {
  format: "text" | "json";
  text: string;
}

export const questionEditor = new Editor<Template>("draft", {
  view: "ask",
  title: "Questions",
  these: "these questions",
  starters: STARTERS,
  blank: {
    kind: "evaluate",
    name: "Untitled",
    description: "",
    questions: [blankQuestion("choice", "question_1")],
  },
  text: () => stateInput.value.text,
  setText: (text) => {
    stateInput.value = { format: "text", text };
  },
});
export const { template } = questionEditor;
/** What Ask and Batch ask: the template with this browser's examples. */
export const taughtTemplate = computed(() => attachExamples(template.value));
export const stateInput = tabSignal<StateInput>("state", {
  format: "text",
  text: STARTERS[0].sample,
});

export const state = computed((): JsonReading => {
  const { format, text } = stateInput.value;
  return format === "json" ? readJson(text) : { value: text };
});

export function editTemplate(change: Partial<Template>): void {
  questionEditor.edit(change);
}

/** By name, since the list may have changed while a head was made or an undo was on offer. */
export function withHead(id: string, head: Head | undefined): (now: Template) => Partial<Template> {
  return ({ questions }) => ({
    questions: questions.map((each) => (each.id === id ? { ...each, head } : each)),
  });
}

export function blankQuestion(type: TemplateQuestion["type"], id: string): TemplateQuestion {
  const option = { label: "", description: "", enabled: true };
  switch (type) {
    case "choice":
    case "tags":
      return { type, id, instructions: "", options: [option, option] };
    case "score":
      return { type, id, instructions: "", levels: ["", ""] };
    case "noul":
      return { type, id, instructions: "", criteria: { true: "", false: "" } };
  }
}

/** The old type's fields stay on the object, so switching back restores them. Saving drops them. */
export function withType(
  question: TemplateQuestion,
  type: TemplateQuestion["type"],
): TemplateQuestion {
  return { ...blankQuestion(type, question.id), ...question, type } as TemplateQuestion;
}

export function addQuestion(type: TemplateQuestion["type"]): void {
  const { questions } = template.value;
  const taken = new Set(questions.map(({ id }) => id));
  let number = questions.length + 1;
  while (taken.has(`question_${number}`)) number++;
  editTemplate({ questions: [...questions, blankQuestion(type, `question_${number}`)] });
}

// Teaches a head again from its question's examples, when it was made for other weights.

import { type Head, OffhandError } from "../../sdk/index.ts";
import { type Template, type TemplateQuestion, toQuestion } from "../../toolkit/templates/index.ts";
import { client } from "../engine/session.ts";
import { plural } from "../ui/format.ts";
import { toast } from "../ui/toasts.tsx";
import { template as edited, questionEditor, withHead } from "./draft.ts";

export interface Renewal {
  /** With its examples, and the head that it had. */
  question: TemplateQuestion;
  head: Head;
  backend: string;
}

/** The heads, as JSON, that the user has put back by undoing their renewal. */
const restored = new Set<string>();

/** A stray correction is no match for a head that was made of other examples, such as a file's. */
function coversHead({ head, examples = [] }: TemplateQuestion): boolean {
  const learnt = Array.isArray(head?.has_examples) ? head.has_examples.filter(Boolean).length : 0;
  return examples.length > 0 && new Set(examples.flatMap(({ answer }) => answer)).size >= learnt;
}

async function fitsNone(question: TemplateQuestion, names: readonly string[]): Promise<boolean> {
  const questions = { [question.id]: toQuestion(question) };
  const { backends } = await client.preflight({ state: "A short text.", questions });
  return names.every((name) =>
    backends.some(({ backend, reason }) => backend === name && reason === "head_mismatch"),
  );
}

async function renew(
  question: TemplateQuestion,
  names: readonly string[],
  signal: AbortSignal,
): Promise<Renewal | undefined> {
  if (!question.head || restored.has(JSON.stringify(question.head))) return undefined;
  if (names.length === 0 || !coversHead(question) || !(await fitsNone(question, names))) {
    return undefined;
  }
  const request = toQuestion({ ...question, head: undefined });
  for (const backend of names) {
    try {
      const routing = { primary: backend, fallback: false };
      const { head } = await client.teach({ ...request, routing }, { signal });
      return { question, head, backend };
    } catch (error) {
      // If none can learn from these examples, the old head stays, and its refusal explains.
      if (!(error instanceof OffhandError && error.code === "ineligible")) throw error;
    }
  }
  return undefined;
}

/** `taught` has its examples attached, and `names` are the loaded local backends that may answer. */
export async function renewHeads(
  taught: Template,
  names: readonly string[],
  signal: AbortSignal,
): Promise<{ template: Template; heads: Renewal[] }> {
  const heads: Renewal[] = [];
  const questions: TemplateQuestion[] = [];
  for (const question of taught.questions) {
    const renewal = await renew(question, names, signal);
    if (renewal) heads.push(renewal);
    questions.push(renewal ? { ...question, head: renewal.head } : question);
  }
  return { template: { ...taught, questions }, heads };
}

/** Tells the user, and puts each new head in the editor if the old one is there. It saves nothing. */
export function adopt(renewals: readonly Renewal[]): void {
  for (const { question, head, backend } of renewals) {
    const { id, examples = [] } = question;
    const old = JSON.stringify(question.head);
    const isOpen = edited.value.questions.some(
      (each) => each.id === id && JSON.stringify(each.head) === old,
    );
    const message = `The head of “${id}” was for another model, so it was made again for ${backend} from your ${plural(examples.length, "example")}.`;
    if (!isOpen) {
      toast({ message });
      continue;
    }
    const draft = questionEditor.bind();
    draft.edit(withHead(id, head));
    draft.offerUndo(message, (now) => {
      restored.add(old);
      return withHead(id, question.head)(now);
    });
  }
}

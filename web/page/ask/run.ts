import { computed, signal } from "@preact/signals";
import type { Content, EvaluateRequest, EvaluateResponse } from "../../sdk/index.ts";
import { pointerSteps } from "../../sdk/wording/outline.ts";
import { type Template, toRequest } from "../../toolkit/templates/index.ts";
import { MARKED_IN_RED } from "../engine/outcome.tsx";
import { Runner } from "../engine/runner.ts";
import { client } from "../engine/session.ts";
import { questionEditor, taughtTemplate, template } from "./draft.ts";
import { judge } from "./preflight.ts";
import { placeRefusal } from "./problems.ts";
import { adopt, type Renewal, renewHeads } from "./renewal.ts";
import { obstacles, request, requestText } from "./request.ts";
import { route } from "./routing.ts";

export interface Answered {
  template: Template;
  /** The questions that were put to the model, with the heads and examples that it used. */
  sent: Template;
  state: Content;
  requestText: string;
  response: EvaluateResponse;
}

const WOULD_GUESS = ["needs_examples", "needs_criteria"];

export const answered = signal<Answered | undefined>(undefined);
export const outOfDate = computed(
  () => answered.value !== undefined && answered.value.requestText !== requestText.value,
);
export const runner = new Runner(() => requestText.value);

/** What in the editor made the last request fail. */
export const refusal = computed(() => {
  const failed = runner.failure.value;
  return failed ? [...obstacles.value, ...placeRefusal(failed.error, template.value)] : [];
});

questionEditor.onOpen(() => {
  runner.stop();
  answered.value = undefined;
});

export function withQuestions(given: EvaluateRequest, questions: Template): EvaluateRequest {
  return { ...given, ...toRequest(questions, given.state) };
}

/**
 * The questions were written for the first model. Where the second has to read the text, those
 * that it could only guess at are left out, and their answers say so. It goes by a question's
 * examples in place of a head that is the first's.
 */
async function withoutGuesses(given: EvaluateRequest, all: Template): Promise<Template> {
  const second = route.second.value;
  if (!second || route.fallsBack.value) return all;
  const { backend, reason = "", fields = [] } = (await judge(withQuestions(given, all))) ?? {};
  if (backend !== second.name) return all;
  const blamed = fields.map(({ pointer }) => pointerSteps(pointer)[1]);
  const isMismatch = reason === "head_mismatch";
  if (!isMismatch && !WOULD_GUESS.includes(reason)) return all;
  if (!all.questions.some(({ id }) => blamed.includes(id))) return all;
  const questions = all.questions.flatMap((question) => {
    if (!blamed.includes(question.id)) return question;
    return isMismatch && question.examples ? { ...question, head: undefined } : [];
  });
  return questions.length > 0 ? withoutGuesses(given, { ...all, questions }) : all;
}

/** Loads the route's models, downloading what is missing, and fits the questions to them. */
export async function fitToModels(
  given: EvaluateRequest,
  taught: Template,
  signal: AbortSignal,
): Promise<{ renewed: Template; heads: Renewal[]; sent: Template }> {
  // A relay is never sent a head, so no model is put to work for its sake.
  const readers = route.chosen.value?.remote ? [] : route.backends.value;
  await route.prepare(signal);
  const local = readers.filter(({ remote }) => !remote).map(({ name }) => name);
  const { template: renewed, heads } = await renewHeads(taught, local, signal);
  return { renewed, heads, sent: await withoutGuesses(given, renewed) };
}

/** Asks the editor's request. */
export function ask(): Promise<void> {
  const [asked, taught, given] = [template.value, taughtTemplate.value, request.value];
  return runner.run(async (signal) => {
    if (!given) throw new Error(MARKED_IN_RED);
    // A request that is wrong is refused before any download.
    await client.preflight(given, { signal });
    const { renewed, heads, sent } = await fitToModels(given, taught, signal);
    const response = await client.evaluate(withQuestions(given, sent), { signal });
    adopt(heads);
    const requestText = JSON.stringify(withQuestions(given, renewed));
    answered.value = { template: asked, sent, state: given.state, requestText, response };
  });
}

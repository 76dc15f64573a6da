import type { Head } from "../../sdk/index.ts";
import { type TemplateQuestion, toExamples, toQuestion } from "../../toolkit/templates/index.ts";
import type { BackendChoice } from "../engine/backends.ts";
import { client } from "../engine/session.ts";
import { examplesOf } from "../examples/examples.ts";
import { route } from "./routing.ts";

/** The model that heads are made for. Teaching never involves a relay. */
export function teachingBackend(): BackendChoice | undefined {
  return [...route.backends.value, ...route.choices.value].find(({ remote }) => !remote);
}

/** Fits a head on the question's examples, and downloads the model if it has to. */
export async function makeHead(question: TemplateQuestion, signal: AbortSignal): Promise<Head> {
  const examples = toExamples(question, examplesOf(question));
  const taught = toQuestion({ ...question, head: undefined, examples });
  const routing = { primary: teachingBackend()?.name, fallback: route.second.value !== undefined };
  return (await client.teach({ ...taught, routing }, { signal })).head;
}

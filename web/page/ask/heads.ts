import type { Content, Head } from "../../sdk/index.ts";
import { type TemplateQuestion, toExamples, toQuestion } from "../../toolkit/templates/index.ts";
import type { BackendChoice } from "../engine/backends.ts";
import { client, prepare } from "../engine/session.ts";
import { examplesOf } from "../examples/examples.ts";
import { route } from "./routing.ts";

/** The model that heads are made for. Teaching never involves a relay. */
export function teachingBackend(): BackendChoice | undefined {
  return [...route.backends.value, ...route.choices.value].find(({ remote }) => !remote);
}

export interface MadeHead {
  head: Head;
  /** The texts of the examples that the model could not read. */
  unread: Content[];
}

/** Fits a head on the question's examples, and downloads the model if it has to. */
export async function makeHead(question: TemplateQuestion, signal: AbortSignal): Promise<MadeHead> {
  const examples = toExamples(question, examplesOf(question));
  const taught = toQuestion({ ...question, head: undefined, examples });
  const routing = { primary: teachingBackend()?.name, fallback: route.second.value !== undefined };
  if (routing.primary) await prepare("evaluate", [routing.primary], signal);
  const { head, unread_examples = [] } = await client.teach({ ...taught, routing }, { signal });
  const unread = examples.filter((_, index) => unread_examples.includes(index));
  return { head, unread: unread.map(({ state }) => state) };
}

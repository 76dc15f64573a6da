import { type Content, type Head, OffhandError } from "../../sdk/index.ts";
import { type TemplateQuestion, toExamples, toQuestion } from "../../toolkit/templates/index.ts";
import type { BackendChoice } from "../engine/backends.ts";
import { client, isLoaded } from "../engine/session.ts";
import { examplesOf } from "../examples/examples.ts";
import { plural } from "../ui/format.ts";
import { route } from "./routing.ts";

/** The model that heads are made for. Teaching never involves a relay. */
export function teachingBackend(): BackendChoice | undefined {
  return [...route.backends.value, ...route.choices.value].find(({ remote }) => !remote);
}

export interface MadeHead {
  head: Head;
  /** The texts of the examples that the model could not read. */
  unread: Content[];
  /** False if the question had a head for another wording or model, which it could not extend. */
  isWhole: boolean;
}

export function describeUnread(examples: number): string {
  return `The model could not read ${plural(examples, "example")}, and learnt only the spelling`;
}

/** One head that answers as the question's head and examples do together. */
export async function makeHead(
  question: TemplateQuestion,
  signal: AbortSignal,
  backend = teachingBackend()?.name,
): Promise<MadeHead> {
  const examples = toExamples(question, examplesOf(question));
  const taught = toQuestion({ ...question, examples });
  const second = route.second.value?.name;
  const routing = {
    primary: backend,
    fallback: second && isLoaded(second, "evaluate") ? [second] : false,
  };
  try {
    const { head, unread_examples = [] } = await client.teach({ ...taught, routing }, { signal });
    const unread = examples.filter((_, index) => unread_examples.includes(index));
    return { head, unread: unread.map(({ state }) => state), isWhole: true };
  } catch (error) {
    if (!(error instanceof OffhandError && error.details.reason === "head_mismatch")) throw error;
    return {
      ...(await makeHead({ ...question, head: undefined }, signal, backend)),
      isWhole: false,
    };
  }
}

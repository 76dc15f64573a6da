// The requests that are timed both on a CPU and on a GPU.
import type { Question } from "../../web/sdk/types.ts";
import { type Series, series, timesAt } from "./bench.ts";
import { dot, type Sample } from "./page/sample.ts";
import type { Tab } from "./tabs.ts";
import { freshText } from "./texts.ts";

/** Each question, and the statement that an entailment pipeline takes for it. */
const ASKED = {
  "Is this message urgent?": "This message is urgent.",
  "Does the customer ask for a refund?": "The customer asks for a refund.",
  "Is the writer angry?": "The writer is angry.",
  "Does the message mention a competitor?": "The message mentions a competitor.",
  "Should a manager see this?": "A manager should see this.",
};
export const NOULS: Question[] = Object.keys(ASKED).map((instructions) => ({
  type: "noul",
  instructions,
}));
export const STATEMENTS: string[] = Object.values(ASKED);

export const LABELS: string[] = ["billing", "shipping", "technical support", "sales"];
export function choiceOf(criteria: string[]): Question {
  return { type: "choice", instructions: "What is this about?", criteria };
}

/** [CLS] and [SEP]. */
export const ADDED_TOKENS = 2;
const LEAST_COSINE = 0.95;

export const CONTEXT_LENGTH = 512;
export const PROMPT_TOKENS = 128;
export const DECODED_TOKENS = 32;

export function ask(tab: Tab<"offhand">, state: string, questions: Question[]): Promise<Sample[]> {
  const byId = Object.fromEntries(questions.map((question, index) => [`q${index}`, question]));
  return tab.timeEvaluations([{ state, questions: byId }]);
}

export async function checkChoice(
  runtime: string,
  tab: Tab<"offhand"> | Tab<"transformers">,
  labels = LABELS,
): Promise<void> {
  const label = await tab.choose("My parcel has not been delivered.", labels);
  if (label !== "shipping") throw new Error(`${runtime} took a lost parcel for ${label}.`);
}

type Embedder = Pick<Tab<"offhand">, "embedding">;

export async function checkEmbedding(tab: Embedder, reference: Embedder): Promise<void> {
  const text = freshText(30);
  const cosine = dot(await reference.embedding(text), await tab.embedding(text));
  if (!(cosine > LEAST_COSINE)) throw new Error(`The embeddings differ: cosine ${cosine}.`);
}

export type Generator = Tab<"offhand"> | Tab<"wllama">;

export function prefillRate(tab: Generator, tokens = PROMPT_TOKENS): Series {
  return series(async () => {
    const samples = await tab.timeCompletions([` ${freshText(tokens)}`], 1);
    const [ms = NaN] = timesAt(tokens, samples);
    return (1000 * tokens) / ms;
  });
}

/** The difference between a long completion and one of a single token leaves the prompt out. */
export function decodeRate(tab: Generator, tokens = DECODED_TOKENS): Series {
  const time = async (maxTokens: number): Promise<number> => {
    // Asked to count, the model does not stop early.
    const [sample] = await tab.timeCompletions([` ${freshText(2)} 1, 2, 3,`], maxTokens);
    if (sample?.outputTokens === maxTokens) return sample.ms;
    throw new Error(`The model wrote ${sample?.outputTokens} tokens, not ${maxTokens}.`);
  };
  return series(async () => {
    const promptMs = await time(1);
    return (1000 * tokens) / ((await time(1 + tokens)) - promptMs);
  });
}

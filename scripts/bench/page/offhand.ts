import { load } from "../../../web/sdk/index.ts";
import type {
  BackendCapabilities,
  BaseResponse,
  CallRequest,
  EvaluateRequest,
  ExtractRequest,
  LoadOptions,
  Offhand,
} from "../../../web/sdk/types.ts";
import { expectThreads, type Sample, timeEach } from "./sample.ts";

type Options = LoadOptions & { threads: number };

let offhand: Offhand;

function counts({ usage }: BaseResponse): Omit<Sample, "ms"> {
  return { inputTokens: usage.input_tokens ?? 0, outputTokens: usage.output_tokens ?? 0 };
}

export async function describe(): Promise<Required<BackendCapabilities>> {
  return (await offhand.capabilities()).backends[0] as Required<BackendCapabilities>;
}

export async function open(options: Options): Promise<void> {
  offhand = await load(options);
  expectThreads("Offhand", (await describe()).threads, options.threads);
}

export async function embedding(text: string): Promise<number[]> {
  return (await offhand.embed({ texts: [text] })).embeddings.flat();
}

export function timeEmbeddings(texts: string[]): Promise<Sample[]> {
  return timeEach(texts, async (text) => counts(await offhand.embed({ texts: [text] })));
}

export function timeEvaluations(requests: EvaluateRequest[]): Promise<Sample[]> {
  return timeEach(requests, async (request) => counts(await offhand.evaluate(request)));
}

/** So that every machine reads the same values. */
const LOCALE = "en-US";

export function timeCalls(requests: CallRequest[]): Promise<Sample[]> {
  return timeEach(requests, async (request) =>
    counts(await offhand.call({ locale: LOCALE, ...request })),
  );
}

export function timeExtractions(requests: ExtractRequest[]): Promise<Sample[]> {
  return timeEach(requests, async (request) =>
    counts(await offhand.extract({ locale: LOCALE, ...request })),
  );
}

export function timeCompletions(prompts: string[], maxTokens: number): Promise<Sample[]> {
  return timeEach(prompts, async (prompt) =>
    counts(await offhand.generate({ prompt, max_tokens: maxTokens, temperature: 0 })),
  );
}

/** By the engine's own clock, which for T5 covers the encoder and nothing of the decoder. */
export async function prefillRate(prompt: string): Promise<{ tokens: number; perSecond: number }> {
  const response = await offhand.generate({ prompt, max_tokens: 1, temperature: 0 });
  return {
    tokens: counts(response).inputTokens,
    perSecond: response.stats?.prefill_tokens_per_second ?? 0,
  };
}

export async function countTokens(request: EvaluateRequest): Promise<number> {
  return (await offhand.preflight(request)).backends[0]?.tokens ?? 0;
}

export async function firstChoice(
  options: Options,
  state: string,
  labels: string[],
): Promise<string> {
  offhand = await load(options);
  const { answers } = await offhand.evaluate({
    state,
    questions: { choice: { type: "choice", criteria: labels } },
  });
  return answers.choice.choice;
}

import { cache, load } from "../../../web/sdk/index.ts";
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
let wantsGpu: boolean;

/** Left to itself, Offhand would take a GPU where there is one. */
async function start(options: Options): Promise<void> {
  wantsGpu = options.kernel === "webgpu";
  offhand = await load({ kernel: "cpu", ...options });
}

/** A GPU that is lost leaves its requests to the CPU, whose times must not pass for its own. */
function counts({ usage, provenance }: BaseResponse): Omit<Sample, "ms"> {
  if (wantsGpu && provenance.kernel !== "webgpu") {
    throw new Error(`A request ran on ${provenance.kernel}, not on the GPU.`);
  }
  return { inputTokens: usage.input_tokens ?? 0, outputTokens: usage.output_tokens ?? 0 };
}

export async function describe(): Promise<Required<BackendCapabilities>> {
  return (await offhand.capabilities()).backends[0] as Required<BackendCapabilities>;
}

export async function open(options: Options): Promise<void> {
  await start(options);
  const { threads, kernel, kernel_reason } = await describe();
  expectThreads("Offhand", threads, options.threads);
  if (wantsGpu && kernel !== "webgpu") throw new Error(`The GPU is not in use. ${kernel_reason}`);
}

export async function clearCache(): Promise<void> {
  await cache.delete();
}

export async function embedding(text: string): Promise<number[]> {
  return (await offhand.embed({ texts: [text] })).embeddings.flat();
}

export function timeEmbeddings(texts: string[]): Promise<Sample[]> {
  return timeEach(texts, async (text) => counts(await offhand.embed({ texts: [text] })));
}

export function timeBatches(batches: string[][]): Promise<Sample[]> {
  return timeEach(batches, async (texts) => counts(await offhand.embed({ texts })));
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

export async function completion(prompt: string, maxTokens: number): Promise<string> {
  return (await offhand.generate({ prompt, max_tokens: maxTokens, temperature: 0 })).text;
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

export async function choose(state: string, labels: string[]): Promise<string> {
  const { answers } = await offhand.evaluate({
    state,
    questions: { choice: { type: "choice", criteria: labels } },
  });
  return answers.choice.choice;
}

export async function firstChoice(
  options: Options,
  state: string,
  labels: string[],
): Promise<string> {
  await start(options);
  return choose(state, labels);
}

import { Wllama } from "@wllama/wllama";
import { expectThreads, type Sample, timeEach } from "./sample.ts";

export interface WllamaOptions {
  model: string;
  threads: number;
  contextLength: number;
  onGpu?: boolean;
}

let wllama: Wllama;

/** Without a word, it runs on the CPU what it cannot put on the GPU. Only its log tells. */
function expectOffloaded(log: string): void {
  const [, done, all] = /offloaded (\d+)\/(\d+) layers to GPU/.exec(log) ?? [];
  if (done && done === all && /WebGPU\S* model buffer size/.test(log)) return;
  throw new Error("It did not put the model on the GPU.");
}

export async function open(options: WllamaOptions): Promise<void> {
  const { model, threads, contextLength, onGpu } = options;
  let log = "";
  const keep = (...words: unknown[]): void => {
    log += `${words.join(" ")}\n`;
  };
  const logger = { debug: keep, log: keep, warn: keep, error: keep };
  const wasm = new URL("wasm/wllama.wasm", import.meta.resolve("@wllama/wllama")).href;
  wllama = new Wllama({ default: wasm }, onGpu ? { logger } : { suppressNativeLog: true });
  // Otherwise an older browser would fetch a slower, unpinned build from a CDN.
  wllama.setCompat(null);
  await wllama.loadModel([await (await fetch(model)).blob()], {
    n_threads: threads,
    n_ctx: contextLength,
    n_gpu_layers: onGpu ? undefined : 0,
    n_parallel: 1,
  });
  expectThreads("wllama", wllama.getNumThreads(), threads);
  if (onGpu) expectOffloaded(log);
}

function complete(prompt: string, maxTokens: number): ReturnType<Wllama["createCompletion"]> {
  return wllama.createCompletion({ prompt, max_tokens: maxTokens, temperature: 0 });
}

export async function completion(prompt: string, maxTokens: number): Promise<string> {
  return (await complete(prompt, maxTokens)).choices[0]?.text ?? "";
}

export function timeCompletions(prompts: string[], maxTokens: number): Promise<Sample[]> {
  return timeEach(prompts, async (prompt) => {
    const { usage } = await complete(prompt, maxTokens);
    return { inputTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens };
  });
}

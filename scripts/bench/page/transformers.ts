// Transformers.js as a page gets it, but with its model and its runtime on this site.
import { env, type Pipelines, pipeline } from "@huggingface/transformers";
import { expectThreads, type Sample, timeEach } from "./sample.ts";

/** The build that it would fetch from a CDN. */
const RUNTIME =
  "/peers/@huggingface/transformers/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify";

export type DataType = "q8" | "fp16" | "fp32";

export interface TransformersOptions {
  task: keyof Pipelines;
  folder: string;
  device: "wasm" | "webgpu";
  dtype: DataType;
  threads: number;
}

const opened = {} as Pipelines;
/** Of work to the GPU. Nothing else shows that a request reached it. */
let submissions: number | undefined;

function countSubmissions(): void {
  const { submit } = GPUQueue.prototype;
  submissions = 0;
  GPUQueue.prototype.submit = function (commands): undefined {
    submissions = (submissions ?? 0) + 1;
    submit.call(this, commands);
  };
}

export async function open(options: TransformersOptions): Promise<void> {
  const { task, folder, device, dtype, threads } = options;
  env.allowRemoteModels = false;
  env.allowLocalModels = true;
  // It would leave a gigabyte in the browser of whoever runs the GPU's page.
  env.useBrowserCache = false;
  env.useWasmCache = false;
  const { wasm } = env.backends.onnx;
  wasm.wasmPaths = { mjs: `${RUNTIME}.mjs`, wasm: `${RUNTIME}.wasm` };
  wasm.numThreads = threads;
  if (device === "webgpu") countSubmissions();
  const path = new URL(folder).pathname.slice(0, -1);
  Object.assign(opened, { [task]: await pipeline(task, path, { device, dtype }) });
  expectThreads("Transformers.js", wasm.numThreads, threads);
}

function time<Input>(
  inputs: Input[],
  request: (input: Input) => Promise<unknown>,
): Promise<Sample[]> {
  return timeEach(inputs, async (input) => {
    const before = submissions;
    await request(input);
    if (before !== undefined && submissions === before) {
      throw new Error("Transformers.js gave the GPU no work.");
    }
    return { inputTokens: 0, outputTokens: 0 };
  });
}

export async function choose(text: string, labels: string[]): Promise<string | undefined> {
  return (await opened["zero-shot-classification"](text, labels)).labels[0];
}

export function timeChoices(texts: string[], labels: string[]): Promise<Sample[]> {
  return time(texts, (text) => choose(text, labels));
}

/** Each statement is judged alone, as a noul is. */
export function timeStatements(texts: string[], statements: string[]): Promise<Sample[]> {
  const options = { hypothesis_template: "{}", multi_label: true };
  return time(texts, (text) => opened["zero-shot-classification"](text, statements, options));
}

async function embed(texts: string[]): Promise<Float32Array> {
  return (await opened["feature-extraction"](texts, { pooling: "mean", normalize: true })).data;
}

export async function embedding(text: string): Promise<number[]> {
  return [...(await embed([text]))];
}

export function timeBatches(batches: string[][]): Promise<Sample[]> {
  return time(batches, embed);
}

// The parts of the peers' APIs that the benchmark calls. They are declared here so that the project
// type-checks without those large packages.

declare module "onnxruntime-web/wasm" {
  export const env: { wasm: { numThreads?: number } };
  export class Tensor {
    constructor(type: "int64", data: BigInt64Array, shape: number[]);
    readonly data: unknown;
  }
  export class InferenceSession {
    static create(model: ArrayBuffer, options: object): Promise<InferenceSession>;
    readonly inputNames: string[];
    run(feeds: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  }
}

declare module "@huggingface/tokenizers" {
  export class Tokenizer {
    constructor(tokenizer: object, config: object);
    encode(text: string, options?: { text_pair: string }): { ids: number[] };
  }
}

declare module "@huggingface/transformers" {
  export const env: {
    allowRemoteModels: boolean;
    allowLocalModels: boolean;
    useBrowserCache: boolean;
    useWasmCache: boolean;
    backends: { onnx: { wasm: { numThreads?: number; wasmPaths?: object } } };
  };
  export interface Pipelines {
    "zero-shot-classification": (
      text: string,
      labels: string[],
      options?: object,
    ) => Promise<{ labels: string[] }>;
    "feature-extraction": (texts: string[], options: object) => Promise<{ data: Float32Array }>;
  }
  export function pipeline(task: keyof Pipelines, model: string, options: object): Promise<unknown>;
}

declare module "@wllama/wllama" {
  export class Wllama {
    constructor(paths: { default: string }, config: object);
    setCompat(compat: null): void;
    loadModel(files: Blob[], parameters: object): Promise<void>;
    getNumThreads(): number;
    createCompletion(request: object): Promise<{
      choices: { text: string }[];
      usage: { prompt_tokens: number; completion_tokens: number };
    }>;
  }
}

declare module "needle-rs" {
  export default function start(): Promise<unknown>;
  export class NeedleV2Wasm {
    static load(cact: Uint8Array): NeedleV2Wasm | undefined;
    run_stream(query: string, tools: string, onToken: () => void): string;
  }
}

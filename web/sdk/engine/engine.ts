import { type ErrorData, OffhandError } from "../errors.ts";
import { GPU_IMPORTS, type Gpu, type GpuImports } from "./gpu.ts";

/** Must equal `kAbi` in src/wasm/exports.cpp. */
const ABI = 1;
const PAGE_BYTES = 65536;
/** The least memory that the binaries are linked for. */
const INITIAL_PAGES = 64;
const MAX_PAGES = 65536;

interface Exports {
  _initialize(): void;
  _emscripten_stack_restore(top: number): void;
  offhand_abi(): number;
  offhand_inbox(bytes: number): number;
  offhand_run(headBytes: number, payloadBytes: number): number;
  offhand_serve(): void;
}

/** Shared memory reserves its maximum at once, and iOS refuses a large one: size it to the model. */
export function createMemory(shared: boolean, maximumBytes = Infinity): WebAssembly.Memory {
  const maximum = Math.min(MAX_PAGES, Math.ceil(maximumBytes / PAGE_BYTES) + INITIAL_PAGES);
  return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
}

async function instantiate(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  gpu?: () => Gpu | undefined,
): Promise<Exports> {
  const forward = (name: keyof GpuImports): [string, GpuImports["write"]] => [
    name,
    (a, b, c, d) => gpu?.()?.[name](a, b, c, d),
  ];
  const instance = await WebAssembly.instantiate(module, {
    gpu: Object.fromEntries(GPU_IMPORTS.map(forward)),
    env: { memory, now_ms: () => performance.now(), emscripten_notify_memory_growth: () => {} },
  });
  const exports = instance.exports as unknown as Exports;
  if (exports.offhand_abi?.() !== ABI) {
    const message =
      "The engine's wasm file is from another version of Offhand. Deploy both together.";
    throw new OffhandError("backend_failed", message, { reason: "stale_wasm" });
  }
  return exports;
}

/**
 * Turns the calling worker into a thread of the engine's pool. `stack` comes from the `add_thread`
 * operation. After `onStart` the worker never runs JavaScript again: terminate it to end it.
 */
export async function servePool(
  module: WebAssembly.Module,
  memory: WebAssembly.Memory,
  stack: number,
  onStart: () => void,
): Promise<void> {
  const exports = await instantiate(module, memory);
  exports._emscripten_stack_restore(stack);
  onStart();
  exports.offhand_serve();
}

/** One instance of the wasm. An expected failure is an `OffhandError`; anything else is a crash. */
export class Engine {
  /** What the engine's imports reach. It uses them only if an operation tells it to. */
  gpu?: Gpu;

  private constructor(
    private readonly exports: Exports,
    readonly memory: WebAssembly.Memory,
  ) {}

  static async start(module: WebAssembly.Module, memory: WebAssembly.Memory): Promise<Engine> {
    const engine: Engine = new Engine(await instantiate(module, memory, () => engine.gpu), memory);
    engine.exports._initialize();
    return engine;
  }

  run<Result>(name: string, args: object = {}, payload: Uint8Array | string = ""): Result {
    return this.exchange<Result>(name, args, payload).result;
  }

  /** Like `run`, for operations that also answer with bytes. */
  exchange<Result>(
    name: string,
    args: object,
    payload: Uint8Array | string,
  ): { result: Result; bytes: Uint8Array<ArrayBuffer> } {
    const encoder = new TextEncoder();
    const head = encoder.encode(JSON.stringify({ name, args }));
    const body = typeof payload === "string" ? encoder.encode(payload) : payload;
    const inbox = this.exports.offhand_inbox(head.length + body.length) >>> 0;
    if (inbox === 0) {
      const message = "The engine has no memory left for this input.";
      throw new OffhandError("model_unavailable", message, { reason: "out_of_memory" });
    }
    const heap = new Uint8Array(this.memory.buffer);
    heap.set(head, inbox);
    heap.set(body, inbox + head.length);

    const outbox = this.exports.offhand_run(head.length, body.length) >>> 0;
    const reply: { result: Result } | { error: ErrorData } = JSON.parse(
      new TextDecoder().decode(this.copySpan(outbox)),
    );
    if ("error" in reply) throw OffhandError.from(reply.error);
    return { result: reply.result, bytes: this.copySpan(outbox + 8) };
  }

  /** Copies out the bytes that a pointer and a length at `address` describe. */
  private copySpan(address: number): Uint8Array<ArrayBuffer> {
    const [start, length] = new Uint32Array(this.memory.buffer, address, 2);
    return new Uint8Array(this.memory.buffer, start, length).slice();
  }
}

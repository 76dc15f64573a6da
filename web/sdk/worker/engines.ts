// Compiles the wasm and gives it memory.

import { createMemory, Engine } from "../engine/engine.ts";
import { OffhandError } from "../errors.ts";
import { BUILD_SECTION, buildId, staleFile } from "../local/build-id.ts";
import type { Binaries, PoolSeat } from "../local/protocol.ts";
import { unavailable } from "../store/manifest.ts";
import type { Runtime } from "./runtime.ts";

const MIB = 1 << 20;
/** Enough to read a manifest. */
const PLANNING_BYTES = 64 * MIB;
/** Beyond the estimate: the threads' stacks, large batches, grammars and jobs that take turns. */
const HEADROOM_BYTES = 256 * MIB;

const EMPTY_MODULE = new Uint8Array([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);

async function compileChecked(
  runtime: Runtime,
  url: string,
  cache: RequestCache,
): Promise<WebAssembly.Module> {
  const module = await runtime.compile(url, cache).catch(async (error: Error) => {
    // Only a policy would refuse even the empty module.
    const advice = await WebAssembly.compile(EMPTY_MODULE).then(
      () => "Check that it is served and may be fetched from here, or set wasmUrl.",
      () => "Add 'wasm-unsafe-eval' to the Content-Security-Policy's script-src.",
    );
    const message = `The engine ${url} could not be loaded (${error.message}). ${advice}`;
    throw new OffhandError("backend_failed", message, { reason: "wasm_unavailable" });
  });
  const [stamp] = WebAssembly.Module.customSections(module, BUILD_SECTION);
  if (new TextDecoder().decode(stamp) !== buildId()) throw staleFile("stale_wasm", url);
  return module;
}

/** The HTTP cache may hold an old or a bad copy of a file that the host has since replaced. */
function compile(runtime: Runtime, url: string): Promise<WebAssembly.Module> {
  return compileChecked(runtime, url, "default").catch(() =>
    compileChecked(runtime, url, "reload"),
  );
}

function tryMemory(shared: boolean, maximumBytes?: number): WebAssembly.Memory | undefined {
  try {
    return createMemory(shared, maximumBytes);
  } catch {
    return undefined;
  }
}

/** An engine with one thread and memory of its own. */
export async function startAlone(runtime: Runtime, url: string): Promise<Engine> {
  const module = await compile(runtime, url);
  const memory = tryMemory(false);
  if (!memory) throw unavailable("out_of_memory", "The browser has no memory left for the engine.");
  return Engine.start(module, memory);
}

export interface SizedEngine {
  engine: Engine;
  /** Call it once the model is loaded. */
  addThreads(): PoolSeat[];
  threads_reason?: string;
}

export interface Planner {
  /** Fit only for `plan`. */
  engine: Engine;
  /** The engine for a model with this estimate. */
  sizedFor(bytes: number): Promise<SizedEngine>;
}

/** Shared memory needs its maximum from the start, so a small engine makes the estimate first. */
async function createPlanner(
  runtime: Runtime,
  binaries: Binaries,
  threads: number,
): Promise<Planner> {
  const alone = (engine: Engine): SizedEngine => ({
    engine,
    addThreads: () => [],
    ...(threads > 1 && { threads_reason: "The browser refused shared memory for this model." }),
  });
  const scratch = threads > 1 ? tryMemory(true, PLANNING_BYTES) : undefined;
  if (!scratch) {
    const engine = await startAlone(runtime, binaries.single);
    return { engine, sizedFor: async () => alone(engine) };
  }
  const module = await compile(runtime, binaries.threads);
  const sizedFor = async (bytes: number): Promise<SizedEngine> => {
    const memory = tryMemory(true, bytes + HEADROOM_BYTES);
    if (!memory) return alone(await startAlone(runtime, binaries.single));
    const engine = await Engine.start(module, memory);
    const seat = (): PoolSeat => ({
      module,
      memory,
      ...engine.run<{ stack: number }>("add_thread"),
    });
    return { engine, addThreads: () => Array.from({ length: threads - 1 }, seat) };
  };
  return { engine: await Engine.start(module, scratch), sizedFor };
}

/** The engine compiles while the manifest is read, so its failure waits until it is awaited. */
export function startPlanner(runtime: Runtime, binaries: Binaries, threads = 1): Promise<Planner> {
  const starting = createPlanner(runtime, binaries, threads);
  starting.catch(() => {});
  return starting;
}

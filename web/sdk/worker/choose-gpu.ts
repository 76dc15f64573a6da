// Whether a model goes to the GPU. It is settled before any weights are read, by rehearsals in the
// engine: see src/model/rehearsal.h.

import type { Engine } from "../engine/engine.ts";
import type { DotProduct, Gpu } from "../engine/gpu.ts";
import { engineJob } from "../engine/slices.ts";

import type * as GpuModule from "../gpu/device.ts";
import { buildId } from "../local/build-id.ts";
import type { Methods } from "../local/protocol.ts";
import { hashOf } from "../store/system.ts";
import { describeGpu, recall, remember, type Verdict } from "./gpu-verdicts.ts";
import type { Plan } from "./plan.ts";
import type { Runtime } from "./runtime.ts";
import { inTurns } from "./turns.ts";

/** Rounding to 8 bits makes right answers differ by up to 2% of a row's length. */
const MOST_ERROR = 0.04;
/** A narrower win is within the noise of so short a race, and not worth the GPU's memory. */
const LEAST_LEAD = 1.25;
/** Unasked, a driver that hangs or compiles slowly may hold up a load this long. */
const ADAPTER_PATIENCE_MS = 3000;
const TRIAL_PATIENCE_MS = 20_000;
/** No pass takes hardware this long. */
const HUNG_MS = 60_000;
const VERDICT_DAYS = 30;
/** A failure or a timeout may be that of a busy machine. */
const FAULT_DAYS = 1;
const WRONG = "The GPU's answers to a known problem were wrong.";
export const SOFTWARE = /swiftshader|llvmpipe|lavapipe|softpipe|basic render|warp/i;

type Request = Pick<Methods["load"]["args"], "gpu" | "binaries" | "threads">;

interface Found {
  adapter: GPUAdapter;
  dots: [DotProduct, ...DotProduct[]];
  isSoftware: boolean;
}

/** Thrown with the sentence that `capabilities` will give. */
class Refusal extends Error {}

async function inTime<Result>(work: Promise<Result>, ms: number | false): Promise<Result> {
  if (!ms) return work;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, ms, new Refusal(`The GPU was not ready within ${ms / 1000} s.`));
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

async function findAdapter(runtime: Runtime, isAsked: boolean): Promise<Found> {
  const webgpu = await runtime.webgpu(isAsked);
  if (typeof webgpu === "string") throw new Refusal(webgpu);
  const adapter = await webgpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Refusal("WebGPU offers no adapter on this device.");
  const hasPacked = webgpu.wgslLanguageFeatures?.has("packed_4x8_integer_dot_product");
  return {
    adapter,
    dots: hasPacked ? ["packed", "plain"] : ["plain"],
    isSoftware: adapter.info?.isFallbackAdapter || SOFTWARE.test(describeGpu(adapter)),
  };
}

async function importDriver(url: string): Promise<typeof GpuModule> {
  const module: typeof GpuModule = await import(url).catch(({ message }: Error) => {
    throw new Refusal(`${url} could not be loaded (${message}). Serve it beside the wasm files.`);
  });
  if (module.buildId?.() !== buildId()) throw new Refusal(`${url} is from another build.`);
  return module;
}

class Trial {
  constructor(
    private readonly runtime: Runtime,
    private readonly engine: Engine,
    private readonly gpu: Gpu,
    private readonly args: object,
  ) {}

  /** Where the packed instruction is only imitated, floats are faster. So each has a turn. */
  async race(dots: DotProduct[], threads: number): Promise<Verdict> {
    let best = { dot: this.gpu.dot, gpu: Infinity };
    let cpu = Infinity;
    for (const dot of dots) {
      this.gpu.dot = dot;
      const { cpu_ms, gpu_ms } = await this.run<{ cpu_ms: number; gpu_ms: number }>("race_gpu");
      cpu = Math.min(cpu, cpu_ms / threads);
      if (gpu_ms < best.gpu) best = { dot, gpu: gpu_ms };
    }
    if (best.gpu * LEAST_LEAD <= cpu) return { dot: best.dot };
    const times = `${Math.round(best.gpu)} ms against ${Math.round(cpu)} ms`;
    return { dot: best.dot, refusal: `The GPU did not clearly beat the CPU in a race: ${times}.` };
  }

  async isRight(): Promise<boolean> {
    const { error } = await this.run<{ error: number | null }>("check_gpu");
    return error !== null && error <= MOST_ERROR;
  }

  private run<Result>(name: string): Promise<Result> {
    const job = engineJob<Result>(this.engine, name, this.args, "");
    return inTurns(this.runtime, job, () => this.gpu.fault);
  }
}

/** What became of a GPU: why the engine does not get it, or else what to call if it fails later. */
export interface GpuChoice {
  refusal?: string;
  onFault?(fault: string): Promise<void>;
}

function reasonFor(error: unknown, gpu?: Gpu): string {
  if (error instanceof WebAssembly.RuntimeError) throw error;
  const { message } = error as Error;
  if (error instanceof Refusal) return message;
  return gpu?.fault ?? `The GPU could not be tried: ${message}`;
}

async function tryGpu(
  runtime: Runtime,
  engine: Engine,
  plan: Plan,
  { gpu: wish, binaries, threads }: Request,
): Promise<GpuChoice> {
  const isAsked = wish === "asked";
  if (plan.gpu_problem) return { refusal: plan.gpu_problem };
  const finding = inTime(findAdapter(runtime, isAsked), !isAsked && ADAPTER_PATIENCE_MS);
  const { adapter, dots, isSoftware } = await finding;
  if (isSoftware && !isAsked) {
    return { refusal: "WebGPU's adapter is software, which is slower than the CPU's own kernels." };
  }
  const models = plan.readers.map(({ component }) => component.model);
  const key = await hashOf(runtime, [describeGpu(adapter), models, threads]);
  const known = await recall(runtime.storage, key);
  if (known?.refusal && !isAsked) return { refusal: known.refusal };
  const keep = async (verdict: Verdict, days: number): Promise<void> => {
    if (!isSoftware) await remember(runtime.storage, key, verdict, days);
  };
  const driver = await inTime(importDriver(binaries.webgpu), !isAsked && TRIAL_PATIENCE_MS);

  const opening = driver.openGpu(adapter, engine.memory, dots[0], !isSoftware && HUNG_MS);
  let isOver = false;
  const judge = async (): Promise<string | undefined> => {
    const gpu = await opening;
    if (isOver) return undefined;
    engine.gpu = gpu;
    const trial = new Trial(runtime, engine, gpu, plan.args);
    let verdict = known ?? {};
    if (!verdict.dot && !isSoftware) {
      verdict = await trial.race(dots, threads);
      await keep(verdict, VERDICT_DAYS);
    }
    if (verdict.refusal && !isAsked) return verdict.refusal;
    gpu.dot = dots.find((dot) => dot === verdict.dot) ?? dots[0];
    // At every load, since a driver can change while its adapter looks the same.
    if (await trial.isRight()) return undefined;
    await keep({ refusal: WRONG }, VERDICT_DAYS);
    return WRONG;
  };
  const judging = judge();
  const refusal = await inTime(judging, !isAsked && TRIAL_PATIENCE_MS).catch(async (error) => {
    const refusal = reasonFor(error, engine.gpu);
    await keep({ refusal }, FAULT_DAYS);
    return refusal;
  });
  isOver = true;
  if (refusal) {
    void opening.then((gpu) => gpu.close(refusal)).catch(() => {});
    // Its job must be out of the engine before the engine loses its GPU.
    if (engine.gpu) await judging.catch(() => {});
    engine.gpu = undefined;
    return { refusal };
  }
  // Devices are also lost to sleep and to updates, which says nothing against them.
  return {
    onFault: async (fault) => {
      if (!fault.startsWith(driver.LOST)) await keep({ refusal: fault }, FAULT_DAYS);
    },
  };
}

/** Gives the engine a GPU if one passes. */
export function chooseGpu(...args: Parameters<typeof tryGpu>): Promise<GpuChoice> {
  return tryGpu(...args).catch((error) => ({ refusal: reasonFor(error) }));
}

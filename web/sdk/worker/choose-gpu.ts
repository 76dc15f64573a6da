// Whether a model goes to the GPU. It is settled before any weights are read, by rehearsals in the
// engine: see src/model/rehearsal.h.

import type { Engine } from "../engine/engine.ts";
import type { DotProduct, Gpu } from "../engine/gpu.ts";
import { engineJob } from "../engine/slices.ts";

import type * as GpuModule from "../gpu/device.ts";
import { buildId } from "../local/build-id.ts";
import type { Methods } from "../local/protocol.ts";
import { describeGpu, isSoftware, recall, remember, type Verdict } from "./gpu-verdicts.ts";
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
    isSoftware: isSoftware(adapter),
  };
}

async function open(url: string, { adapter, dots }: Found, engine: Engine): Promise<Gpu> {
  const module: typeof GpuModule = await import(url).catch(({ message }: Error) => {
    throw new Refusal(`${url} could not be loaded (${message}). Serve it beside the wasm files.`);
  });
  if (module.buildId?.() !== buildId()) throw new Refusal(`${url} is from another build.`);
  return module.openGpu(adapter, engine.memory, dots[0]);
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

async function admit(
  runtime: Runtime,
  engine: Engine,
  plan: Plan,
  { gpu: wish, binaries, threads }: Request,
): Promise<void> {
  const isAsked = wish === "asked";
  if (plan.gpu_problem) throw new Refusal(plan.gpu_problem);
  const found = await inTime(findAdapter(runtime, isAsked), !isAsked && ADAPTER_PATIENCE_MS);
  if (found.isSoftware && !isAsked) {
    throw new Refusal("WebGPU's adapter is software, which is slower than the CPU's own kernels.");
  }
  const key = JSON.stringify([describeGpu(found.adapter), plan.model.name, plan.tasks, threads]);
  const known = await recall(runtime.storage, key);
  if (known?.refusal && !isAsked) throw new Refusal(known.refusal);

  const gpu = await inTime(open(binaries.webgpu, found, engine), !isAsked && TRIAL_PATIENCE_MS);
  engine.gpu = gpu;
  const slow = `The GPU's trial took over ${TRIAL_PATIENCE_MS / 1000} s.`;
  const timer = isAsked ? undefined : setTimeout(() => gpu.close(slow), TRIAL_PATIENCE_MS);
  const trial = new Trial(runtime, engine, gpu, plan.args);
  let verdict = known ?? { dot: gpu.dot };
  const refuse = (refusal: string): never => {
    verdict = { ...verdict, refusal };
    throw new Refusal(refusal);
  };
  try {
    if (!known && !found.isSoftware) verdict = await trial.race(found.dots, threads);
    if (verdict.refusal && !isAsked) refuse(verdict.refusal);
    gpu.dot = found.dots.includes(verdict.dot) ? verdict.dot : found.dots[0];
    // At every load, since a driver can change while its adapter looks the same.
    if (!(await trial.isRight())) refuse("The GPU's answers to a known problem were wrong.");
  } catch (error) {
    if (gpu.fault === slow) refuse(slow);
    throw error;
  } finally {
    clearTimeout(timer);
    const isNews = verdict !== known && (verdict.refusal || !gpu.fault);
    if (isNews && !found.isSoftware) await remember(runtime.storage, key, verdict);
  }
}

/** Gives the engine a GPU that has passed, or resolves to why it gets none. */
export async function chooseGpu(
  runtime: Runtime,
  engine: Engine,
  plan: Plan,
  request: Request,
): Promise<string | undefined> {
  try {
    await admit(runtime, engine, plan, request);
    return undefined;
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) throw error;
    const { message } = error as Error;
    const own = error instanceof Refusal ? message : `The GPU could not be tried: ${message}`;
    const reason = engine.gpu?.fault ?? own;
    engine.gpu?.close(reason);
    engine.gpu = undefined;
    return reason;
  }
}

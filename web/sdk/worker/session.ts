import type { Engine } from "../engine/engine.ts";
import type { Slices } from "../engine/slices.ts";
import { OffhandError } from "../errors.ts";
import type { KernelStatus } from "../local/protocol.ts";
import type { KernelTier } from "../types.ts";
import type { ChatTemplate } from "./chat.ts";
import type { GpuChoice } from "./choose-gpu.ts";
import type { Call, Runtime } from "./runtime.ts";
import { inTurns } from "./turns.ts";

export interface Parts {
  engine: Engine;
  chat?: ChatTemplate;
  tier?: KernelTier;
  gpuChoice?: GpuChoice;
  /** Reads the very same model into this engine again, with all of its weights in memory. */
  reloadOnCpu?(): Promise<unknown>;
}

/** A worker's engine. Work that a failed GPU interrupts is done again on the CPU. */
export class Session {
  private gpuReason?: string;
  private reloaded?: Promise<unknown>;

  constructor(
    private readonly runtime: Runtime,
    readonly parts: Parts,
  ) {
    this.gpuReason = parts.gpuChoice?.refusal;
  }

  get status(): KernelStatus {
    const { gpu, memory } = this.parts.engine;
    const reason = gpu?.fault ?? this.gpuReason;
    const used = memory.buffer.byteLength;
    if (gpu && !reason) return { kernel: "webgpu", memory: { used, gpu: gpu.bytes } };
    return { kernel: this.parts.tier, ...(reason && { kernel_reason: reason }), memory: { used } };
  }

  /** A model that cannot be had again is a crash, after which the main thread knows what to do. */
  async recover(): Promise<void> {
    const { engine, gpuChoice, reloadOnCpu } = this.parts;
    const fault = engine.gpu?.fault;
    if (fault) {
      engine.gpu = undefined;
      this.gpuReason = fault;
      void gpuChoice?.onFault?.(fault);
      this.reloaded = reloadOnCpu?.().catch(({ message }: Error) => {
        throw new Error(`its GPU failed, and the model could not be read again (${message})`);
      });
    }
    await this.reloaded;
  }

  async run<Result>(
    call: Pick<Call<unknown>, "cancelled">,
    start: () => Slices<Result>,
  ): Promise<{ result: Result; onGpu: boolean }> {
    for (;;) {
      const { engine } = this.parts;
      const gpu = engine.gpu?.fault ? undefined : engine.gpu;
      await this.recover();
      const whyStop = (): string | undefined =>
        call.cancelled ? "The request was cancelled." : gpu?.fault;
      try {
        return { result: await inTurns(this.runtime, start(), whyStop), onGpu: Boolean(gpu) };
      } catch (error) {
        if (call.cancelled || !gpu?.fault || !(error instanceof OffhandError)) throw error;
      }
    }
  }
}

// The entry of offhand-webgpu.js, and the other side of kernels/device.h: it keeps the engine's
// buffers and runs its recorded passes.

import type { DotProduct, Gpu } from "../engine/gpu.ts";
import { type Pipeline, Pipelines, type Variant } from "./shaders.ts";

export { buildId } from "../local/build-id.ts";

export const LOST = "The GPU was lost";

// The words of a `Dispatch`.
const DISPATCH_WORDS = 64;
const VARIANT_AT = 54;
const ITEMS_AT = 58;
const BUFFERS_AT = 60;

/** The least that a binding of vectors may hold. */
const LEAST_BYTES = 16;
const ERROR_KINDS: GPUErrorFilter[] = ["validation", "internal", "out-of-memory"];

/** A `Submission`, copied out of the engine's memory. */
interface Pass {
  dispatches: Uint32Array<ArrayBuffer>;
  inputs: Uint32Array<ArrayBuffer>;
  tables: Uint32Array<ArrayBuffer>;
  scratchFloats: number;
  codeWords: number;
  resultAddress: number;
  resultCount: number;
}

/** In the order of their bindings. */
type Shared = [parameters: GPUBuffer, scratch: GPUBuffer, tables: GPUBuffer, codes: GPUBuffer];

class Device implements Gpu {
  fault?: string;
  private readonly pipelines: Pipelines;
  /** Id 0 has a buffer too, for bindings that a dispatch does not use. */
  private readonly buffers = new Map<number, GPUBuffer>();
  private readonly groups = new Map<string, { ids: number[]; group: GPUBindGroup }>();
  /** Passes that have not been released, with their results once they are done. */
  private readonly results = new Map<number, Float32Array | undefined>();
  /** Work that is under way, by the function that ends the wait for it. */
  private readonly running = new Map<() => void, Promise<void>>();
  private shared?: { buffers: Shared; group: GPUBindGroup };
  /** A pass waits for its shaders, and whatever comes after it waits for the pass. */
  private queue: Promise<unknown> = Promise.resolve();
  private lastId = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly memory: WebAssembly.Memory,
    public dot: DotProduct,
    private readonly patienceMs: number | false,
  ) {
    this.pipelines = new Pipelines(device);
    this.buffers.set(0, this.createBuffer(0, GPUBufferUsage.STORAGE));
    void device.lost.then(({ message }) => this.close(`${LOST}: ${message}`));
    device.onuncapturederror = ({ error }): void => this.fail(error);
  }

  get bytes(): number {
    const all = [...this.buffers.values(), ...(this.shared?.buffers ?? [])];
    return all.reduce((sum, { size }) => sum + size, 0);
  }

  allocate(count: number, halves: number): number {
    const id = ++this.lastId;
    const unit = halves && this.device.features.has("shader-f16") ? 2 : 4;
    void this.watch(() => {
      this.buffers.set(id, this.createBuffer((count >>> 0) * unit, GPUBufferUsage.STORAGE));
    });
    return id;
  }

  write(id: number, offset: number, start: number, size: number): void {
    void this.watch(() => {
      const words = new Uint8Array(Math.ceil(size / 4) * 4);
      words.set(new Uint8Array(this.memory.buffer, start >>> 0, size));
      this.device.queue.writeBuffer(this.buffers.get(id) as GPUBuffer, offset, words);
    });
  }

  submit(address: number): number {
    const id = ++this.lastId;
    void this.track(async () => {
      this.results.set(id, undefined);
      const results = await this.run(address);
      if (this.results.has(id)) this.results.set(id, results);
    });
    return id;
  }

  read(id: number, address: number): boolean {
    const results = this.results.get(id);
    if (results) new Float32Array(this.memory.buffer, address >>> 0).set(results);
    return results !== undefined;
  }

  release(id: number): void {
    if (this.results.delete(id)) return;
    this.queue = this.queue.then(() => {
      this.buffers.get(id)?.destroy();
      this.buffers.delete(id);
      for (const [key, { ids }] of this.groups) if (ids.includes(id)) this.groups.delete(key);
    });
  }

  progress(): Promise<void> | undefined {
    return this.running.size > 0 ? Promise.race(this.running.values()) : undefined;
  }

  idle(): Promise<void> {
    return this.track(async () => {
      await Promise.all([...this.running.values(), this.queue, this.watch(() => {})]);
      await this.device.queue.onSubmittedWorkDone();
    });
  }

  close(fault: string): void {
    this.fault ??= fault;
    this.results.clear();
    this.groups.clear();
    this.buffers.clear();
    this.shared = undefined;
    this.device.destroy();
    for (const end of this.running.keys()) end();
  }

  private fail({ message }: { message: string }): void {
    this.close(`The GPU failed: ${message.split("\n", 1)}`);
  }

  /** Settles when the work ends or the device is closed, since a driver may never answer. */
  private async track(work: () => Promise<void>): Promise<void> {
    if (this.fault) return;
    const giveUp = (): void => this.fail({ message: "it stopped answering." });
    const timer = this.patienceMs ? setTimeout(giveUp, this.patienceMs) : undefined;
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = (): void => {
        clearTimeout(timer);
        this.running.delete(end);
        resolve();
      };
    });
    const done = work().catch((error) => this.fail(error));
    this.running.set(end, ended);
    void done.then(end);
    return ended;
  }

  /** WebGPU reports a failure late, and meanwhile goes on with buffers that hold nothing. */
  private async watch(work: () => void): Promise<void> {
    if (this.fault) return;
    try {
      for (const kind of ERROR_KINDS) this.device.pushErrorScope(kind);
      work();
      const errors = await Promise.all(ERROR_KINDS.map(() => this.device.popErrorScope()));
      for (const error of errors) if (error) this.fail(error);
    } catch (error) {
      this.fail(error as Error);
    }
  }

  private createBuffer(bytes: number, usage: number): GPUBuffer {
    const size = Math.max(LEAST_BYTES, Math.ceil(bytes / 4) * 4);
    return this.device.createBuffer({ size, usage: usage | GPUBufferUsage.COPY_DST });
  }

  private copyPass(address: number): Pass {
    const words = (start = 0, count = 0): Uint32Array<ArrayBuffer> =>
      new Uint32Array(this.memory.buffer, start, count).slice();
    const fields = words(address >>> 0, 10);
    const [scratchFloats = 0, codeWords = 0, resultAddress = 0, resultCount = 0] = fields.slice(6);
    return {
      dispatches: words(fields[0], Number(fields[1]) * DISPATCH_WORDS),
      inputs: words(fields[2], fields[3]),
      tables: words(fields[4], fields[5]),
      ...{ scratchFloats, codeWords, resultAddress, resultCount },
    };
  }

  private async run(address: number): Promise<Float32Array> {
    const pass = this.copyPass(address);
    const compiling: Promise<Pipeline>[] = [];
    for (let at = 0; at < pass.dispatches.length; at += DISPATCH_WORDS) {
      const variant = [...pass.dispatches.subarray(at + VARIANT_AT, at + ITEMS_AT)] as Variant;
      compiling.push(this.pipelines.get(variant, this.dot));
    }
    let out: GPUBuffer | undefined;
    const submitted = Promise.all([Promise.all(compiling), this.queue]).then(([pipelines]) => ({
      checked: this.watch(() => {
        out = this.encode(pass, pipelines);
      }),
    }));
    this.queue = submitted.catch((error) => this.fail(error));
    const { checked } = await submitted;
    if (!out) throw new Error("it is closed");
    try {
      await Promise.all([checked, out.mapAsync(GPUMapMode.READ)]);
      const results = new Float32Array(out.getMappedRange(), 0, pass.resultCount).slice();
      if (!results.every(Number.isFinite)) throw new Error("it gave a result that is no number");
      return results;
    } finally {
      out.destroy();
    }
  }

  /** Submits the pass, and returns the buffer that its results will be in. */
  private encode(pass: Pass, pipelines: Pipeline[]): GPUBuffer {
    const { device } = this;
    const { dispatches, resultAddress, resultCount } = pass;
    const { buffers, group } = this.sharedFor(pass);
    const [parameters, scratch, tables] = buffers;
    device.queue.writeBuffer(parameters, 0, dispatches);
    device.queue.writeBuffer(scratch, 0, pass.inputs);
    device.queue.writeBuffer(tables, 0, pass.tables);

    const encoder = device.createCommandEncoder();
    const compute = encoder.beginComputePass();
    for (const [index, { pipeline, layout, covers }] of pipelines.entries()) {
      const at = index * DISPATCH_WORDS;
      const ids = dispatches.subarray(at + BUFFERS_AT, at + DISPATCH_WORDS);
      const across = (way: 0 | 1): number =>
        Math.ceil(Number(dispatches[at + ITEMS_AT + way]) / covers[way]);
      compute.setPipeline(pipeline);
      compute.setBindGroup(0, group, [4 * at]);
      compute.setBindGroup(1, this.groupOf(`${dispatches[at + VARIANT_AT]} ${ids}`, layout, ids));
      compute.dispatchWorkgroups(across(0), across(1));
    }
    compute.end();
    const out = this.createBuffer(4 * resultCount, GPUBufferUsage.MAP_READ);
    encoder.copyBufferToBuffer(scratch, 4 * resultAddress, out, 0, 4 * resultCount);
    device.queue.submit([encoder.finish()]);
    return out;
  }

  private bind(layout: GPUBindGroupLayout, resources: GPUBufferBinding[]): GPUBindGroup {
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    return this.device.createBindGroup({ layout, entries });
  }

  private groupOf(key: string, layout: GPUBindGroupLayout, own: Uint32Array): GPUBindGroup {
    const known = this.groups.get(key);
    if (known) return known.group;
    const ids = [...own];
    const resources = ids.map((id) => ({ buffer: this.buffers.get(id) as GPUBuffer }));
    const group = this.bind(layout, resources);
    this.groups.set(key, { ids, group });
    return group;
  }

  /** Passes run one after another, so one set of buffers serves them all. It only grows. */
  private sharedFor(pass: Pass): NonNullable<Device["shared"]> {
    const needed = [pass.dispatches.length, pass.scratchFloats, pass.tables.length, pass.codeWords];
    const before = this.shared;
    const buffers = needed.map((words, binding) => {
      const buffer = before?.buffers[binding];
      if (buffer && buffer.size >= 4 * words) return buffer;
      buffer?.destroy();
      const { UNIFORM, STORAGE, COPY_SRC } = GPUBufferUsage;
      return this.createBuffer(4 * words, binding === 0 ? UNIFORM : STORAGE | COPY_SRC);
    }) as Shared;
    if (before?.buffers.every((buffer, binding) => buffer === buffers[binding])) return before;
    const [parameters, ...others] = buffers;
    const group = this.bind(this.pipelines.shared, [
      { buffer: parameters, size: 4 * DISPATCH_WORDS },
      ...others.map((buffer) => ({ buffer })),
    ]);
    this.shared = { buffers, group };
    return this.shared;
  }
}

/** Work that takes longer than `patienceMs` fails the device. */
export async function openGpu(
  adapter: GPUAdapter,
  memory: WebAssembly.Memory,
  dot: DotProduct,
  patienceMs: number | false = false,
): Promise<Gpu> {
  const { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupStorageSize } =
    adapter.limits;
  const device = await adapter.requestDevice({
    label: "offhand",
    requiredFeatures: adapter.features.has("shader-f16") ? ["shader-f16"] : [],
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupStorageSize },
  });
  return new Device(device, memory, dot, patienceMs);
}

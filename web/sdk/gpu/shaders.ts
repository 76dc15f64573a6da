// Puts the files of kernels/shaders together, and compiles each for the shapes that it is run on.

import attend from "../../../kernels/shaders/attend.wgsl";
import common from "../../../kernels/shaders/common.wgsl";
import dotPacked from "../../../kernels/shaders/dot_packed.wgsl";
import dotPlain from "../../../kernels/shaders/dot_plain.wgsl";
import heads from "../../../kernels/shaders/heads.wgsl";
import panels from "../../../kernels/shaders/panels.wgsl";
import product from "../../../kernels/shaders/product.wgsl";
import rows from "../../../kernels/shaders/rows.wgsl";
import store from "../../../kernels/shaders/store.wgsl";
import tiles from "../../../kernels/shaders/tiles.wgsl";
import type { DotProduct } from "../engine/gpu.ts";

interface Shader {
  name: string;
  parts: string[];
  /** The items that one workgroup takes, each way. */
  covers: [number, number];
  multiplies?: true;
  /** Whether it writes to the first of its own buffers. */
  writes?: true;
}

/** In the order of `Shader` in kernels/device.h. */
const SHADERS: Shader[] = [
  { name: "rows", parts: [rows], covers: [1, 1] },
  { name: "tiles", parts: [product, tiles], covers: [64, 64], multiplies: true },
  { name: "panels", parts: [product, panels], covers: [8, 1], multiplies: true },
  { name: "store", parts: [heads, store], covers: [64, 1], writes: true },
  { name: "attend", parts: [heads, attend], covers: [1, 1] },
];

/** A dispatch's shader and constants, as it holds them. */
export type Variant = [shader: number, width: number, rotation: number, exact: number];

export interface Pipeline {
  pipeline: GPUComputePipeline;
  /** Of the dispatch's own buffers. */
  layout: GPUBindGroupLayout;
  covers: Shader["covers"];
}

export class Pipelines {
  /** Of what all dispatches share: parameters, scratch, tables and codes. */
  readonly shared: GPUBindGroupLayout;
  private readonly reading: GPUBindGroupLayout;
  private readonly writing: GPUBindGroupLayout;
  private readonly compiled = new Map<string, Promise<Pipeline>>();

  constructor(private readonly device: GPUDevice) {
    const layoutOf = (...types: GPUBufferBindingType[]): GPUBindGroupLayout =>
      device.createBindGroupLayout({
        entries: types.map((type, binding) => ({
          binding,
          visibility: GPUShaderStage.COMPUTE,
          buffer: { type, hasDynamicOffset: type === "uniform" },
        })),
      });
    const read = "read-only-storage";
    this.shared = layoutOf("uniform", "storage", read, "storage");
    this.reading = layoutOf(read, read, read, read);
    this.writing = layoutOf("storage", read, read, read);
  }

  get(variant: Variant, dot: DotProduct): Promise<Pipeline> {
    const shader = SHADERS[variant[0]] as Shader;
    const key = `${variant} ${shader.multiplies && dot}`;
    const pipeline = this.compiled.get(key) ?? this.compile(shader, variant, dot);
    this.compiled.set(key, pipeline);
    return pipeline;
  }

  private async compile(shader: Shader, variant: Variant, dot: DotProduct): Promise<Pipeline> {
    const { device } = this;
    const [, width, rotation, exact] = variant;
    const widest = device.limits.maxComputeWorkgroupStorageSize / 4;
    if (width > widest) {
      throw new Error(`it takes rows of up to ${widest} values, and this model has ${width}.`);
    }
    const hasHalves = device.features.has("shader-f16") && !exact;
    const code = [
      hasHalves ? "enable f16; alias Half = f16;" : "alias Half = f32;",
      `const HAS_HALVES = ${hasHalves};`,
      `const WIDTH = ${width}u; const ROTATION = ${rotation}u; const EXACT = ${exact}u;`,
      common,
      ...(shader.multiplies ? [dot === "packed" ? dotPacked : dotPlain] : []),
      ...shader.parts,
    ].join("\n");
    const layout = shader.writes ? this.writing : this.reading;
    const pipeline = await device.createComputePipelineAsync({
      label: shader.name,
      layout: device.createPipelineLayout({ bindGroupLayouts: [this.shared, layout] }),
      compute: { module: device.createShaderModule({ label: shader.name, code }) },
    });
    return { pipeline, layout, covers: shader.covers };
  }
}

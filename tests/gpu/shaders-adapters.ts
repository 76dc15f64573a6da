// Two software adapters, on which the built offhand-webgpu.js runs passes that a test has made.

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { distDir } from "../../scripts/setup/paths.ts";
import { lavapipeDriver } from "../../scripts/setup/platforms.ts";
import type { DotProduct, Gpu } from "../../web/sdk/engine/gpu.ts";
import { launchBrowser, openPage, SOFTWARE_GPU } from "../support/browser.ts";
import { serve } from "../support/server.ts";

export interface Job {
  /** The memory, which starts with a `Submission`. Its dispatches count `buffers` from 1. */
  image: Uint32Array;
  buffers: { address: number; words: number }[];
  dot: DotProduct;
}

/** `hasHalves` is whether the device that ran the job has shader-f16. */
export type Outcome = { hasHalves: boolean } & ({ results: Float32Array } | { fault: string });

export interface Adapter {
  run(job: Job): Promise<Outcome>;
  close(): Promise<void>;
}

interface Host {
  webgpu?: GPU;
  opened?: { gpu: Gpu; memory: WebAssembly.Memory; hasHalves: boolean };
}

/** It also runs in a page, so it uses nothing from outside itself. */
async function runJob({ url, image, buffers, dot }: Job & { url: string }): Promise<Outcome> {
  const host = globalThis as Host;
  if (!host.opened || host.opened.gpu.fault) {
    const adapter = await (host.webgpu ?? navigator.gpu).requestAdapter();
    if (!adapter) throw new Error("There is no adapter.");
    const memory = new WebAssembly.Memory({ initial: 256 });
    let hasHalves = false;
    // The shaders have to make do with WebGPU's default limits.
    const requestDevice = async ({ requiredFeatures }: GPUDeviceDescriptor): Promise<GPUDevice> => {
      const device = await adapter.requestDevice({ requiredFeatures });
      hasHalves = device.features.has("shader-f16");
      return device;
    };
    const { features, limits } = adapter;
    const { openGpu } = await import(url);
    const gpu = await openGpu({ features, limits, requestDevice }, memory, dot);
    host.opened = { gpu, memory, hasHalves };
  }
  const { gpu, memory, hasHalves } = host.opened;
  gpu.dot = dot;
  const words = new Uint32Array(memory.buffer);
  words.set(image);
  const ids = buffers.map((buffer) => {
    const id = gpu.allocate(buffer.words, 0);
    gpu.write(id, 0, buffer.address, 4 * buffer.words);
    return id;
  });
  for (let dispatch = 0; dispatch < words[1]; dispatch++) {
    const own = words.subarray(words[0] / 4 + 64 * dispatch).subarray(60, 64);
    own.set(own.map((index) => ids[index - 1] ?? 0));
  }
  const results = new Float32Array(memory.buffer, 0, words[9]);
  const pass = gpu.submit(0);
  while (!gpu.fault && !gpu.read(pass, 0)) await gpu.progress();
  for (const id of [pass, ...ids]) gpu.release(id);
  return gpu.fault ? { hasHalves, fault: gpu.fault } : { hasHalves, results: results.slice() };
}

export async function openSwiftShader(): Promise<Adapter> {
  const server = await serve({ mounts: { "/sdk/": join(distDir, "sdk") }, pages: { "/": "" } });
  const browser = await launchBrowser(SOFTWARE_GPU);
  const page = await openPage(await browser.newContext(), `${server.url}/`);
  return {
    run: (job) => page.evaluate(runJob, { ...job, url: "/sdk/offhand-webgpu.js" }),
    close: async () => void (await Promise.all([browser.close(), server.close()])),
  };
}

export async function openLavapipe(): Promise<Adapter> {
  process.env.VK_DRIVER_FILES = lavapipeDriver;
  const { create, globals } = await import("webgpu");
  // Dawn crashes if this object is collected while a device is in use.
  const host: Host = Object.assign(globalThis, globals, { webgpu: create([]) });
  const url = pathToFileURL(join(distDir, "sdk/offhand-webgpu.js")).href;
  return {
    run: (job) => runJob({ ...job, url }),
    close: async () => {
      host.opened?.gpu.close("The tests are over.");
      host.opened = host.webgpu = undefined;
    },
  };
}

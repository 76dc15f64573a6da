// WebGPU from the `webgpu` package. Its addon aborts the whole process if a thread is ended while a
// promise of its own is pending, so a worker that has loaded it ends itself.

import { setImmediate } from "node:timers/promises";
import { workerData } from "node:worker_threads";
import { ADDON } from "../local/node-host.ts";

type Method = (...args: unknown[]) => Promise<unknown>;

const ASYNC_METHODS = {
  GPU: ["requestAdapter"],
  GPUAdapter: ["requestDevice"],
  GPUDevice: ["popErrorScope", "createComputePipelineAsync"],
  GPUBuffer: ["mapAsync"],
  GPUQueue: ["onSubmittedWorkDone"],
};

const pending = new Set<Promise<unknown>>();
const devices: GPUDevice[] = [];
let isLeaving = false;
/** Its devices do not keep it alive. */
let instance: GPU | undefined;

function watched(method: Method, name: string): Method {
  return function (this: unknown, ...args) {
    if (isLeaving) return new Promise(() => {});
    const promise = method.apply(this, args);
    const settled: Promise<unknown> = promise
      .then((made) => name === "requestDevice" && devices.push(made as GPUDevice))
      .catch(() => {})
      .then(() => pending.delete(settled));
    pending.add(settled);
    return promise;
  };
}

/** It is native code, which no program should load without asking for it. */
export async function nodeWebgpu(isAsked: boolean): Promise<GPU | string> {
  if (!isAsked) return 'In Node, the GPU takes the webgpu package and `kernel: "webgpu"`.';
  if (instance) return instance;
  if (Atomics.compareExchange(workerData, 0, ADDON.unused, ADDON.loaded) === ADDON.safe) {
    return "The worker is ending.";
  }
  const dawn = await import("webgpu").catch((error: Error) => error);
  if (dawn instanceof Error) return `The webgpu package could not be loaded: ${dawn.message}`;
  Object.assign(globalThis, dawn.globals);
  const classes = dawn.globals as Record<string, { prototype: Record<string, Method> }>;
  for (const [owner, names] of Object.entries(ASYNC_METHODS)) {
    const { prototype } = classes[owner] as (typeof classes)[string];
    for (const name of names) prototype[name] = watched(prototype[name] as Method, name);
  }
  instance = dawn.create([]);
  return instance;
}

export async function leave(): Promise<never> {
  isLeaving = true;
  await Promise.all(pending);
  for (const device of devices) device.destroy();
  await Promise.all(devices.map(({ lost }) => lost));
  // The addon polls once more after its last promise.
  await setImmediate();
  Atomics.store(workerData, 0, ADDON.safe);
  Atomics.notify(workerData, 0);
  return process.exit();
}

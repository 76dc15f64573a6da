import { once } from "node:events";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { nodeStorage } from "../store/node-storage.ts";
import type { FileOptions } from "../types.ts";
import type { Host, WorkerHandle, WorkerListener } from "./host.ts";

function locate(place: string | URL): URL {
  const isUrl = place instanceof URL || /^(https?|file):\/\//i.test(place);
  return isUrl ? new URL(place) : pathToFileURL(place);
}

// For `new URL(name, import.meta.url)`, a bundler of a server's code would copy these files among
// the page's. The worker's name is written out for the tools that trace what a deployment needs.
const ownWorker = (): string => join(dirname(fileURLToPath(import.meta.url)), "node-worker.js");
const ownWasm = (name: string): string => join(dirname(fileURLToPath(import.meta.url)), name);

/** What a worker's `workerData` says of the webgpu package: see worker/node-webgpu.ts. */
export const ADDON = { unused: 0, loaded: 1, safe: 2 };
const LEAVING_MS = 10_000;

/** Of the workers that are running, each as the function that readies it for the process's exit. */
const beforeExit = new Set<() => void>();
const readyAll = (): void => {
  for (const ready of beforeExit) ready();
};

function spawn({ workerUrl }: FileOptions, listener: WorkerListener): WorkerHandle {
  const script = locate(workerUrl ?? ownWorker());
  const addon = new Int32Array(new SharedArrayBuffer(4));
  // The program's own flags, such as a TypeScript loader, would only slow the worker's start.
  const worker = new Worker(script, { execArgv: [], workerData: addon });
  /** False if it can simply be ended. */
  const askToLeave = (): boolean => {
    if (Atomics.compareExchange(addon, 0, ADDON.unused, ADDON.safe) !== ADDON.loaded) return false;
    worker.postMessage("leave");
    return true;
  };
  const ready = (): unknown => askToLeave() && Atomics.wait(addon, 0, ADDON.loaded, LEAVING_MS);
  if (beforeExit.size === 0) process.on("exit", readyAll);
  beforeExit.add(ready);
  worker.on("exit", () => {
    beforeExit.delete(ready);
    if (beforeExit.size === 0) process.off("exit", readyAll);
  });
  worker.on("message", listener.onMessage);
  worker.on("error", (error) => listener.onDeath(error.message));
  worker.on("exit", (status) => listener.onDeath(`it ended with status ${status}`));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: (busy) => (busy ? worker.ref() : worker.unref()),
    terminate: async () => {
      if (beforeExit.has(ready) && askToLeave()) {
        await once(worker, "exit", { signal: AbortSignal.timeout(LEAVING_MS) }).catch(() => {});
      }
      await worker.terminate();
    },
  };
}

export const nodeHost: Host = {
  spawn,
  wasmUrl: (name) => locate(ownWasm(name)),
  locate,
  cores: availableParallelism,
  sharingProblem: () => undefined,
  enableRelaxedSimd: () => setFlagsFromString("--experimental-wasm-relaxed-simd"),
  convertsByDefault: true,
  storage: nodeStorage,
};

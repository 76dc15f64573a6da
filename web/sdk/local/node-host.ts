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

function spawn({ workerUrl }: FileOptions, listener: WorkerListener): WorkerHandle {
  const script = locate(workerUrl ?? ownWorker());
  // The program's own flags, such as a TypeScript loader, would only slow the worker's start.
  const worker = new Worker(script, { execArgv: [] });
  worker.on("message", listener.onMessage);
  worker.on("error", (error) => listener.onDeath(error.message));
  worker.on("exit", (status) => listener.onDeath(`it ended with status ${status}`));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: (busy) => (busy ? worker.ref() : worker.unref()),
    terminate: async () => void (await worker.terminate()),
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

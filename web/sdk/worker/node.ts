// The entry of a worker thread in Node.

import { createReadStream } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parentPort } from "node:worker_threads";
import { handshake } from "../local/build-id.ts";
import { hubIsOff, hubSnapshot, hubUrl } from "../sources/node-hub.ts";
import { nodeFetch, nodeNetwork } from "../sources/node-network.ts";
import { folderStorage, nodeStorage } from "../store/node-storage.ts";
import type { Disk } from "../store/system.ts";
import { createDispatcher } from "./dispatch.ts";

const disk: Disk = {
  stat: (url) =>
    stat(url).then(
      ({ size, mtimeMs }) => ({ bytes: size, modified: mtimeMs }),
      () => undefined,
    ),
  list: (folder) => readdir(folder).catch(() => []),
  read: (url) => readFile(url),
  stream: (url) => createReadStream(url, { highWaterMark: 1 << 20 }),
  hubSnapshot,
};

async function compile(url: string): Promise<WebAssembly.Module> {
  if (url.startsWith("file:")) return WebAssembly.compile(await readFile(new URL(url)));
  const response = await nodeFetch(new URL(url));
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

let instance: GPU | undefined;

/** It is a native addon, which no program should load without asking for it. */
async function webgpu(isAsked: boolean): Promise<GPU | string> {
  if (!isAsked) return 'In Node, the GPU takes the webgpu package and `kernel: "webgpu"`.';
  const dawn = await import("webgpu").catch((error: Error) => error);
  if (dawn instanceof Error) return `The webgpu package could not be loaded: ${dawn.message}`;
  Object.assign(globalThis, dawn.globals);
  // Its devices do not keep it alive.
  instance ??= dawn.create([]);
  return instance;
}

const dispatch = createDispatcher({
  ...nodeNetwork,
  storage: nodeStorage(),
  hubUrl: hubUrl(),
  hubIsOff: hubIsOff(),
  disk,
  // Not `new URL(path, import.meta.url)`, which bundlers take as an order to copy.
  adapters: pathToFileURL(join(fileURLToPath(import.meta.url), "../../../models/adapters/")),
  post: (message) => parentPort?.postMessage(message),
  compile,
  nextTurn: () => setImmediate(),
  webgpu,
  watched: Promise.resolve(),
  folder: (url) => ({ path: fileURLToPath(url), storage: folderStorage(fileURLToPath(url)) }),
});

parentPort?.postMessage(handshake());
parentPort?.on("message", dispatch);

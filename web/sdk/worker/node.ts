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
import { leave, nodeWebgpu } from "./node-webgpu.ts";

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
  webgpu: nodeWebgpu,
  watched: Promise.resolve(),
  folder: (url) => ({ path: fileURLToPath(url), storage: folderStorage(fileURLToPath(url)) }),
});

parentPort?.postMessage(handshake());
parentPort?.on("message", (message) => (message === "leave" ? leave() : dispatch(message)));

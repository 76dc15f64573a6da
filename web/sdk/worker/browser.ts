// The entry of a Web Worker.

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { LivenessLock } from "../local/browser-host.ts";
import { handshake } from "../local/build-id.ts";
import { browserStorage } from "../store/browser-storage.ts";
import { createDispatcher } from "./dispatch.ts";

/**
 * Of two workers that start together, WebKit puts only one under the page's service worker. Offline,
 * the other has to find that service worker's copy itself.
 */
function fetchOrStored(url: string, cache: RequestCache): Promise<Response> {
  return fetch(url, { cache }).catch(async (error) => {
    const stored = await globalThis.caches?.match(url).catch(() => undefined);
    return stored ?? Promise.reject(error);
  });
}

async function compile(url: string, cache: RequestCache): Promise<WebAssembly.Module> {
  const response = await fetchOrStored(url, cache);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  // Streaming lets the browser keep the compiled code, but insists on the right type.
  return response.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

// A timer would be held to 4 ms. A message to ourselves is not.
const turns = new MessageChannel();
const waiting: (() => void)[] = [];
turns.port1.onmessage = (): void => waiting.shift()?.();

function nextTurn(): Promise<void> {
  turns.port2.postMessage(null);
  return new Promise((resume) => waiting.push(resume));
}

function holdLivenessLock(): Promise<unknown> {
  return new Promise((held) => {
    const liveness: LivenessLock = { kind: "alive", lock: `offhand:worker:${crypto.randomUUID()}` };
    const hold = (): Promise<never> => {
      postMessage(liveness);
      held(null);
      return new Promise(() => {});
    };
    navigator.locks.request(liveness.lock, hold).catch(held);
  });
}

const dispatch = createDispatcher({
  storage: browserStorage(),
  hubUrl: "https://huggingface.co",
  hasher: () => {
    const hash = sha256.create();
    return { update: (bytes) => hash.update(bytes), hex: () => bytesToHex(hash.digest()) };
  },
  post: (message) => postMessage(message),
  compile,
  nextTurn,
  webgpu: async () =>
    navigator.gpu ??
    (isSecureContext ? "This browser has no WebGPU." : "WebGPU needs HTTPS or localhost."),
  watched: navigator.locks ? holdLivenessLock() : Promise.resolve(),
});

postMessage(handshake());
addEventListener("message", ({ data }) => dispatch(data));
addEventListener("messageerror", () => postMessage({ kind: "crash", cause: "a message was lost" }));

import { browserStorage, holdCache } from "../store/browser-storage.ts";
import type { FileOptions } from "../types.ts";
import type { Host, WorkerHandle, WorkerListener } from "./host.ts";
import type { EngineFile, FromWorker } from "./protocol.ts";

/** A lock that a worker holds for as long as it lives. */
export type LivenessLock = { kind: "alive"; lock: string };

// Bundlers only find and copy a file whose address is written out in this form.
function wasmUrl(name: EngineFile): URL {
  switch (name) {
    case "offhand-converter.wasm":
      return new URL("./offhand-converter.wasm", import.meta.url);
    case "offhand-webgpu.js":
      return new URL("./offhand-webgpu.js", import.meta.url);
    case "offhand-simd128.wasm":
      return new URL("./offhand-simd128.wasm", import.meta.url);
    case "offhand-simd128-threads.wasm":
      return new URL("./offhand-simd128-threads.wasm", import.meta.url);
    case "offhand-relaxed-simd.wasm":
      return new URL("./offhand-relaxed-simd.wasm", import.meta.url);
    case "offhand-relaxed-simd-threads.wasm":
      return new URL("./offhand-relaxed-simd-threads.wasm", import.meta.url);
  }
}

/** A bundler's own URLs need this too: Turbopack's only pose as such, with a path and no origin. */
function locate(place: string | URL): URL {
  return new URL(place, globalThis.document?.baseURI ?? location.href);
}

declare const trustedTypes: {
  createPolicy(name: string, rules: object): { createScriptURL(url: string): string };
};
let policy: ReturnType<typeof trustedTypes.createPolicy> | undefined;

/** A page that enforces Trusted Types refuses a plain address. No other page gets the policy. */
function newWorker(url: string): Worker {
  const options = { type: "module", name: "offhand" } as const;
  try {
    return new Worker(policy?.createScriptURL(url) ?? url, options);
  } catch (error) {
    if ((error as Error).name === "SecurityError") {
      // WebKit refuses at once, where the others report a script that did not load.
      throw new Error("Check that the page's Content-Security-Policy allows it in worker-src");
    }
    if (policy || !(error instanceof TypeError && "trustedTypes" in globalThis)) throw error;
    policy = trustedTypes.createPolicy("offhand", { createScriptURL: String });
    return newWorker(url);
  }
}

/**
 * In an isolated page, WebKit refuses a worker's static import from a host that sends no COEP header.
 * It allows a dynamic one, during which messages have to be kept.
 */
function importOf({ href }: URL): string {
  const address = JSON.stringify(href);
  if (!globalThis.crossOriginIsolated) return `import ${address};`;
  return `const early = [];
    onmessage = ({ data }) => early.push(data);
    import(${address}).then(() => {
      onmessage = null;
      for (const data of early) dispatchEvent(new MessageEvent("message", { data }));
    }, () => reportError(${address} + " did not load. Check that it is served as JavaScript with Access-Control-Allow-Origin, from an origin in any script-src"));`;
}

/** Browsers refuse a worker script from another origin, but let a blob import it. */
function shimFor(script: URL): string {
  const shim = new Blob([importOf(script)], { type: "text/javascript" });
  // It is a line long, and revoking it could race with the worker's start.
  return URL.createObjectURL(shim);
}

function spawn({ workerUrl }: FileOptions, listener: WorkerListener): WorkerHandle {
  const script = locate(workerUrl ?? new URL("./worker.js", import.meta.url));
  const isOwn = script.origin === location.origin;
  const url = isOwn ? script.href : shimFor(script);
  const worker = newWorker(url);

  // A script that fails to load gives no cause. A policy's refusal is reported just before that,
  // unless it is of the blob's import.
  let advice = "Check that it is served as JavaScript";
  if (!isOwn) advice += " with Access-Control-Allow-Origin, from an origin in any worker-src";
  else if (globalThis.crossOriginIsolated) advice += " with the headers that isolate the page";
  const noteRefusal = ({ blockedURI, disposition }: SecurityPolicyViolationEvent): void => {
    if (disposition === "enforce" && url.startsWith(blockedURI)) {
      advice = `Allow ${isOwn ? "it" : "blob:"} in the Content-Security-Policy's worker-src`;
    }
  };
  addEventListener("securitypolicyviolation", noteRefusal);

  worker.onmessage = ({ data }: MessageEvent<FromWorker | LivenessLock>): void => {
    if (data.kind !== "alive") listener.onMessage(data);
    // No event tells of a worker that the browser has ended, but its lock comes free.
    else void navigator.locks.request(data.lock, () => listener.onDeath("it was ended"));
  };
  void holdCache();
  worker.onmessageerror = (): void => listener.onDeath("its message could not be read");
  worker.onerror = (event: ErrorEvent): void => {
    event.preventDefault();
    listener.onDeath(event.message ?? `${script} did not load. ${advice}, or set workerUrl`);
  };
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: () => {},
    terminate: async () => {
      removeEventListener("securitypolicyviolation", noteRefusal);
      worker.terminate();
    },
  };
}

function sharingProblem(): string | undefined {
  if (!globalThis.crossOriginIsolated) {
    return "The page is not cross-origin isolated, so its workers cannot share memory.";
  }
  // WebKitGTK still makes a shared wasm memory, and then cannot hand it to a worker.
  return "SharedArrayBuffer" in globalThis
    ? undefined
    : "The page has no SharedArrayBuffer, so its workers cannot share memory.";
}

export const browserHost: Host = {
  spawn,
  wasmUrl: (name) => locate(wasmUrl(name)),
  locate,
  cores: () => navigator.hardwareConcurrency || 1,
  sharingProblem,
  convertsByDefault: false,
  storage: browserStorage,
};

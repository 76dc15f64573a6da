// Runs in JavaScriptCore's shell, which has no workers, `fetch` or text encoders, so it drives the
// engine itself. Prints what the engine gives for each request.

import { createMemory, Engine } from "../../web/sdk/engine/engine.ts";
import { finish } from "../../web/sdk/engine/slices.ts";
import { withDecisionFrame } from "../../web/sdk/worker/frame.ts";
import { runJob } from "../../web/sdk/worker/job.ts";

declare const JOB: { wasm: string; pack: string; requests: Record<string, object> };
declare function readFile(path: string, kind?: "binary"): never;
declare function print(text: string): void;

Object.assign(globalThis, {
  TextEncoder: class {
    encode = (text: string) =>
      Uint8Array.from(unescape(encodeURIComponent(text)), (byte) => byte.charCodeAt(0));
  },
  TextDecoder: class {
    decode = (bytes: Uint8Array) =>
      decodeURIComponent(escape(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")));
  },
});

const module = new WebAssembly.Module(readFile(JOB.wasm, "binary"));
const engine = await Engine.start(module, createMemory(false));
const manifest = JSON.parse(readFile(`${JOB.pack}/manifest.json`));
const { components } = manifest;
for (const component of components) component.model = withDecisionFrame(component.model);
const loaded = engine.run<{ components: number[] }>("load", { manifest }).components;
for (const { sha256 } of loaded.flatMap((index) => components[index].parts)) {
  engine.run("feed", {}, readFile(`${JOB.pack}/${sha256}.bin`, "binary"));
}
engine.run("ready", { sources: loaded.map((index) => components[index].source) });

const results = Object.entries(JOB.requests).map(([task, request]) => {
  const job = { task, request: JSON.stringify(request), now: request.now, locale: request.locale };
  const result = finish(runJob({ engine }, job, () => {}));
  return [task, typeof result === "string" ? JSON.parse(result) : result];
});
print(JSON.stringify(Object.fromEntries(results)));

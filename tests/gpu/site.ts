// A site in Chromium with a software adapter, whose worker can be made to see a different GPU.

import { join } from "node:path";
import { distDir } from "../../scripts/setup/paths.ts";
import { fixture } from "../sdk/support.ts";
import { openPage, STRICT_CSP } from "../support/browser.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { folderOf, smallBert } from "../support/small-models.ts";
import { packed, packedReader } from "./support.ts";

useEmptyCache();
const mounts = {
  "/sdk/": join(distDir, "sdk"),
  "/tiny/": await ensurePack("tiny"),
  "/bert/": await packed(folderOf(smallBert())),
  "/reader/": await packedReader(),
  "/llama/": await packed(fixture("tiny-llama")),
  "/qwen35/": await packed(fixture("tiny-qwen35")),
};

/** Runs in the worker before its own code. The page steers it through `tell`. */
const HOOKS = `
  const wrap = (owner, name, wrapper) => {
    const real = owner.prototype[name];
    owner.prototype[name] = function (...args) {
      return wrapper((...own) => real.apply(this, own), ...args);
    };
  };
  const seen = { passes: 0, bytes: 0 };
  let device, held, beforePass, beforeBuffer;
  if (globalThis.GPUAdapter) {
    wrap(GPUAdapter, "requestDevice", async (real, options) => (device = await real(options)));
    wrap(GPUQueue, "submit", (real, commands) => (beforePass?.(++seen.passes), real(commands)));
    wrap(GPUDevice, "createBuffer", (real, options) => real(beforeBuffer?.(options) ?? options));
    wrap(GPUBuffer, "mapAsync", async (real, mode) => (await held, real(mode)));
    beforePass = () => {};
  }
  // However busy this machine is, a long timer fires only if its length is hurried, and then at once.
  const { setTimeout: later } = globalThis;
  let hurried;
  const hurry = (ms) => void (hurried = ms);
  globalThis.setTimeout = (run, ms, ...args) =>
    later(run, ms === hurried ? 0 : ms >= 20_000 ? 2 ** 30 : ms, ...args);
  const orders = {
    hurry,
    passes: () => seen.passes,
    lose: () => device.destroy(),
    loseAtPass: (later) => {
      const last = seen.passes + later;
      beforePass = (pass) => pass === last && device.destroy();
    },
    hold: () => {
      held = new Promise((release) => (orders.release = () => void release()));
    },
    refuseBuffers: () => {
      beforeBuffer = (options) => ({ ...options, size: 2 ** 40 });
    },
    spoilResults: () => wrap(GPUBuffer, "getMappedRange", (real) => new Float32Array(real()).fill(NaN).buffer),
  };
  const channel = new BroadcastChannel("gpu");
  channel.onmessage = ({ data: [name, value] }) => channel.postMessage(orders[name](value) ?? null);`;

export const POSES_AS_HARDWARE = `Object.defineProperty(GPUAdapter.prototype, "info", {
  get: () => ({ vendor: "acme", architecture: "one", device: "", description: "" }),
});`;

/** The worker's clock ticks once a reading, and `ms` more for each pass. */
export const passesTake = (ms: number) => `
  let clock = 0;
  performance.now = () => (clock += 1);
  beforePass = () => (clock += ${ms});`;

/** Time passes only for the CPU: whatever ticks while a pass is out is taken back. */
export const WINS = `${passesTake(0)}
  wrap(GPUBuffer, "getMappedRange", (real) => ((clock -= 1000), real()));`;

export const miscompiles = (from: string, to: string) => `
  wrap(GPUDevice, "createShaderModule", (real, { code }) =>
    real({ code: code.replace(${JSON.stringify(from)}, ${JSON.stringify(to)}) }));`;

const MAIN = `import * as sdk from "/sdk/index.js";
  const channel = new BroadcastChannel("gpu");
  globalThis.tell = (...order) =>
    new Promise((answered) => {
      channel.onmessage = ({ data }) => answered(data);
      channel.postMessage(order);
    });
  globalThis.sdk = sdk;
  globalThis.local = async () => (await offhand.capabilities()).backends[0];
  globalThis.start = async (options) => {
    await globalThis.offhand?.dispose();
    globalThis.offhand = await sdk.load({ workerUrl: "/worker.js", threads: 1, ...options });
    return local();
  };`;

export async function openSite(t, browser, { tamper = "", host = "127.0.0.1", ...options } = {}) {
  const pages = {
    "/": '<!doctype html><script type="module" src="main.js"></script>',
    "/main.js": MAIN,
    "/worker.js": 'import "/hooks.js"; import "/sdk/worker.js";',
    "/hooks.js": HOOKS + tamper,
  };
  const headers = { "content-security-policy": STRICT_CSP };
  const server = await serve({ pages, mounts, headers, ...options });
  const context = await browser.newContext();
  t.after(() => Promise.all([context.close(), server.close()]));
  const page = await openPage(context, server.url.replace("127.0.0.1", host));
  return {
    server,
    page,
    /** Loads a model in place of the last, and resolves to its capabilities. */
    start: (model: string, more = {}) =>
      page.evaluate((all) => start(all), { model: `/${model}/`, ...more }),
    local: () => page.evaluate(() => local()),
    tell: (...order) => page.evaluate((all) => tell(...all), order),
    ask: (task: string, request: object) =>
      page.evaluate(
        async ([name, body]) => JSON.parse(JSON.stringify(await offhand[name](body))),
        [task, request],
      ),
    driverDownloads: () => server.requests.filter((path) => path.includes("webgpu")).length,
  };
}

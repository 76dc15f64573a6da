// The default model, updates, deletion and reloads, in a real browser.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pack } from "offhand";
import { distDir } from "../../scripts/setup/paths.ts";
import { until } from "../server/support.ts";
import { isFirefox, launchBrowser, openPage } from "../support/browser.ts";
import { hangUp, heldOn, misbehave, on } from "../support/faults.ts";
import { partFiles, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { fixture, SHORT_PROMPT } from "./support.ts";

useEmptyCache();
const [OLD, NEW] = ["tiny-qwen2", "tiny-qwen3"];
const oldPack = (await pack(fixture(OLD), { out: scratchFolder() })).out;
const newPack = (await pack(fixture(NEW), { out: scratchFolder() })).out;
const browser = await launchBrowser();
after(() => browser.close());

/** A site under a sub-path, whose host lets the HTTP cache keep everything. */
async function openSite(t, first?: string) {
  const published = scratchFolder();
  const publish = (from: string) => cpSync(from, published, { recursive: true });
  if (first) publish(first);
  const server = await serve({
    pages: {
      "/app/": `<!doctype html><script type="module">
        import * as sdk from "./sdk/index.js"; globalThis.sdk = sdk</script>`,
    },
    mounts: { "/app/sdk/": join(distDir, "sdk"), "/app/models/standard/": published },
    headers: { "cache-control": "max-age=600" },
  });
  const context = await browser.newContext();
  t.after(() => Promise.all([context.close(), server.close()]));
  const newTab = () => openPage(context, `${server.url}/app/`);
  return { server, publish, newTab, page: await newTab() };
}

/** What the backend says of itself, or the error. The model stays loaded, as `offhand`. */
const loaded = (page, options?: object) =>
  page.evaluate(async (given) => {
    try {
      globalThis.offhand = await sdk.load(given);
      return (await offhand.capabilities()).backends[0];
    } catch (error) {
      return error.toJSON();
    }
  }, options);

const storedFiles = (page): Promise<string[]> =>
  page.evaluate(async () => {
    const requests = await (await caches.open("offhand-models-v1")).keys();
    return requests.map(({ url }) => url.split("/").at(-1));
  });

test("with no options, load takes the pack beside the page, or says how to put it there", async (t) => {
  const { server, page, publish } = await openSite(t);
  const homePage = (exchange) => exchange.path.includes("/models/") && !misbehave.html(exchange);
  for (const fault of [undefined, homePage]) {
    server.fault = fault;
    const { code, message } = await loaded(page);
    assert.equal(code, "model_unavailable");
    assert.match(message, /no pack at \S+\/app\/models\/standard\/.*--out models\/standard/);
  }
  server.fault = undefined;
  publish(oldPack);
  assert.equal((await loaded(page)).model, OLD);
});

test("a new pack is seen past the HTTP cache, and replaces the old one once it is whole", async (t) => {
  const { server, page, publish } = await openSite(t, oldPack);
  await loaded(page);
  await page.evaluate(async () => (await fetch("models/standard/manifest.json")).text());
  publish(newPack);
  const held = heldOn("manifest.json");
  server.fault = held.fault;
  server.requests.length = 0;
  assert.equal((await loaded(page)).model, OLD);
  held.release();
  await until(() => page.evaluate(async () => (await sdk.cache.list())[0].update_pending));
  assert.deepEqual(server.requests, ["/app/models/standard/manifest.json"]);

  for (const fault of [on(".bin", misbehave.cut), hangUp]) {
    server.fault = fault;
    const { model, update_reason } = await loaded(page);
    assert.equal(model, OLD);
    assert.match(update_reason, /cut short|could not be reached/);
  }
  server.fault = undefined;
  assert.equal((await loaded(page)).model, NEW);
  const parts = (await storedFiles(page)).filter((name) => name.endsWith(".bin"));
  assert.deepEqual(parts, partFiles(newPack));
});

test("a model that another tab deletes while it downloads leaves nothing", async (t) => {
  const { server, page, newTab } = await openSite(t, oldPack);
  const held = heldOn(".bin");
  server.fault = held.fault;
  const loading = loaded(page);
  await held.reached;
  assert.equal(await (await newTab()).evaluate(() => sdk.cache.delete("models/standard")), true);
  held.release();
  assert.match((await loading).cache_reason, /deleted/);
  assert.deepEqual(await storedFiles(page), []);
});

test("after its worker ends, the model answers with the host gone and the page moved", async (t) => {
  if (isFirefox) return t.skip("Playwright cannot run code in Firefox's workers");
  const { server, page } = await openSite(t, oldPack);
  await loaded(page, { workerUrl: "./sdk/worker.js" });
  const write = () =>
    page.evaluate(async (request) => (await offhand.generate(request)).text, SHORT_PROMPT);
  const text = await write();
  await page.evaluate(() => history.pushState(null, "", "/elsewhere/"));
  await server.close();
  await page.workers()[0].evaluate(() => void setTimeout(() => close()));
  await until(() => page.evaluate(async () => !(await offhand.capabilities()).backends[0].ready));
  assert.equal(await write(), text);
});

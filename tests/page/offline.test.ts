import assert from "node:assert/strict";
import { basename } from "node:path";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { isFirefox, launchProfile, PATIENCE_MS } from "../support/browser.ts";
import { misbehave, on } from "../support/faults.ts";
import { ensurePack, scratchFolder } from "../support/packs.ts";
import {
  ask,
  barsOf,
  button,
  field,
  sees,
  serveSite,
  usePage,
  watch,
  writeSite,
} from "./support.ts";

const visit = usePage();

function countLoads() {
  if (location.protocol === "http:") sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;
}

const loads = (page: Page) => page.evaluate(() => Number(sessionStorage.loads));

async function untilIsolated(page: Page) {
  await page.locator("html[data-isolated]").waitFor();
  await sees(page, "Opens offline");
}

function markIsolation() {
  addEventListener("DOMContentLoaded", () => {
    document.documentElement.toggleAttribute("data-isolated", crossOriginIsolated);
  });
}

const initScript = `(${countLoads})(); (${markIsolation})();`;

test("a first visit reloads once, gains threads and keeps a shared link", async (t) => {
  const plain = await visit(t);
  await ask(plain.page);
  await button(plain.page, "Share").click();
  const { hash } = new URL(await field(plain.page, "Link").inputValue());

  const { page } = await visit(t, { serviceWorker: true, initScript, hash });
  await untilIsolated(page);
  await ask(page);
  assert.equal(await loads(page), 2);
  const cores = await page.evaluate(() => navigator.hardwareConcurrency);
  await sees(page, cores > 1 ? /SIMD.*, \d+ threads/ : /SIMD.*, 1 thread/);
  assert.deepEqual(await barsOf(page, "team"), await barsOf(plain.page, "team"));
});

test("a page that is being typed in is never reloaded, and offers to be", async (t) => {
  const { page, server, newTab } = await visit(t, { initScript });
  await page.close();
  let release = () => {};
  const typed = new Promise<void>((resolve) => {
    release = resolve;
  });
  server.fault = async ({ path }) => void (path.endsWith("service-worker.js") && (await typed));
  const tab = await newTab();
  await field(tab, "Text to ask about").fill("Half a thought");
  release();
  const offer = button(tab, "Reload to use more cores");
  await offer.waitFor();
  assert.equal(await loads(tab), 1);

  await offer.click();
  await untilIsolated(tab);
  assert.equal(await field(tab, "Text to ask about").inputValue(), "Half a thought");
});

function hideRelaxedSimd() {
  const { validate } = WebAssembly;
  WebAssembly.validate = (bytes) => !`${bytes}`.includes("253,147,2") && validate(bytes);
}

/** Without threads for validating requests, with them for models, and the converter. */
const wasmOf = (tier: string) =>
  ["converter", `${tier}-threads`, tier].map((name) => `offhand-${name}.wasm`);

const wasmAmong = (urls: string[]) =>
  [...new Set(urls.map((url) => basename(url)))].filter((name) => name.endsWith(".wasm")).sort();

function storedUrls(page: Page) {
  return page.evaluate(async () => {
    const [name] = (await caches.keys()).filter((name) => name.startsWith("offhand-page"));
    return (await (await caches.open(name)).keys()).map(({ url }) => url);
  });
}

async function tierInUse(page: Page) {
  const footer = await page.getByText(/SIMD.*, \d+ thread/).innerText();
  return footer.startsWith("Relaxed") ? "relaxed-simd" : "simd128";
}

for (const hidden of [false, true]) {
  const browser = hidden ? "a browser without relaxed SIMD" : "this browser";
  test(`only the engine that ${browser} runs is stored, and it answers offline`, async (t) => {
    const prelude = hidden ? `(${hideRelaxedSimd})();` : "";
    const { page: blank, server, newTab } = await visit(t, { initScript: initScript + prelude });
    await blank.close();
    server.fault = on("service-worker.js", ({ response, body }) => {
      response.writeHead(200, { "content-type": "text/javascript" }).end(prelude + body);
    });
    const page = await newTab();
    await untilIsolated(page);
    await ask(page);
    const [tier, online] = [await tierInUse(page), await barsOf(page, "team")];
    if (hidden) assert.equal(tier, "simd128");
    assert.deepEqual(wasmAmong(await storedUrls(page)), wasmOf(tier));
    assert.deepEqual(wasmAmong(server.requests), wasmOf(tier));

    await server.close();
    await page.reload();
    await ask(page);
    assert.deepEqual(await barsOf(page, "team"), online);
  });
}

test("a browser whose tier has changed exchanges its stored engine on the next visit", async (t) => {
  const { page, server } = await visit(t, { serviceWorker: true, initScript });
  await untilIsolated(page);
  await ask(page);
  const tier = await tierInUse(page);
  const other = tier === "simd128" ? "relaxed-simd" : "simd128";
  await page.evaluate(
    async ([tier, other]) => {
      const [name] = (await caches.keys()).filter((name) => name.startsWith("offhand-page"));
      const cache = await caches.open(name);
      for (const { url } of (await cache.keys()).filter(({ url }) => url.includes(tier))) {
        await cache.add(url.replace(tier, other));
        await cache.delete(url);
      }
    },
    [tier, other],
  );
  assert.deepEqual(wasmAmong(await storedUrls(page)), wasmOf(other));

  await page.reload();
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  while ((await storedUrls(page)).some((url) => url.includes(other))) {
    await sleep(50, undefined, { signal: deadline });
  }
  assert.deepEqual(wasmAmong(await storedUrls(page)), wasmOf(tier));
  await server.close();
  await page.reload();
  await ask(page);
});

async function openProfile(t: TestContext, profile: string, url: string) {
  const browser = await launchProfile(profile);
  t.after(() => browser.close());
  const page = await browser.newPage();
  await watch(t, page, [new URL(url).origin]);
  await page.addInitScript(initScript);
  await page.goto(url);
  return { browser, page };
}

test("after one visit it answers with the server stopped and the browser restarted", async (t) => {
  const [site, profile] = [scratchFolder(), scratchFolder()];
  await writeSite(site, [await ensurePack("tiny")]);
  const { server, url } = await serveSite(t, site);
  const first = await openProfile(t, profile, url);
  await untilIsolated(first.page);
  await button(first.page, "Save").click();
  await ask(first.page);
  const online = await barsOf(first.page, "team");
  if (!isFirefox) {
    const tools = await first.browser.newCDPSession(first.page);
    assert.deepEqual((await tools.send("Page.getInstallabilityErrors")).installabilityErrors, []);
  }
  await first.browser.close();
  await server.close();

  const { page } = await openProfile(t, profile, `${url}index.html?from=bookmark`);
  await button(page, "Templates").click();
  await button(page.getByRole("list", { name: "Your templates" }), /^Support triage/).click();
  await button(page, "Ask").waitFor();
  await ask(page);
  assert.deepEqual(await barsOf(page, "team"), online);
  assert.equal(await loads(page), 1);
});

/** A page whose site has been written again since it opened. */
async function openOutdated(t) {
  const site = scratchFolder();
  const tiny = await ensurePack("tiny");
  await writeSite(site, [tiny]);
  const { server, url } = await serveSite(t, site);
  const { page } = await openProfile(t, scratchFolder(), url);
  await untilIsolated(page);
  await writeSite(site, [tiny, await ensurePack("all-minilm-l6-v2")]);
  return { site, server, page };
}

test("an update arrives whole or not at all, and waits for the user", async (t) => {
  const { server, page } = await openOutdated(t);

  server.fault = on("main.js", misbehave.html);
  const outcome = await page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    const worker = registration.installing;
    while (worker?.state === "installing") {
      await new Promise((changed) => worker.addEventListener("statechange", changed));
    }
    return registration.waiting ? "installed" : "refused";
  });
  assert.equal(outcome, "refused");

  server.fault = undefined;
  await page.getByRole("link", { name: "Ask" }).click();
  await sees(page, "A new version of this page is ready");
  await field(page, "What yes means").fill("asks for a refund");
  await ask(page);
  assert.equal(await page.getByLabel("Answer with").count(), 0, "this tab is still the old one");

  // Chromium can hang on a request that reaches the old worker as it stops, so it must not stop.
  // Firefox would report each request that the reload cuts as an error of the page.
  if (!isFirefox) {
    await page.evaluate(() => void setInterval(() => fetch("icon.svg").catch(() => undefined), 20));
  }
  await button(page, "Reload").click();
  await page.getByLabel("Answer with").waitFor();
  assert.equal(await field(page, "What yes means").inputValue(), "asks for a refund");
  await page.evaluate(async () => {
    const releases = async () => (await caches.keys()).filter((name) => name.includes("page"));
    while ((await releases()).length > 1) await new Promise((next) => setTimeout(next, 50));
  });
  assert.ok(await page.evaluate(async () => !!(await navigator.serviceWorker.ready).waiting));
  assert.equal(await page.getByText("A new version of this page").count(), 0);
  await server.close();
  await page.reload();
  await ask(page);
});

test("a second update follows the first in a tab that stays open", async (t) => {
  const { site, page } = await openOutdated(t);
  const update = async () => {
    await page.keyboard.press("Shift");
    await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
    await button(page, "Reload").click();
  };
  await update();
  await page.getByLabel("Answer with").waitFor();
  await writeSite(site, [await ensurePack("tiny")]);
  await update();
  await page.waitForFunction(() => sessionStorage.loads === "4");
  await button(page, /and ask$/).waitFor();
  assert.equal(await page.getByLabel("Answer with").count(), 0);
});

test("Reload brings the update even while the old worker cannot give way", async (t) => {
  const { server, page } = await openOutdated(t);
  await page.getByRole("link", { name: "Ask" }).click();
  await sees(page, "A new version of this page is ready");

  // A request that is never answered keeps the old worker at work.
  const isHeld = new Promise<void>((resolve) => {
    server.fault = async ({ path }) => {
      if (!path.endsWith("held.js")) return;
      resolve();
      await new Promise((closed) => page.once("close", closed));
    };
  });
  await page.evaluate(() => void fetch("app-0/held.js").catch(() => undefined));
  await isHeld;
  await button(page, "Reload").click();
  await page.getByLabel("Answer with").waitFor();
  assert.equal(await loads(page), 3);
});

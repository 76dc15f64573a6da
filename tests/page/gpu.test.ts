// The page on a software adapter, with models small enough for it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { shareLink } from "../../web/toolkit/templates/index.ts";
import { packed } from "../gpu/support.ts";
import { fixture } from "../sdk/support.ts";
import { isFirefox, PATIENCE_MS, SOFTWARE_GPU } from "../support/browser.ts";
import { scratchFolder, useEmptyCache } from "../support/packs.ts";
import { folderOf, smallBert } from "../support/small-models.ts";
import { templateOf } from "../toolkit/support.ts";
import { chooseFile, estimate, exported, TEAM } from "./batch-support.ts";
import { ask, assertAccessible, button, field, open, sees, useSite, writeSite } from "./support.ts";

useEmptyCache();
const skip = isFirefox && "Firefox has no software adapter";
const site = scratchFolder();
const [bert, llama] = [await packed(folderOf(smallBert())), await packed(fixture("tiny-llama"))];
const visit = useSite(() => writeSite(site, [bert, llama]).then(() => site), SOFTWARE_GPU);
const { hash } = new URL(await shareLink(templateOf(TEAM), "https://example.com/"));

/** The page leaves the choice to the SDK, which takes a software adapter only when asked to. */
function askForGpu() {
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (message) {
    if (message.method === "load") message.args.gpu = "asked";
    postMessage.call(this, message);
  };
}

async function breakGpu(page: Page) {
  for (const worker of page.workers()) {
    await worker.evaluate('GPUQueue.prototype.submit = () => { throw new Error("Unplugged") }; 0');
  }
}

const footer = (page: Page) => page.getByRole("contentinfo");

async function askAbout(page: Page, text: string) {
  await field(page, "Text to ask about").fill(text);
  await ask(page);
}

/** For each stored release, whether it holds the GPU's code. Opening a cache could make it anew. */
function releasesWithGpuCode(page: Page) {
  return page.evaluate(async () => {
    const url = new URL("sdk/offhand-webgpu.js", document.scripts[0].src);
    const names = (await caches.keys()).filter((name) => name.startsWith("offhand-page"));
    const found = await Promise.all(names.map((cacheName) => caches.match(url, { cacheName })));
    return found.map(Boolean);
  });
}

async function untilStored(page: Page, expected: boolean[]) {
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  while (`${await releasesWithGpuCode(page)}` !== `${expected}` && !deadline.aborted)
    await sleep(50);
  assert.deepEqual(await releasesWithGpuCode(page), expected);
}

/** After the first visit's reload. */
const untilOffline = (page: Page) =>
  page.waitForFunction(() => crossOriginIsolated).then(() => sees(page, "Opens offline"));

test("a visitor whose GPU is not used is told why, and gets none of its code", {
  skip,
}, async (t) => {
  const { page, server } = await visit(t, { hash, serviceWorker: true });
  await untilOffline(page);
  await askAbout(page, "the bill");
  await footer(page)
    .getByText(/SIMD.*thread/)
    .click();
  await footer(page).getByText("Technical details").click();
  await sees(footer(page), /adapter is software/);
  await assertAccessible(page);
  assert.deepEqual(
    server.requests.filter((path) => path.includes("webgpu")),
    [],
  );
});

test("a batch outlives its GPU, and the footer follows", { skip }, async (t) => {
  const { page } = await visit(t, { hash, initScript: askForGpu });
  await open(page, "Batch");
  const rows = Array.from({ length: 8 }, (_, row) => `the bill ${row}`);
  await chooseFile(page, "rows.csv", ["text", ...rows].join("\n"));
  await estimate(page);
  await sees(page, "for the other 2 rows");
  await sees(footer(page), /^WebGPU$/);

  await breakGpu(page);
  await button(page, "Run all rows").click();
  await sees(page, "Finished.");
  await sees(page, "probabilities differ slightly");
  await sees(footer(page), /SIMD.*thread/);
  assert.match(await footer(page).textContent(), /Unplugged/);
  assert.deepEqual(
    (await exported(page)).map(({ status }) => status),
    rows.map(() => "answered"),
  );
});

test("Generate's footer follows too", { skip }, async (t) => {
  const { page } = await visit(t, { hash: "#generate", initScript: askForGpu });
  await field(page, "Prompt").fill("Once");
  await field(page, "Token limit").fill("2");
  await button(page, /generate$/).click();
  await sees(page, "Tokens a second");
  await sees(footer(page), /^WebGPU$/);
  await breakGpu(page);
  await button(page, "Generate").click();
  await sees(footer(page), /SIMD.*thread/);
});

test("the GPU's code is kept once used, for working offline and in the next release", {
  skip,
}, async (t) => {
  const { page, server } = await visit(t, { hash, initScript: askForGpu, serviceWorker: true });
  await untilOffline(page);
  assert.deepEqual(await releasesWithGpuCode(page), [false]);
  await askAbout(page, "the bill");
  await untilStored(page, [true]);

  await writeSite(site, [bert]);
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await sees(page, "A new version of this page is ready");
  assert.deepEqual(await releasesWithGpuCode(page), [true, true]);

  await server.close();
  await Promise.all([page.waitForEvent("load"), button(page, "Reload").click()]);
  await untilStored(page, [true]);
  await askAbout(page, "the parcel");
  await sees(footer(page), /^WebGPU$/);
});

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pack } from "offhand";
import { formatBytes } from "../../web/page/ui/format.ts";
import { until } from "../server/support.ts";
import { isFirefox, launchBrowser } from "../support/browser.ts";
import { misbehave, on } from "../support/faults.ts";
import { scratchFolder, useEmptyCache } from "../support/packs.ts";
import { folderOf, smallAdapter, smallDeberta } from "../support/small-models.ts";
import { ask, button, field, sees, serveSite, watch, writeSite } from "./support.ts";

useEmptyCache();
const browser = await launchBrowser();
after(() => browser.close());

test("a pack that is replaced under the page is downloaded only after its size is shown", async (t) => {
  const base = smallDeberta({ max_position_embeddings: 512 });
  const [site, source] = [scratchFolder(), folderOf(base)];
  const adapters = [folderOf(smallAdapter(base, "decisions"))];
  const first = await pack(source, { out: scratchFolder(), adapters });
  const second = await pack(source, { out: scratchFolder(), adapters, bits: 32 });
  await writeSite(site, [first.out]);
  const { server, url } = await serveSite(t, site);
  const page = await browser.newPage();
  await watch(t, page, [server.url]);
  await page.goto(url);
  await page.waitForFunction(() => crossOriginIsolated && navigator.serviceWorker.controller);
  await ask(page);

  const manifest = server.requests.find((path) => path.endsWith("manifest.json"));
  cpSync(second.out, join(site, "models", manifest.split("/").at(-2)), { recursive: true });
  server.requests.length = 0;
  const parts = () => server.requests.filter((path) => path.endsWith(".bin"));
  await page.reload();
  await until(() =>
    page.evaluate(async () => {
      const stored = await (await caches.open("offhand-models-v1")).keys();
      return stored.some((request) => request.url.endsWith(".next"));
    }),
  );

  await page.reload();
  await button(page, `Download ${formatBytes(second.bytes)} and ask`).waitFor();
  assert.deepEqual(parts(), []);
  await ask(page);
  assert.equal(parts().length, second.parts);
});

test("after a crash the page leaves reloading to the SDK, which asks the host for no model", async (t) => {
  if (isFirefox) return t.skip("Playwright cannot run code in Firefox's workers");
  const base = smallDeberta({ max_position_embeddings: 512 });
  const adapters = [folderOf(smallAdapter(base, "decisions"))];
  const site = scratchFolder();
  await writeSite(site, [(await pack(folderOf(base), { out: scratchFolder(), adapters })).out]);
  const { server, url } = await serveSite(t, site);
  server.fault = on("service-worker.js", misbehave.notFound);
  const page = await browser.newPage();
  await watch(t, page, [server.url]);
  await page.goto(url);
  await ask(page);

  const trap = `const post = postMessage;
    void (postMessage = (message) =>
      post(message.value?.result?.answers ? { kind: "crash", cause: "unreachable" } : message))`;
  for (const worker of page.workers()) await worker.evaluate(trap);
  server.requests.length = 0;
  await field(page, "Text to ask about").fill("The invoice is wrong.");
  await button(page, "Ask").click();
  await sees(page, "The model stopped working");
  await field(page, "Text to ask about").fill("Where is my parcel?");
  await ask(page);
  assert.deepEqual(
    server.requests.filter((path) => /(manifest\.json|\.bin)$/.test(path)),
    [],
  );
});

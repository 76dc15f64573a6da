import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pack } from "offhand";
import { formatBytes } from "../../web/page/ui/format.ts";
import { until } from "../server/support.ts";
import { launchBrowser } from "../support/browser.ts";
import { scratchFolder, useEmptyCache } from "../support/packs.ts";
import { folderOf, smallAdapter, smallDeberta } from "../support/small-models.ts";
import { ask, button, serveSite, watch, writeSite } from "./support.ts";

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

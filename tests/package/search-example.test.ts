import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ensureHubFolder, hubCache } from "../../scripts/setup/hub.ts";
import { root } from "../../scripts/setup/paths.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { scratchFolder } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { installTarball, runIn, shareInstall, untilText } from "./support.ts";

test("the search example shows the passage that answers what is typed", async (t) => {
  const folder = scratchFolder();
  const filter = (path: string) => !/\/(node_modules|site)$/.test(path);
  cpSync(join(root, "docs/examples/search"), folder, { recursive: true, filter });
  shareInstall((await installTarball()).project, folder);
  const markup = "Our 🐈 cat sleeps in the <b>shop window</b> all day.";
  writeFileSync(join(folder, "articles/cat.txt"), `The cat\n\n${markup}\n`);
  await ensureHubFolder("all-minilm-l6-v2");
  const env = { HF_HUB_CACHE: hubCache, OFFHAND_CACHE: scratchFolder() };
  await runIn(folder, ["npm", "run", "build"], env);

  const server = await serve({ mounts: { "/repo/": join(folder, "site") } });
  const browser = await launchBrowser();
  t.after(() => Promise.all([browser.close(), server.close()]));
  const page = await openPage(await browser.newContext(), `${server.url}/repo/`);
  await untilText(page, "output", /stays on this device/);
  const box = page.getByRole("searchbox");
  const first = page.getByRole("listitem").first();
  const bestFor = async (query: string) => {
    await box.clear();
    await box.pressSequentially(query);
    await untilText(page, "output", new RegExp(`“${query}”`));
    return first.locator(".passage").textContent();
  };

  assert.match(await bestFor("when do I get my money back"), /^We refund the card.*order\.$/);
  assert.match(await bestFor("my knees hurt"), /^Set the saddle/);
  await first.locator("summary").click();
  assert.match(await first.locator("mark").innerText(), /^Set the saddle.*closer\.$/);
  assert.equal(await bestFor("is there a kitten in the store"), markup);

  await box.fill("who painted the Mona Lisa");
  await untilText(page, "output", /Nothing matches/);
  await box.fill("주문한 물건이 아직 도착하지 않았어요");
  await untilText(page, "output", /cannot read/);
  await box.clear();
  await untilText(page, "output", /stays on this device/);
  assert.equal(await page.getByRole("listitem").count(), 9);
});

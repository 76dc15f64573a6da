import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { formatBytes } from "../../web/page/ui/format.ts";
import { on } from "../support/faults.ts";
import { ensurePack, partFiles } from "../support/packs.ts";
import { ask, button, open, sees, usePage } from "./support.ts";

const visit = usePage();

async function bytesOf(paths: string[]) {
  const pack = await ensurePack("tiny");
  const parts = paths.filter((path) => path.endsWith(".bin"));
  return parts.reduce((sum, path) => sum + statSync(join(pack, basename(path))).size, 0);
}

const wholePack = async () => bytesOf(partFiles(await ensurePack("tiny")));

test("each view announces and fetches only what its task still needs", async (t) => {
  const { page, server } = await visit(t);
  const announced = await button(page, /^Download .* and ask$/).innerText();
  await ask(page);
  const first = await bytesOf(server.requests);
  const rest = (await wholePack()) - first;
  assert.equal(announced, `Download ${formatBytes(first)} and ask`);
  assert.ok(rest > 1e6);

  server.fault = ({ path, response }) => path.includes("/tiny/") && Boolean(response.destroy());
  await page.reload();
  await button(page, "Ask").click();
  await sees(page, "Answered by tiny");
  server.fault = undefined;
  await button(page, "Models").click();
  await sees(page.getByRole("dialog"), "for Ask, Batch");
  await page.keyboard.press("Escape");

  await open(page, "Tools");
  const run = button(page, /^Download .* and run$/);
  await run.waitFor();
  assert.equal(await bytesOf(server.requests), first, "opening a view downloads nothing");
  const label = await run.innerText();
  await run.click();
  await sees(page, /^On this device$/);
  const second = (await bytesOf(server.requests)) - first;
  assert.equal(label, `Download ${formatBytes(second)} and run`);

  await open(page, "Extract");
  await button(page, `Download ${formatBytes(rest - second)} and extract`).click();
  await sees(page, /^(Up to date|Check it: .*)$/);
  assert.equal(await bytesOf(server.requests), first + rest);

  await page.evaluate(() => {
    new MutationObserver(() => {
      if (document.querySelector(".load-progress")) document.body.dataset.reloaded = "yes";
    }).observe(document.body, { childList: true, subtree: true });
  });
  await open(page, "Ask");
  await page.getByRole("checkbox", { name: "Ask as I type" }).waitFor();
  assert.equal(await page.locator("body").getAttribute("data-reloaded"), null);
});

test("an index without the tasks' sizes announces the whole pack", async (t) => {
  const { page, server } = await visit(t);
  server.fault = on("index.json", ({ response, body }) => {
    const index = JSON.parse(`${body}`, (key, value) => (key === "costs" ? undefined : value));
    response.writeHead(200).end(JSON.stringify(index));
  });
  await page.reload();
  await button(page, `Download ${formatBytes(await wholePack())} and ask`).waitFor();
});

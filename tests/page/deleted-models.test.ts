// Nothing is downloaded but by a control that shows the size.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { chooseFile, estimate, useBatchView, view } from "./batch-support.ts";
import { evict } from "./eviction.ts";
import { ask, assertSound, button, open, sees, type Visit } from "./support.ts";

const openBatch = useBatchView();

const parts = ({ requests }: Visit["server"]) => requests.filter((path) => path.endsWith(".bin"));

test("a model that another tab deletes pauses a batch, which loses nothing", async (t) => {
  const { page, server, newTab, mock, sent, relayOn } = await openBatch(t);
  await relayOn();
  await chooseFile(page, "rows.csv", `text\n${"billing\n".repeat(12)}`);
  await page.getByRole("checkbox", { name: /^tiny/ }).check();
  await estimate(page);
  await sees(page, "for the other 6 rows");

  // The relay holds a row back, so that the deletion falls within the run.
  const gate = new EventEmitter();
  const deleted = once(gate, "open");
  await page.route(`${mock.url}/**`, (route) => deleted.then(() => route.continue()));
  await button(page, "Send and run all rows").click();
  const other = await newTab();
  await button(other, "Models").click();
  await button(other, /^Delete/).click();
  server.requests.length = 0;
  await page.getByText(/SIMD.*thread/).waitFor({ state: "detached" });
  gate.emit("open");

  await sees(page, "The model is no longer stored in this browser.");
  await sees(page, "7 of 12 rows");
  await assertSound(page);
  assert.deepEqual(parts(server), []);
  await button(page, /^Download \d+ MB, send and resume$/).click();
  await sees(page, "Finished.");
  assert.equal(sent().length, 12);
  assert.equal(await view(page).getByRole("alert").count(), 0);
});

test("a model that vanishes unannounced is not fetched by warming or by a stale button", async (t) => {
  const { page, server, relayOn } = await openBatch(t);
  await open(page, "Ask");
  await ask(page);
  await open(page, "Batch");
  await page.reload();
  await chooseFile(page, "rows.csv", "text\nbilling");
  await button(page, "Estimate the time").click({ trial: true });
  await evict(page);
  server.requests.length = 0;
  await estimate(page);
  await sees(page, "The model is no longer stored in this browser.");
  await button(page, /^Download \d+ MB and estimate the time$/).waitFor();
  assert.deepEqual(parts(server), []);

  await open(page, "Ask");
  await ask(page);
  await page.getByRole("checkbox", { name: "Ask as I type" }).check();
  await evict(page, ".bin");
  server.requests.length = 0;
  // Turning a relay on and off loads the models anew.
  await relayOn();
  await button(page, /^Turn off/).click();
  await button(page, /^Download \d+ MB and ask$/).waitFor();
  assert.deepEqual(parts(server), []);
});

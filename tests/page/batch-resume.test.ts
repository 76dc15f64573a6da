import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import {
  cellsOf,
  chooseFile,
  estimate,
  exported,
  storedBatches,
  TEAM,
  useBatchView,
  view,
} from "./batch-support.ts";
import { button, sees } from "./support.ts";

const open = useBatchView();

const numbered = (rows: number) =>
  ["text,team", ...Array.from({ length: rows }, (_, row) => `billing ${row},billing`)].join("\n");

async function statuses(page: Page) {
  const counts: Record<string, number> = {};
  for (const { status } of await exported(page)) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

async function until(condition: () => boolean) {
  while (!condition()) await sleep(20);
}

/** A batch on the mock that has had its estimate, and so has six rows finished. */
async function estimated(t, rows: number, options = {}) {
  const opened = await open(t, [TEAM], options);
  await opened.relayOn();
  await chooseFile(opened.page, "rows.csv", numbered(rows));
  await estimate(opened.page);
  await sees(opened.page, "for the other");
  return opened;
}

test("a batch can be exported mid-run, cancelled, and resumed after a reload", async (t) => {
  const { page, mock, sent, relayOn } = await estimated(t, 30);
  mock.fault = "hang";
  await button(page, "Send and run all rows").click();
  await until(() => sent().length === 7);
  assert.deepEqual(await statuses(page), { answered: 6, "not run": 24 });
  await button(page, "Cancel").click();
  await sees(page, "Paused.");

  mock.fault = undefined;
  await page.reload();
  await sees(page, "6 of 30 rows");
  await sees(page, /The relay to .* is off/);
  assert.ok(await button(page, "Resume").isDisabled());
  await relayOn();
  assert.equal(sent().length, 7);
  await button(page, "Send and resume").click();
  await sees(page, "Finished.");
  assert.deepEqual(await statuses(page), { answered: 30 });
  assert.equal(sent().length, 31, "only the cancelled row was asked twice");
});

test("a local batch resumes after a reload, belongs to one tab, and stays discarded", async (t) => {
  const { page, newTab } = await open(t);
  await chooseFile(page, "rows.csv", numbered(10));
  await estimate(page);
  await sees(page, "for the other 4 rows");
  await page.reload();
  await button(page, "Resume").click();
  await sees(page, "Finished.");
  await sees(page, "10 of 10");

  await page.context().addInitScript(() => {
    if (!navigator.locks) return; // Firefox also runs this in the blank page of a new tab.
    const request = navigator.locks.request.bind(navigator.locks);
    navigator.locks.request = (...args) =>
      request(...args).finally(() => Object.assign(globalThis, { lockRefused: true }));
  });
  const other = await newTab("#batch");
  await other.waitForFunction(() => "lockRefused" in globalThis);
  await sees(other, "Drop a CSV");
  await other.close();

  await button(page, "Change settings").click();
  await button(page, "Delete the answers").click();
  await sees(page, "10 rows, 2 columns");
  const { batches, rows } = await storedBatches(page);
  assert.deepEqual([batches, rows], [[], []]);
});

test("an outage stops the run, failed rows can be retried, and turning the relay off pauses", async (t) => {
  const { page, mock, sent, relayOn } = await estimated(t, 30);
  mock.fault = 500;
  await button(page, "Send and run all rows").click();
  await sees(page, "failed 10 rows in a row");
  assert.deepEqual(await statuses(page), { answered: 6, failed: 10, "not run": 14 });
  mock.fault = "hang";
  await button(page, "Send and resume").click();
  await until(() => sent().length === 17);
  await button(page, /^Turn off/).click();
  await sees(page, "Paused.");
  mock.fault = undefined;
  await relayOn();
  await button(page, "Send and retry 10 failed rows").click();
  await sees(page, "Finished.");
  assert.deepEqual(await statuses(page), { answered: 30 });
});

test("with storage blocked, a batch still runs and says that it is not saved", async (t) => {
  const initScript = () => {
    IDBFactory.prototype.open = () => {
      throw new DOMException("Denied", "SecurityError");
    };
  };
  const { page } = await estimated(t, 8, { initScript });
  await sees(page, "a reload would lose these answers");
  await button(page, "Send and run all rows").click();
  await sees(page, "Finished.");
  assert.deepEqual(await statuses(page), { answered: 8 });
});

test("batches that a newer page saved are left alone", async (t) => {
  const initScript = () => void (location.host && indexedDB.open("offhand-batches", 99));
  const { page } = await open(t, [TEAM], { initScript });
  await sees(page, "A newer version of this page has saved batches here");
});

test("with 10,000 rows the document stays small, and the page answers during the run", async (t) => {
  const { page, sent } = await estimated(t, 10_000);
  await button(page, "Send and run all rows").click();
  await button(page, "Later rows").click();
  await sees(page, /^21–/);
  await page.getByRole("link", { name: "Ask" }).click();
  const before = sent().length;
  await until(() => sent().length > before + 20);
  await page.getByRole("link", { name: "Batch" }).click();
  await button(page, "Cancel").click();
  await sees(page, "Paused.");
  assert.equal((await cellsOf(page, /by row$/)).length, 21);
  assert.ok((await view(page).locator("*").count()) < 500);
  const { answered, "not run": rest } = await statuses(page);
  assert.ok(answered > 40);
  assert.equal(answered + rest, 10_000);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { unzipSync, zipSync } from "fflate";
import type { Page } from "playwright-core";
import { until } from "../server/support.ts";
import { noul, workbook } from "../toolkit/support.ts";
import {
  cellsOf,
  chooseFile,
  estimate,
  exported,
  select,
  storedBatches,
  TEAM,
  useBatchView,
  view,
} from "./batch-support.ts";
import { assertSound, button, sees, turnRelayOn } from "./support.ts";

const open = useBatchView();

const preview = async (page: Page) => (await cellsOf(page, "First rows of the file")).slice(1);
const checkbox = (page: Page, name: string | RegExp) =>
  view(page).getByRole("checkbox", { name, exact: true });

test("no row is lost, cut or merged, and what is in doubt is asked before a run", async (t) => {
  const context = { viewport: { width: 360, height: 800 } };
  const { page, relayOn, sent } = await open(t, [TEAM], { context });
  await relayOn();
  await chooseFile(page, "bare.csv", "Wrong invoice,billing\nLate parcel,shipping");
  await sees(page, "2 rows, 2 columns");

  await chooseFile(page, "rows.tsv", 'id\ttext\n1\t"Never closed\n2\tIt is 5"');
  await sees(page, "unmatched quotation mark");
  assert.deepEqual(await preview(page), [
    ["1", '"Never closed'],
    ["2", 'It is 5"'],
  ]);

  await chooseFile(page, "doubt.csv", "Broken\nThe parcel is late.");
  await sees(page, "could be column names, or the first row");
  assert.equal(await button(page, /estimate the time$/).count(), 0);
  assert.doesNotMatch((await view(page).textContent()) ?? "", /--/);
  await assertSound(page);
  await button(page, "It is a row").click();
  await sees(page, "2 rows, 1 column");

  const lines = ["Hi, my parcel is late", "Hello, the invoice is wrong"];
  await chooseFile(page, "messages.txt", lines.join("\n"));
  await sees(page, lines[0]);
  await estimate(page);
  await sees(page, "Finished.");
  assert.deepEqual(new Set(sent().map(({ state }) => state)), new Set(lines));
});

test("the reader of workbooks is fetched when one is opened, and is there offline", async (t) => {
  const { page, server } = await open(t, [noul("spam"), TEAM]);
  const fetched = () => server.requests.filter((path) => path.includes("workbook")).length;
  assert.equal(fetched(), 0);
  await chooseFile(page, "password.xlsx", workbook("password.xlsx"));
  await sees(page, "has a password");
  await chooseFile(page, "months.xlsx", workbook("months.xlsx"));
  await button(page, "Read April & May").click();
  await sees(page, "2 rows, 2 columns");
  assert.equal(fetched(), 1);
  await select(page, "Sheet").selectOption("March");
  await sees(page, "1 row, 3 columns");
  await assertSound(page);

  // Left to itself, the library would inflate a part of this size in a worker of its own making.
  const padding = Buffer.from(`<a>${"a ".repeat(500_000)}</a>`);
  const large = zipSync({ ...unzipSync(workbook("tickets.xlsx")), "xl/padding.xml": padding });
  await chooseFile(page, "tickets.xlsx", Buffer.from(large));
  await sees(page, "3 rows, 6 columns");
  assert.deepEqual(
    [await select(page, "team").inputValue(), await select(page, "spam").inputValue()],
    ["2", ""],
  );

  const stored = await open(t, [TEAM], { serviceWorker: true });
  await stored.page.waitForFunction(() => navigator.serviceWorker.controller);
  await stored.server.close();
  await stored.page.reload();
  await chooseFile(stored.page, "tickets.xlsx", workbook("tickets.xlsx"));
  await sees(stored.page, "3 rows, 6 columns");
});

test("choices outlive another encoding and a reload, until the file is discarded", async (t) => {
  const { page } = await open(t);
  await chooseFile(page, "march.csv", "Subject,Body,Desk,Zone\nCafé,Wrong invoice,billing,north");
  await checkbox(page, "Subject").check();
  await select(page, "team").selectOption({ label: "Desk" });
  await select(page, "Figures by group").selectOption({ label: "Zone" });
  await checkbox(page, /reversed/).check();
  await select(page, "Encoding").selectOption("utf-16be");
  await checkbox(page, "Subject").waitFor({ state: "detached" });
  await select(page, "Encoding").selectOption("windows-1252");

  async function assertChosen() {
    await sees(page, "CafÃ©");
    assert.deepEqual(
      await Promise.all([
        checkbox(page, "Subject").isChecked(),
        select(page, "team").inputValue(),
        select(page, "Figures by group").inputValue(),
        checkbox(page, /reversed/).isChecked(),
      ]),
      [true, "2", "3", true],
    );
  }
  await assertChosen();
  await until(
    async () => (await storedBatches(page)).choices[0]?.options.encoding === "windows-1252",
  );
  await page.reload();
  await assertChosen();

  await button(page, "Discard").click();
  await sees(page, "Drop a CSV");
  assert.deepEqual(await storedBatches(page), { batches: [], choices: [], files: [], rows: [] });
});

test("each tab gets its own batch back, and a closed tab's can be opened in another", async (t) => {
  const { page, newTab, relayOn, mock } = await open(t);
  await relayOn();
  await chooseFile(page, "first.csv", "text\nbilling");
  await estimate(page);
  await sees(page, "Finished.");

  const other = await newTab("#batch");
  await turnRelayOn(other, mock.url);
  await chooseFile(other, "second.csv", "text\nshipping\nshipping too");
  await estimate(other);
  await sees(other, "Finished.");
  await Promise.all([page.reload(), other.reload()]);
  await sees(page, "1 of 1 row");
  await sees(other, "2 of 2 rows");

  await other.close();
  await page.waitForFunction(async () => (await navigator.locks.query()).held?.length === 1);
  await page.reload();
  await sees(page, "1 of 1 row");
  await sees(page, "2 rows done");
  assert.equal(await button(page, /^Open /).count(), 1);
  await assertSound(page);
  await button(page, "Open second.csv").click();
  await button(page, "Open first.csv").waitFor();
  assert.deepEqual(
    (await exported(page)).map(({ text, status }) => `${text}: ${status}`),
    ["shipping: answered", "shipping too: answered"],
  );
  await sees(await newTab("#batch"), "1 of 1 row");
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { choice, score } from "../toolkit/support.ts";
import {
  cellsOf,
  chooseFile,
  estimate,
  exported,
  select,
  TEAM,
  useBatchView,
  view,
} from "./batch-support.ts";
import { assertAccessible, button, sees } from "./support.ts";

const open = useBatchView();

const TICKETS = `id,message,team
1,"My invoice is wrong, I was billed twice.",Billing
2,The parcel was never shipped.,shipping
3,,billing
4,<img src=x> Shipping of my package is delayed.,billing
5,too,many,cells
6,=SUM(1) billing question about my bill,billing
7,${"shipping ".repeat(13_000)},shipping
8,Which courier ships my parcel?,sales
9,I need a copy of the bill.,billing
10,When will you ship the box?,shipping
`;

test("a dropped file is estimated, run past its bad rows, graded and exported", async (t) => {
  const { page } = await open(t);
  await sees(page, "Drop a CSV");
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "tickets.csv"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, TICKETS);
  await sees(page, "1 row will be skipped. Line 6 has 4 cells");
  await sees(page, 'Line 9 expects "sales"');
  await button(page, /^Download \d+ MB and estimate the time$/).click();
  await sees(page, /About .* for the other 4 rows/);
  await button(page, "Run all rows").click();
  await sees(page, "Finished.");

  const [, summary] = await cellsOf(page, "Summary by backend");
  assert.match(summary.join(), /^tiny,7,1,0,2,[\d.]+ m?s,[\d.]+ m?s$/);
  assert.equal(await view(page).getByRole("definition").first().textContent(), "71.4% 5 of 7");
  assert.deepEqual((await cellsOf(page, /^Confusion matrix/)).slice(1), [
    ["billing", "3", "1", "0"],
    ["shipping", "0", "2", "1"],
  ]);
  await sees(page.getByRole("article", { name: "team" }), "<img src=x> Shipping of my package");
  await page.getByRole("radio", { name: "Not answered" }).check();
  await sees(page, "Line 4 has no text.");
  assert.deepEqual(
    (await cellsOf(page, /by row$/)).map(([line]) => line),
    ["Line", "4", "6", "8"],
  );

  const rows = await exported(page);
  assert.deepEqual(
    rows.map(({ id }) => Number(id)),
    [1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
  );
  assert.deepEqual(
    [rows[5].message[0], rows[5]["team answer"], rows[6].status],
    ["'", "billing", "refused"],
  );
});

test("an Excel file needs its encoding chosen, and unclear level numbers are asked about", async (t) => {
  const { page, relayOn, sent } = await open(t, [TEAM, score("size", "small", "medium", "large")]);
  await relayOn();
  const excel =
    "March;;;\r\n;;;\r\nSubject;Body;Desk;Size\r\nCaf\xe9;shipping, medium;SHIPPING;2\r\n";
  await chooseFile(page, "march.csv", Buffer.from(excel, "latin1"));
  await sees(page, "The file is not utf-8 text");
  await select(page, "Encoding").selectOption("windows-1252");
  await sees(page, "Took line 3 as the header");
  await page.getByRole("checkbox", { name: "Subject" }).check();
  await select(page, "team").selectOption({ label: "Desk" });
  await sees(page, "count from 0 or from 1");
  assert.ok(await button(page, /estimate the time$/).isDisabled());
  await select(page, "Lowest size is").selectOption({ label: "1" });
  await estimate(page);
  await sees(page, "Finished.");
  assert.deepEqual(
    sent().map(({ state }) => state),
    [{ Subject: "Café", Body: "shipping, medium" }],
  );
  const [row] = await exported(page);
  assert.deepEqual([row.Subject, row["team correct"], row["size correct"]], ["Café", "yes", "yes"]);
});

test("backends are compared on the same rows, and a relay is offered only while it is on", async (t) => {
  const { page, relayOn, sent } = await open(t);
  const lines = ["My invoice is wrong", "shipping ".repeat(13_000)].map((text) =>
    JSON.stringify({ text }),
  );
  await chooseFile(page, "rows.jsonl", lines.join("\n"));
  const backends = page.getByRole("group", { name: "Who answers" });
  await sees(backends, "tiny");
  assert.equal(await backends.getByText("remote").count(), 0);
  await relayOn();
  await backends.getByRole("checkbox", { name: /^tiny/ }).check();
  await backends.getByRole("checkbox", { name: /reversed/ }).check();
  await sees(page, /text of up to six rows go to http:\/\/127/);
  assert.deepEqual(sent(), []);
  await estimate(page);
  await sees(page, "Finished.");
  const summary = await cellsOf(page, "Summary by backend");
  assert.deepEqual(
    summary.map((cells) => cells.slice(1, 3)),
    [
      ["Answered", "Refused"],
      ["1", "1"],
      ["2", "0"],
    ],
  );
  // The mock takes the first option when the text names none, so it depends on the order.
  const named = view(page).locator("dl > div", { hasText: /reversed|Same as/ });
  const figures = await named.getByRole("definition").allTextContents();
  assert.deepEqual(figures, ["0.0% 0 of 1", "50.0% 1 of 2", "100.0% 1 of 1"]);
  assert.equal(sent().length, 4);
  await assertAccessible(page);
});

test("questions that no row could be asked are refused before a batch is made", async (t) => {
  const { page, relayOn, sent } = await open(t, [choice("team", "same", "same")]);
  await relayOn();
  await chooseFile(page, "one.csv", "text\nHello");
  await estimate(page);
  await sees(view(page).getByRole("alert"), /same|twice|repeat/);
  await button(page, "Edit questions").click();
  await sees(page, "Ask typed questions");
  assert.deepEqual(sent(), []);
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 360],
] as const) {
  test(`works by keyboard with no axe violations, ${colorScheme} at ${width} pixels`, async (t) => {
    const context = { colorScheme, viewport: { width, height: 800 } };
    const { page, relayOn } = await open(t, [TEAM, score("size", "small", "large")], { context });
    await relayOn();
    async function check() {
      await assertAccessible(page);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    }
    async function tabTo(label: RegExp) {
      const focused = () =>
        page.evaluate(() => document.activeElement?.closest("button")?.textContent ?? "");
      for (let presses = 0; !label.test(await focused()); presses++) {
        assert.ok(presses < 40, `Tab never reached ${label}`);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    }
    await check();
    await tabTo(/^Try sample tickets$/);
    await sees(page, "18 rows, 4 columns");
    await check();
    await tabTo(/estimate the time$/);
    await sees(page, "for the other 12 rows");
    // The focus has followed to the button that goes on.
    await page.keyboard.press("Enter");
    await sees(page, "Finished.");
    await check();
    await tabTo(/^Discard$/);
    await sees(page, "Discard this batch?");
    await tabTo(/^Delete the answers$/);
    await view(page).locator("input[type=file]:focus").waitFor();
  });
}

test("a file that is still being read is not dropped by the search for a kept batch", async (t) => {
  const initScript = () => {
    const read = Blob.prototype.arrayBuffer;
    const shown = new Promise((resolve) => {
      globalThis.finishReading = resolve;
    });
    File.prototype.arrayBuffer = function () {
      return shown.then(() => read.call(this));
    };
  };
  const { newTab } = await open(t, [TEAM], { initScript });
  const page = await newTab();
  await chooseFile(page, "slow.csv", "text\nMy invoice is wrong\nWhere is my parcel?");
  await page.getByRole("link", { name: "Batch" }).click();
  await view(page).waitFor();
  await page.evaluate(() => {
    // Effects have run once two frames have been drawn.
    requestAnimationFrame(() => requestAnimationFrame(() => globalThis.finishReading()));
  });
  await sees(page, "slow.csv");
});

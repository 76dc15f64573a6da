import assert from "node:assert/strict";
import { test } from "node:test";
import { unzipSync, zipSync } from "fflate";
import { openTable, type ReadOptions, TABLE_LIMITS } from "../../web/toolkit/batch/index.ts";
import { grid, workbook } from "./support.ts";

const open = (name: string, options?: ReadOptions) => openTable(name, workbook(name), options);

const TICKETS = [
  ["id", "message", "label", "opened", "paid", "amount"],
  ["1", 'My invoice is wrong,\nit says "€5" & more', "billing", "2026-03-01", "TRUE", "0.3"],
  ["123456789012345", "The parcel is late.", "shipping", "2026-03-02 14:35:07", "FALSE", "-1234.5"],
  ["3", "Where is my parcel?", "shipping", "09:20:00", "30:00:00", ""],
];

test("a sheet is read from under its title, with each type of cell as text", async () => {
  const table = await open("tickets.xlsx");
  assert.deepEqual(grid(table), TICKETS);
  assert.deepEqual(
    table.rows.map(({ line }) => line),
    [4, 6, 7],
  );
  assert.deepEqual(table.notes, [
    'Took line 3 as the header, and left out 1 row above it ("Tickets, March").',
  ]);
  assert.deepEqual(grid(await openTable("-", workbook("tickets.xlsx"))), TICKETS);
});

test("dates count from 1904 where the workbook says so, in either spelling", async () => {
  const parts = unzipSync(workbook("tickets.xlsx"));
  const book = Buffer.from(parts["xl/workbook.xml"]).toString();
  for (const [flag, date] of [
    ["1", "2030-03-02"],
    ["true", "2030-03-02"],
    ["false", "2026-03-01"],
  ]) {
    const marked = book.replace("<workbookPr ", `<workbookPr date1904="${flag}" `);
    const file = zipSync({ ...parts, "xl/workbook.xml": Buffer.from(marked) });
    assert.equal(grid(await openTable("a.xlsx", file))[1][3], date, flag);
  }
});

test("of several sheets the user chooses one, which need have no header", async () => {
  await assert.rejects(open("months.xlsx"), /has 2 sheets/);
  const march = await open("months.xlsx", { sheet: "march" });
  assert.deepEqual(grid(march)[1], ["My invoice is wrong.", "billing", ""]);
  assert.match(march.notes[0], /formulas have no result/);
  assert.deepEqual(grid(await open("months.xlsx", { sheet: "April & May" })).slice(1), [
    ["The parcel was never shipped.", "shipping"],
    ["I was billed twice, again.", "billing"],
  ]);
  await assert.rejects(open("months.xlsx", { sheet: "June" }), /It has "March", "April & May"/);
});

test("a workbook that cannot be read is refused with its cause", async () => {
  await assert.rejects(open("password.xlsx"), /has a password/);
  await assert.rejects(open("old.xls"), /old \.xls workbook\. Save it as \.xlsx/);
  await assert.rejects(open("stray-cell.xlsx"), /spans over 10,000,000 cells/);
  await assert.rejects(openTable("a.xlsx", Buffer.from("text\nHi")), /not an \.xlsx file/);
  const other = zipSync({ "content.xml": Buffer.from("<a/>") });
  await assert.rejects(openTable("a.ods", other), /not an \.xlsx file/);
  await assert.rejects(openTable("a.xlsx", workbook("tickets.xlsx").subarray(0, 3000)), /damaged/);
});

test("a damaged byte is refused, or changes no cell", async () => {
  const whole = workbook("tickets.xlsx");
  for (let offset = 4; offset < whole.length; offset += 11) {
    const damaged = Uint8Array.from(whole);
    damaged[offset] ^= 4;
    await openTable("a.xlsx", damaged).then(
      (table) => assert.deepEqual(grid(table), TICKETS, `byte ${offset}`),
      (error) => assert.match(error.message, /damaged|not an \.xlsx file|unpacks to over/),
    );
  }
});

test("a small file that unpacks past the limit is refused", async () => {
  const padding = new Uint8Array(TABLE_LIMITS.inflatedBytes);
  const parts = { ...unzipSync(workbook("tickets.xlsx")), "xl/padding.xml": padding };
  await assert.rejects(openTable("a.xlsx", zipSync(parts, { level: 1 })), /unpacks to over 100 MB/);
});

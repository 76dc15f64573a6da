import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { ensurePack } from "../support/packs.ts";
import { NOW } from "./support.ts";

const tiny = await load({ model: await ensurePack("tiny"), tasks: ["extract"], threads: 1 });
const standard = await load({
  model: await ensurePack("standard"),
  tasks: ["extract"],
  threads: 1,
});
after(() => Promise.all([tiny.dispose(), standard.dispose()]));

const [string, number, integer, boolean] = ["string", "number", "integer", "boolean"].map(
  (type) => ({ type }),
);
const date = { type: "string", format: "date" };
const object = (properties) => ({ type: "object", properties });
const array = (items, rest = {}) => ({ type: "array", items, ...rest });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const read = (offhand, text, properties, locale = "en-US") =>
  offhand.extract({ text, schema: object(properties), now: NOW, locale });

const items = array(object({ name: string, quantity: integer, price: number }));
const PARTS = [
  { name: "hinge", quantity: 5, price: 120 },
  { name: "Nuts & bolts, 8 mm", quantity: 12, price: 7.5 },
];
const TABLES = {
  Markdown:
    "| Part | Qty | Price |\n|---|--:|--:|\n| hinge | 5 | 120 |\n| Nuts & bolts, 8 mm | 12 | 7.50 |",
  CSV: 'Order of May,,\r\nPART,QTY,PRICE\r\nhinge,5,120\r\n,,\r\n"Nuts & bolts, 8 mm",12,7.50\r\n',
  "CSV with decimal commas": "Price;Qty;Part\n120,00;5;hinge\n7,50;12;Nuts & bolts, 8 mm",
  TSV: "Part\tQty\tPrice\tAmount\nhinge\t5\t£120\t£600\nNuts & bolts, 8 mm\t12\t£7.50\t£90\nTotal\t\t\t£690",
  HTML: "<table><tr><th>Part<th>Qty<th>Price<tr><td><b>hinge</b><td>5<td>120<tr><td>Nuts &amp; bolts, 8 mm<td>12<td>7.50</table>",
  "aligned columns":
    "Part                Qty  Price\nhinge                 5    120\nNuts & bolts, 8 mm   12   7.50",
};

for (const [name, offhand] of Object.entries({ tiny, standard })) {
  for (const [kind, text] of Object.entries(TABLES)) {
    test(`${name} reads the rows of ${kind}`, async () => {
      const { value, fields } = await read(offhand, text, { items });
      assert.deepEqual(value.items, PARTS);
      assert.equal(text.slice(...fields["/items/1/quantity"].span), "12");
    });
  }

  test(`${name} gives all 50 numbers of a list`, async () => {
    const numbers = times(50, (index) => ((index * 37) % 113) + 1);
    for (const joint of [", ", "\n", "\n- "]) {
      const text = `Readings:${joint.replace(",", "")}${numbers.join(joint)}`;
      const { value } = await read(offhand, text, { readings: array(number) });
      assert.deepEqual(value.readings, numbers);
    }
  });

  test(`${name} takes only what is ticked`, async () => {
    const amenities = array({ enum: ["parking", "garden", "pool", "lift"] });
    for (const text of [
      "Parking ❌\nGarden ✅\nPool ❌\nLift ✅",
      "Amenities: ☐ parking ☑ garden ☐ pool ☑ lift",
      "- [ ] Parking\n- [x] Garden\n- [ ] Pool\n- [X] Lift",
    ]) {
      const listed = await read(offhand, text, { amenities });
      assert.deepEqual(listed.value.amenities, ["garden", "lift"], text);
      const { value } = await read(offhand, text, { pool: boolean, has_lift: boolean });
      assert.deepEqual(value, { pool: false, has_lift: true }, text);
    }
  });
}

test("a table of 2,000 rows costs the model no more than one of 20", async () => {
  const rows = times(2000, (index) => ({ name: "Widget", quantity: (index % 9) + 1, price: 2.5 }));
  const of = (count) => {
    const lines = rows.slice(0, count).map((row) => Object.values(row).join(","));
    return read(tiny, ["Product,Quantity,Price", ...lines].join("\n"), { items });
  };
  const [few, many] = [await of(20), await of(2000)];
  assert.deepEqual(many.value.items, rows);
  assert.equal(many.usage.input_tokens, few.usage.input_tokens);
});

test("a field is found in any row of a long table that fills no array", async () => {
  const rows = times(20, (index) => `Note ${index}\tnone`);
  rows[11] = "Invoice number\tINV-7731";
  const { value } = await read(standard, rows.join("\n"), { invoice_number: string, items });
  assert.equal(value.invoice_number, "INV-7731");
});

test("a column's cells settle each other's dates, and take their header's unit", async () => {
  const text = "Name\tPaid\tJoined\tBag (g)\nAda\tyes\t03/04/2026\t500\nBo\tN\t25/04/2026\t1250";
  const members = array(object({ name: string, paid: boolean, joined: date, bag_kg: number }));
  assert.deepEqual((await read(standard, text, { members })).value.members, [
    { name: "Ada", paid: true, joined: "2026-04-03", bag_kg: 0.5 },
    { name: "Bo", paid: false, joined: "2026-04-25", bag_kg: 1.25 },
  ]);
});

test("each table goes to the array that its caption names", async () => {
  const text =
    "Income\nname,amount\nSalary,3000\nBonus,500\n\nExpenses\nname,amount\nRent,1200\nFood,300";
  const rows = array(object({ name: string, amount: number }));
  const { value } = await read(standard, text, { income: rows, expenses: rows });
  const names = (own) => own.map(({ name }) => name).join();
  assert.deepEqual([names(value.income), names(value.expenses)], ["Salary,Bonus", "Rent,Food"]);
});

test("a cell names its option exactly, signs and all", async () => {
  const marks = array(object({ name: string, grade: { enum: ["A", "A-", "B", "B-"] } }));
  const { value } = await read(tiny, "Name,Grade\nAda,A-\nBo,b\nCy,B-", { marks });
  assert.deepEqual(
    value.marks.map(({ grade }) => grade),
    ["A-", "B", "B-"],
  );
});

test("a cell or a line that is not read costs the record its confidence", async () => {
  for (const odd of ["saw,2.5,9", "saw,1,Call 0800", "saw, big,1,9"]) {
    const text = `name,quantity,price\nnut,1,2\n${odd}\npin,3,4`;
    assert.ok((await read(standard, text, { items })).confidence < 0.6, odd);
  }
});

test("a table's total fills its own field", async () => {
  const { value } = await read(standard, TABLES.TSV, { items, total: number });
  assert.deepEqual(value, { items: PARTS, total: 690 });
});

test("each line of a list is one item", async () => {
  const text = "Order\n- 2 x Trail Flask 750ml at $18.00\n- Gift card, $25.00\n- 3 x Map at $4.50";
  assert.deepEqual((await read(standard, text, { items })).value.items, [
    { name: "Trail Flask 750ml", quantity: 2, price: 18 },
    { name: "Gift card", price: 25 },
    { name: "Map", quantity: 3, price: 4.5 },
  ]);
});

test("a sum goes to the field that its label names", async () => {
  const text = "Lamp - 2 @ $40.00\n\nSubtotal $80.00\nDiscount $5.00\nTotal $75.00";
  assert.deepEqual((await read(standard, text, { subtotal: number })).value, { subtotal: 80 });
});

test("an address is found whole over its lines", async () => {
  const text = "Ship to:\nAda Obi\n14 Mill Road\nLeeds LS1 4AB\n\nThanks for your order.";
  const { value } = await read(standard, text, { name: string, address: string });
  assert.deepEqual(value, { name: "Ada Obi", address: "14 Mill Road\nLeeds LS1 4AB" });
});

test("a value of 450 words is found whole", async () => {
  const long = times(
    30,
    (i) => `The crew walked part ${i} of the line and found the fence in order.`,
  ).join(" ");
  const form = await read(tiny, `Site: North field\nNotes: ${long}\nInspector: Jo Bell`, {
    notes: string,
  });
  assert.equal(form.value.notes, long);
  const letter = await read(tiny, `Dear team,\n\n${long}\n\nRegards,\nJo`, { body: string });
  assert.equal(letter.value.body, long);
});

test("a format or a pattern proposes its own values", async () => {
  const text = "Dear Al,\n\nIt leaves today (XK-20931). If it is late, tell **help@example.com**.";
  const { value } = await read(tiny, text, {
    code: { type: "string", pattern: "^[A-Z]{2}-\\d{5}$" },
    email: { type: "string", format: "email" },
  });
  assert.deepEqual(value, { code: "XK-20931", email: "help@example.com" });
});

test("a reply outweighs its history, which still gives what the reply does not", async () => {
  const text =
    "Make it 6 guests, please.\n\n-----Original Message-----\nFrom: Al\n\nWe have 4 guests booked in Lisbon.";
  const { value } = await read(standard, text, { guests: integer, city: string });
  assert.deepEqual(value, { guests: 6, city: "Lisbon" });
});

test("a date that is read in part, or not at all, is not a confident answer", async () => {
  for (const text of [
    "The fee is due a fortnight before the eve of Diwali.",
    "The fee is due on the second payday after April 1.",
  ]) {
    const schema = { ...object({ due: date }), required: ["due"] };
    const { missing, fields } = await standard.extract({ text, schema, now: NOW });
    assert.ok(missing.length > 0 || fields["/due"].confidence < 0.5, text);
  }
});

test("a time from now fills a required date-time", async () => {
  const when = { type: "string", format: "date-time" };
  const schema = { ...object({ when }), required: ["when"] };
  const now = "2026-03-11T10:00:00Z";
  const { value } = await standard.extract({ text: "I'll be back in 5 minutes", schema, now });
  assert.deepEqual(value, { when: "2026-03-11T10:05:00Z" });
});

test("a schema that is cached gives the same answer as one that is not", async () => {
  const properties = { supplier: { ...string, description: "Read here alone" }, total: number };
  const text = "Harbour Supplies\nTotal: $1,250.00";
  const [first, second] = [await read(tiny, text, properties), await read(tiny, text, properties)];
  assert.deepEqual({ ...second, provenance: null }, { ...first, provenance: null });
});

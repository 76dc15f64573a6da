import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { failure } from "../sdk/support.ts";
import { ensurePack } from "../support/packs.ts";
import { isValid, NOW } from "./support.ts";

const tiny = await load({ model: await ensurePack("tiny"), tasks: ["extract"], threads: 1 });
const standard = await load({ model: await ensurePack("standard"), tasks: ["extract"] });
after(() => Promise.all([tiny.dispose(), standard.dispose()]));

const INVOICE = {
  type: "object",
  properties: {
    customer: { type: "string", description: "Name of the customer" },
    total: { type: "number", description: "Amount to pay" },
    due: { type: "string", format: "date", description: "When payment is due" },
    email: { type: "string", format: "email" },
  },
  required: ["customer", "total"],
};
const BILL = "Invoice for Zoë Okafor. The total is $1,250.50, due on 3 July 2026.";

for (const [name, offhand] of Object.entries({ tiny, standard })) {
  test(`${name} fills a record, and leaves out what the text does not give`, async () => {
    const { value, missing, fields } = await offhand.extract({ text: BILL, schema: INVOICE });
    assert.deepEqual(value, { customer: "Zoë Okafor", total: 1250.5, due: "2026-07-03" });
    assert.deepEqual(missing, []);
    assert.deepEqual(
      Object.values(fields).map(({ span }) => BILL.slice(...span)),
      ["Zoë Okafor", "1,250.50", "3 July 2026"],
    );
  });
}

test("reports a required field that is absent", async () => {
  const text = "Invoice for Zoë Okafor, due tomorrow.";
  const { value, missing } = await tiny.extract({ text, schema: INVOICE, now: NOW });
  assert.deepEqual([value, missing], [{ customer: "Zoë Okafor", due: "2026-06-16" }, ["/total"]]);
});

test("locale decides the marks in a number, unless the text does", async () => {
  const totalOf = async (amount, locale) => {
    const text = `Invoice for Zoë Okafor. The total is ${amount}.`;
    return (await standard.extract({ text, schema: INVOICE, locale })).value.total;
  };
  assert.equal(await totalOf("1.250", "en-US"), 1.25);
  assert.equal(await totalOf("1.250", "de-DE"), 1250);
  assert.equal(await totalOf("1,250.00", "de-DE"), 1250);
  await assert.rejects(totalOf("1", "de_DE"), { code: "invalid_request", message: /BCP 47/ });
});

test("reports the items that it has no room for", async () => {
  const guests = { type: "array", items: { type: "string" }, description: "Names of the guests" };
  const read = (more) =>
    standard.extract({
      text: "The guests are Maria, Tom and Priya.",
      schema: { type: "object", properties: { guests: { ...guests, ...more } } },
    });
  assert.equal("dropped" in (await read({})), false);
  const { value, dropped, confidence } = await read({ maxItems: 2 });
  assert.equal(value.guests.length, 2);
  assert.deepEqual(dropped, [{ pointer: "/guests", count: 1, reason: "too_many" }]);
  assert.ok(confidence <= 0.5);
});

test("fills nested objects and arrays of objects", async () => {
  const object = (properties) => ({
    type: "object",
    properties,
    required: Object.keys(properties),
  });
  const schema = object({
    address: object({ street: { type: "string" }, city: { type: "string" } }),
    items: {
      type: "array",
      items: object({ product: { type: "string" }, quantity: { type: "integer" } }),
    },
  });
  const text = "Please send 2 lamps and 6 chairs to 14 Mill Road, Leeds.";
  const { value } = await standard.extract({ text, schema });
  assert.deepEqual(value, {
    address: { street: "14 Mill Road", city: "Leeds" },
    items: [
      { product: "lamps", quantity: 2 },
      { product: "chairs", quantity: 6 },
    ],
  });
  assert.ok(isValid(schema, value));
});

test("reads a long text whole, wherever the values are", async () => {
  const sentence = "The weather stayed mild, and the meeting went on much as it always does. ";
  const padding = sentence.repeat(30);
  for (const text of [
    `${BILL} ${padding}${padding}`,
    `${padding}${BILL} ${padding}`,
    padding + padding + BILL,
  ]) {
    const { value, fields } = await tiny.extract({ text, schema: INVOICE });
    assert.deepEqual([value.total, value.due], [1250.5, "2026-07-03"]);
    assert.equal(text.slice(...fields["/total"].span), "1,250.50");
  }
});

test("reads a schema that takes several passes", async () => {
  const colours = Array.from({ length: 150 }, (_, i) => `shade_${i}`);
  const properties = { colour: { enum: [...colours, "turquoise"] }, ...INVOICE.properties };
  const text = `${BILL} The colour is turquoise.`;
  const { value } = await tiny.extract({ text, schema: { ...INVOICE, properties } });
  assert.deepEqual([value.colour, value.total], ["turquoise", 1250.5]);
});

test("refuses more work than its limit, and cuts nothing", async () => {
  const request = { text: BILL.repeat(3000), schema: INVOICE };
  const { details } = await failure(tiny.extract(request), "ineligible", "too_much_work");
  assert.ok(details.work > details.work_limit);
});

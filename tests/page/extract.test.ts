import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { startMock } from "../support/mock-backends.ts";
import { useEmptyCache } from "../support/packs.ts";
import { row } from "./forms-support.ts";
import {
  assertSound,
  button,
  copiedCode,
  field,
  runSnippet,
  sees,
  turnRelayOn,
  usePage,
} from "./support.ts";

const visit = usePage();
useEmptyCache();

const marked = async (page: Page, selector = "mark") =>
  (await page.locator(`.source ${selector}`).allTextContents()).join("");

test("the model reads a record, and each value's source is marked", async (t) => {
  const { page } = await visit(t, { hash: "#extract" });
  const properties = {
    nights: { type: "integer", description: "The number of nights" },
    email: { type: "string", format: "email", description: "An email address" },
  };
  await field(page, "Text to read").fill("👩‍👩‍👧 We would like to stay for three nights.");
  await field(page, "Schema as JSON").fill(
    JSON.stringify({ type: "object", properties, required: ["nights", "email"] }),
  );
  await button(page, /^Download .* and extract$/).click();
  await sees(page, /^Check it: 1 field missing/);
  await sees(row(page, "nights"), "from “three");
  await sees(row(page, "nights"), /\d%$/);
  await sees(row(page, "email"), "missing");
  assert.match(await marked(page), /^three/);
  await assertSound(page);
  assert.deepEqual(JSON.parse(await runSnippet(await copiedCode(page))).value, { nights: 3 });

  await field(page, "Text to read").fill("Something else");
  await sees(page, "Out of date");
  assert.match(await marked(page), /^three/, "the marks stay on the text that was read");
});

test("the worked example is an invoice, read with its line items", async (t) => {
  const { page } = await visit(t, { hash: "#extract" });
  await button(page, /^Download .* and extract$/).click();
  await sees(row(page, "number"), "INV-2041");
  await sees(row(page, "items.1.description"), "Vinyl banner 3 m");
  await sees(row(page, "items.2.quantity"), "40");
  await sees(row(page, "items.2.unit_price"), "1.25");
  await sees(row(page, "total"), "319.2");
  await assertSound(page);
});

test("sources may overlap, and the text stays exactly the text", async (t) => {
  const mock = await startMock({ provider: "openai-chat" });
  t.after(() => mock.close());
  const context = { viewport: { width: 320, height: 800 } };
  const { page } = await visit(t, { hash: "#extract", allow: [mock.url], context });
  await button(page, "Switch between light and dark").click();
  const text = `🎉🎉 <b>Ann</b> of  New York Pizza 🍕\n<script>${"x".repeat(60)}</script>`;
  const record = { "a/b": "<b>Ann</b>", city: "New York", shops: [{ name: "York Pizza 🍕" }] };
  const string = { type: "string" };
  const shop = { type: "object", properties: { name: string, phone: string }, required: ["phone"] };
  const properties = {
    "a/b": string,
    city: string,
    shops: { type: "array", items: shop },
    note: string,
  };
  await field(page, "Text to read").fill(text);
  await field(page, "Schema as JSON").fill(JSON.stringify({ type: "object", properties }));
  await turnRelayOn(page, mock.url);
  assert.equal(mock.requests.length, 0);
  mock.script.content = JSON.stringify(record);
  await button(page, "Send and extract").click();

  await sees(row(page, "shops.0.phone"), "missing");
  await sees(page, "Optional, and not found: note");
  assert.equal(await page.locator(".source").textContent(), text);
  assert.equal(await marked(page, "[data-shared]"), "York");
  for (const [name, source] of [
    ["a/b", record["a/b"]],
    ["city", "New York"],
    ["shops.0.name", "York Pizza 🍕"],
  ]) {
    await row(page, name).hover();
    await page.locator(".picked", { hasText: source.slice(-3) }).waitFor();
    assert.equal(await marked(page, ".picked"), source);
  }
  await assertSound(page);
});

test("a long schema scrolls in its editor, with none of it out of reach", async (t) => {
  const { page } = await visit(t, { hash: "#extract" });
  const hidden = await field(page, "Schema as JSON").evaluate((area) =>
    [area, area.parentElement].map((each) => each.scrollHeight > each.clientHeight),
  );
  assert.deepEqual(hidden, [false, true]);
});

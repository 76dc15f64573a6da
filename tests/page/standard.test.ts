import assert from "node:assert/strict";
import { test } from "node:test";
import { STARTERS } from "../../web/toolkit/templates/index.ts";
import { ask, barsOf, button, field, problemOf, sees, usePage, verdictOf } from "./support.ts";

const visit = usePage(["standard"]);

test("the standard model answers the worked example on a plain host", async (t) => {
  const { page } = await visit(t);
  assert.equal(await page.evaluate(() => crossOriginIsolated), false);
  await ask(page);
  await sees(page, "Answered by standard");
  assert.equal(await verdictOf(page, "team"), "billing");
  assert.equal(await verdictOf(page, "refund"), "yes");
  const [lowest, , highest] = await barsOf(page, "urgency");
  assert.ok(highest[1] > lowest[1]);

  const text = field(page, "Text to ask about");
  await text.fill("My parcel has not arrived. Could you tell me where it is?");
  await ask(page);
  assert.equal(await verdictOf(page, "team"), "shipping");
  assert.equal(await verdictOf(page, "refund"), "no");

  await text.fill("삼월 요금이 두 번 청구되었습니다. 환불해 주세요.");
  assert.notEqual(await problemOf(text), "");

  await text.fill("");
  for (const { template } of STARTERS.slice(1)) {
    await button(page, "Templates").click();
    await button(page, new RegExp(`^${template.name}`)).click();
    await ask(page);
  }
});

test("it runs the home's suggestions, and says which part of a request gave no call", async (t) => {
  const { page } = await visit(t, { hash: "#tools" });
  await button(page, /^Download .* and run$/).click();
  await sees(page, "The bedroom lights are at 30%.");
  await button(page, "Turn on the kitchen lights and play some jazz").click();
  await sees(page, "Playing “jazz”.");
  await field(page, "Request").fill("Set the heating to 22 degrees and order me a pizza");
  await page.keyboard.press("Enter");
  await sees(page, /No call for order me a pizza/);
  await sees(page, "Heating 22 °C");
});

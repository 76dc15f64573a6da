import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { SCHEMA_STARTERS, TOOL_STARTERS } from "../../web/toolkit/templates/index.ts";
import { recordStatus, say } from "./forms-support.ts";
import { assertSound, button, field, open, sees, usePage } from "./support.ts";

const visit = usePage(["standard"]);

const SUGGESTED = {
  "Turn on the kitchen lights and play some jazz": [
    'switch_lights(room: "kitchen", state: "on")',
    'play_music(music: "jazz")',
  ],
  "Close the blinds": ['move_blinds(action: "close")'],
  "Set the heating to 22 degrees": ["set_thermostat(temperature: 22)"],
  "Order me a pizza": [],
};

const RECORDS: Record<string, object> = {
  invoice: {
    number: "INV-2041",
    supplier: "Harbour Print Ltd",
    customer: "Fernleigh Garden Centre",
    address: "9 Orchard Lane\nBath BA2 6PW",
    due: "2027-02-03",
    items: [
      { description: "A5 flyers, 500 pack", quantity: 2, unit_price: 48 },
      { description: "Vinyl banner 3 m", quantity: 1, unit_price: 120 },
      { description: "Seed labels", quantity: 40, unit_price: 1.25 },
    ],
    total: 319.2,
  },
  booking: {
    name: "Marta Okafor",
    city: "Lisbon",
    room: "double",
    arrival: "2027-05-14",
    nights: 3,
    budget: 1250,
    email: "marta.okafor@example.com",
  },
};

async function assertCalls(page: Page, words: string, calls: string[]) {
  const heading = page.getByRole("heading", { name: words, exact: true });
  const turn = page.getByRole("article").filter({ has: heading });
  await turn.waitFor();
  assert.deepEqual(await turn.locator(".call > code").allTextContents(), calls);
  assert.doesNotMatch((await turn.textContent()) ?? "", /doubtful|Not sure|No call for/);
  assert.equal(await turn.locator(".doubtful").count(), 0);
}

async function openStarter(page: Page, name: string) {
  await button(page, "Templates").click();
  await button(page, new RegExp(`^${name}`)).click();
}

test("the standard model gets every example of Tools and Extract right, with no doubt", async (t) => {
  const { page } = await visit(t, { hash: "#tools" });
  const [home, assistant] = TOOL_STARTERS;
  await button(page, /^Download .* and run$/).click();
  await assertCalls(page, home.sample, ['dim_lights(room: "bedroom", brightness: 30)']);
  assert.deepEqual(await page.locator(".ideas button").allTextContents(), Object.keys(SUGGESTED));
  for (const [words, calls] of Object.entries(SUGGESTED)) {
    await button(page, words).click();
    await assertCalls(page, words, calls);
    if (words !== "Close the blinds") continue;
    await button(page, "bedroom").click();
    await assertCalls(page, "bedroom", ['move_blinds(room: "bedroom", action: "close")']);
  }

  await t.test("a value out of bounds is named, and a converted one is rounded", async () => {
    const question = page.locator(".follow-up");
    await say(page, "Set the heating to 50 degrees");
    await sees(question, "“50” does not fit.");
    await sees(question, "needs a number, from 5 to 30.");
    await assertSound(page);
    await say(page, "forty five");
    await sees(question, "“forty five” does not fit.");
    await say(page, "Set the heating to 70 °F");
    await sees(page, "set_thermostat(temperature: ≈21.11)");
    await sees(page, "The heating is set to 21.1 °C.");
    await sees(page, "Heating 21.1 °C");
  });

  await openStarter(page, assistant.template.name);
  await field(page, "Request").press("Enter");
  await assertCalls(page, assistant.sample, [
    "set_timer(minutes: 12)",
    'add_to_shopping_list(item: "oat milk")',
  ]);

  await open(page, "Extract");
  for (const { key, template } of SCHEMA_STARTERS) {
    await openStarter(page, template.name);
    await button(page, /extract$/i).click();
    const json = await page.locator(".record-json").textContent();
    assert.deepEqual(JSON.parse(json ?? ""), RECORDS[key]);
    await sees(recordStatus(page), /^(Up to date|Check it)/);
    assert.equal(await recordStatus(page).textContent(), "Up to date");
  }
});

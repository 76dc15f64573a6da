import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { useEmptyCache } from "../support/packs.ts";
import { say, withChatRelay } from "./forms-support.ts";
import {
  assertSound,
  button,
  copiedCode,
  download,
  field,
  open,
  problemOf,
  runSnippet,
  sees,
  usePage,
} from "./support.ts";

const visit = usePage();
const visitWithRelay = withChatRelay(visit);
useEmptyCache();

const home = (page: Page) => page.getByRole("region", { name: "Home" });
const room = (page: Page, name: string) =>
  home(page).getByRole("listitem").filter({ hasText: name });
const threshold = (page: Page) => page.getByRole("slider");

test("the model's calls control the home, and it asks for what is missing", async (t) => {
  const { page } = await visit(t, { hash: "#tools" });
  await threshold(page).fill("0");
  await button(page, /^Download .* and run$/).click();
  await sees(room(page, "bedroom"), "Lights 30%");
  await sees(page, /^On this device$/);
  assert.match(await runSnippet(await copiedCode(page)), /^Run dim_lights .*'bedroom'.*30/);

  await say(page, "Close the blinds");
  await sees(page, "What should “room” be?");
  await button(page, "living room").click();
  await sees(room(page, "living room"), "Blinds closed");
  await sees(room(page, "bedroom"), "Blinds open");
  await assertSound(page);
});

test("an unsure call waits for the user, and holds back the calls after it", async (t) => {
  const context = { viewport: { width: 320, height: 800 } };
  const { page, mock } = await visitWithRelay(t, { context });
  await button(page, "Switch between light and dark").click();
  await button(page, "Close the blinds").click();
  assert.equal(mock.requests.length, 0, "a suggestion is not sent by itself");

  const song = `<img src=x> ${"la".repeat(40)}`;
  mock.script.calls = [
    ["switch_lights", { room: "kitchen", state: "on" }],
    ["set_thermostat", { temperature: 28 }],
    ["play_music", { music: song }],
    ["move_blinds", { action: "open" }],
  ];
  await say(page, "Do four things");
  await sees(page, "Waits for the call before it.");
  await sees(room(page, "kitchen"), "Lights off");
  await button(page, "Do it").click();
  await sees(room(page, "kitchen"), "Lights 100%");
  await assertSound(page);
  await threshold(page).fill("0");
  await button(page, "Skip").click();
  await sees(home(page), `Playing ${song}`);
  await sees(home(page), "Heating 20 °C");
  await assertSound(page);

  mock.script = { content: "I cannot." };
  await say(page, "Order a pizza");
  await sees(page, "No call:");
  assert.match(mock.requests.at(-1)?.text ?? "", /unfinished.*move_blinds/);
  await sees(page, "What should “room” be?");
});

test("a problem in the tools is marked at its place, and nothing is sent", async (t) => {
  const { page, mock } = await visitWithRelay(t);
  await page.getByRole("radio", { name: "Edit JSON" }).check();
  const tools = field(page, "Tools as JSON");
  const marked = () => page.locator(".definition mark").textContent();
  await tools.fill('[\n{"name": "a"}\n{"name": "b"}]');
  assert.match(await problemOf(tools), /^Line 3: A comma is missing/);

  await tools.fill('[{"name": "a"},\n{"name": 7}]');
  await sees(page, /^Line 2: /);
  assert.equal(await marked(), '"name"');

  await tools.fill(
    '[{"name": "a", "inputSchema": {"properties": {"b":\n\n\n{"contains": {"minimum": 1}}}}}]',
  );
  await button(page, "Send and run").click();
  await sees(page, "Put right what is marked in the tools");
  assert.equal(await marked(), '"contains"');
  assert.equal(mock.requests.length, 0);
});

test("tools and schemas are saved, exported and shared, and open in their own view", async (t) => {
  const { page, newTab } = await visit(t, { hash: "#tools" });
  const unfinished = '[ {"name": "10"},\n  {"name": "é 😀"';
  await field(page, "Request").fill("A private request");
  await page.getByRole("radio", { name: "Edit JSON" }).check();
  await field(page, "Tools as JSON").fill(unfinished);
  await button(page, "Save").click();
  await button(page, "Share").click();
  const friend = await newTab(new URL(await field(page, "Link").inputValue()).hash);
  assert.equal(await field(friend, "Tools as JSON").inputValue(), unfinished);

  await open(friend, "Extract");
  await button(friend, "Save").click();
  await button(friend, "Templates").click();
  const { text } = await download(button(friend, "Export all"));
  const kinds = JSON.parse(text).templates.map(({ kind }: { kind: string }) => kind);
  assert.deepEqual(kinds, ["call", "extract"]);
  assert.doesNotMatch(text, /private|Okafor/);
  await button(friend.getByRole("list", { name: "Your templates" }), /^A small home/).click();
  await field(friend, "Tools as JSON").waitFor();
  await sees(friend, /^Saved$/);
});

// What Tools and Extract say of doubt, defaults and missing values, and the code that they copy.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { useEmptyCache } from "../support/packs.ts";
import { recordStatus, row, say, withChatRelay } from "./forms-support.ts";
import {
  assertSound,
  button,
  copiedCode,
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

const object = (properties: object, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
});
const string = { type: "string" };
const followUp = (page: Page) => page.locator(".follow-up");
const latestTurn = (page: Page) => page.getByRole("log").getByRole("article").first();

async function setTools(page: Page, tools: unknown) {
  await page.getByRole("radio", { name: "Edit JSON" }).check();
  await field(page, "Tools as JSON").fill(JSON.stringify(tools, null, 1));
}

test("a record's heading names its doubts, and a default is marked as one", async (t) => {
  const context = { locale: "en-GB", timezoneId: "Pacific/Kiritimati" };
  const { page } = await visit(t, { hash: "#extract", context });
  const schema = {
    ...object({
      ordered: { type: "string", format: "date", description: "The day of the order" },
      delivery: { type: "string", format: "date", description: "The day of delivery" },
      distance_km: { type: "number" },
      contact: { $ref: "#/$defs/contact" },
      backup: { type: ["string", "null"], format: "email" },
      version: { const: 2 },
    }),
    $defs: { contact: { type: "string", format: "email", default: "desk@example.com" } },
  };
  await field(page, "Text to read").fill(
    "Ordered on 03/04/2026. The delivery is tomorrow. The distance is 5 miles.",
  );
  await field(page, "Schema as JSON").fill(JSON.stringify(schema));
  await button(page, /^Download .* and extract$/).click();
  await sees(recordStatus(page), /^Check it: .*doubtful, 1 default used/);
  await sees(row(page, "ordered"), /^doubtful$/);
  await sees(row(page, "contact"), /^default$/);
  await sees(row(page, "backup"), /^empty$/);
  await sees(row(page, "version"), /^fixed$/);
  await sees(row(page, "distance_km"), "≈8.05");
  await assertSound(page);

  const shown = JSON.parse((await page.locator(".record-json").textContent()) ?? "");
  assert.equal(shown.ordered, "2026-04-03");
  // Kiritimati is always a day ahead of this zone.
  const elsewhere = { TZ: "Pacific/Pago_Pago", LC_ALL: "en_US.UTF-8" };
  assert.deepEqual(JSON.parse(await runSnippet(await copiedCode(page), elsewhere)).value, shown);

  const colours = { type: "array", items: string, maxItems: 2, description: "The colours" };
  await field(page, "Text to read").fill("The colours are red, green and blue.");
  await field(page, "Schema as JSON").fill(JSON.stringify(object({ colours })));
  await button(page, "Extract").click();
  await sees(recordStatus(page), /^Check it: 1 value left out, low confidence overall$/);
  await assertSound(page);
});

test("a question outlasts a reply that gives nothing, and the code repeats the reply", async (t) => {
  const { page } = await visit(t, { hash: "#tools" });
  const room = { type: "string", enum: ["kitchen", "bedroom"] };
  const remind = { type: "string", format: "email", default: "me@example.com" };
  const parameters = object({ room, remind });
  await setTools(page, { name: "close_blinds", description: "Close the blinds", parameters });
  await page.getByRole("slider").fill("0");
  await field(page, "Request").fill("Close the blinds");
  await button(page, /^Download .* and run$/).click();
  await sees(followUp(page), "What should “room” be?");
  await sees(latestTurn(page), /^default$/);

  await say(page, "hmm");
  await sees(latestTurn(page), "neither answers the question");
  await button(followUp(page), "kitchen").click();
  await sees(latestTurn(page), "Accepted.");
  await sees(latestTurn(page), /^default$/);
  await assertSound(page);
  await field(page, "Request").fill("Typed, and not run");
  assert.match(await runSnippet(await copiedCode(page)), /^Run close_blinds .*'kitchen'/);

  await say(page, "Close the blinds please");
  await followUp(page).waitFor();
  await say(page, "never mind");
  await sees(latestTurn(page), "The question is dropped.");
  assert.equal(await followUp(page).count(), 0);
});

test("a question is a sentence for any argument, and states what fits", async (t) => {
  const { page, mock } = await visitWithRelay(t);
  const most = Number.MAX_SAFE_INTEGER;
  const cases: [name: string, schema: object, value: unknown, asked: RegExp][] = [
    ["to", { ...string, format: "email" }, "a@b.org", /^What should “to” be\?.*an email address/],
    [
      "from",
      { ...string, title: "Sender", description: "Who signs it" },
      "Al",
      /“Sender” be\?.*Who signs it/,
    ],
    ["isActive", { type: "boolean" }, true, /^Should “is active” be yes or no\?/],
    [
      "user_id",
      { type: "integer", minimum: 1, maximum: most },
      1,
      /“user id” be\?.*a whole number, at least 1\./,
    ],
    [
      "on",
      { ...string, format: "date", title: "Which day?" },
      "2027-01-02",
      /^Which day\?.*a date/,
    ],
    ["stops", { type: "array", items: { $ref: "#/$defs/stop" } }, [], /“stops” be\?.*a list/],
  ];
  const code = { allOf: [{ type: "string", minLength: 3, maxLength: 3 }] };
  const inputSchema = {
    ...object(Object.fromEntries(cases.map(([name, schema]) => [name, schema]))),
    $defs: {
      stop: { ...object({ airportCode: code, note: string }, ["airportCode"]), title: "Stop" },
    },
  };
  await setTools(page, { tools: [{ name: "send", inputSchema }] });
  const given: Record<string, unknown> = {};
  for (const [name, , value, asked] of cases) {
    mock.script.calls = [["send", given]];
    await say(page, `Before ${name}`);
    assert.match((await followUp(page).textContent()) ?? "", asked);
    given[name] = value;
  }
  mock.script.calls = [["send", { ...given, stops: [{ note: "first" }] }]];
  await say(page, "One stop");
  await sees(followUp(page), "What should “airport code” of item 1 of “stops” be?");
  await sees(followUp(page), "text, exactly 3 characters long");
  await assertSound(page);

  mock.script.calls = [["send", { stops: [{ airportCode: "LIS" }] }]];
  await say(page, "A guess");
  assert.equal(await followUp(page).count(), 0);
  await button(page, "Skip").click();
  await sees(followUp(page), "“airport code”");
  await button(page, "Never mind").click();
  await followUp(page).waitFor({ state: "detached" });
});

test("one tool, or an MCP server's list, is read, marked at its place and copied", async (t) => {
  const { page, mock } = await visitWithRelay(t);
  const tool = { name: "ring", title: "Ring", inputSchema: object({}), annotations: {} };
  const wrappers = [
    (one: object) => one,
    (one: object) => ({ type: "function", function: one }),
    (one: object) => ({ tools: [one] }),
    (one: object) => ({ jsonrpc: "2.0", id: 1, result: { tools: [one], nextCursor: "2" } }),
  ];
  mock.script.calls = [["ring", {}]];
  for (const [index, wrap] of wrappers.entries()) {
    await setTools(page, wrap({ ...tool, description: 7 }));
    await problemOf(field(page, "Tools as JSON"));
    assert.equal(await page.locator(".definition mark").textContent(), '"description"');
    await setTools(page, wrap(tool));
    await sees(page, /^1 tool$/);
    await say(page, `Ring ${index}`);
    await sees(latestTurn(page), "ring()");
  }
  assert.equal(await runSnippet(await copiedCode(page)), "Confirm ring {}\n");
});

test("neither view runs on nothing, fails silently, or outlives its template", async (t) => {
  const { page, mock } = await visitWithRelay(t);
  await page.getByRole("radio", { name: "Edit JSON" }).check();
  for (const [view, text, json, verb, idle] of [
    ["Tools", "Request", "Tools as JSON", "run", "None yet"],
    ["Extract", "Text to read", "Schema as JSON", "extract", "Not read yet"],
  ]) {
    await open(page, view);
    const run = button(page, `Send and ${verb}`);
    const before = mock.requests.length;
    await field(page, text).fill(" ");
    await run.click();
    await sees(page.getByRole("alert"), /^Type .* first\.$/);

    await field(page, text).fill("Some words");
    const sound = await field(page, json).inputValue();
    await field(page, json).fill("{");
    await run.click();
    await sees(page.getByRole("alert"), "Put right what is marked");
    assert.equal(mock.requests.length, before);

    await field(page, json).fill(sound);
    mock.fault = "hang";
    const sent = page.waitForRequest((request) => request.url().endsWith("/chat/completions"));
    await run.click();
    await sent;
    await button(page, "Templates").click();
    await button(page, "New").click();
    await sees(page, idle);
    assert.equal(
      await page.locator("[aria-invalid=true]:visible, .notice.error:visible").count(),
      0,
    );
  }
});

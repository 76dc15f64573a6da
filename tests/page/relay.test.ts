import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { type Mock, type MockOptions, startMock } from "../support/mock-backends.ts";
import { ask, button, field, problemOf, sees, turnRelayOn, usePage, verdictOf } from "./support.ts";

const visit = usePage();
const KEY = "sk-only-in-memory";

async function mockFor(t: TestContext, options: MockOptions = {}) {
  const mock = await startMock(options);
  t.after(() => mock.close());
  return mock;
}

const posts = (mock: Mock) => mock.requests.filter(({ method }) => method === "POST");

test("nothing is sent until the user has been told, has turned it on and asks", async (t) => {
  const mock = await mockFor(t, { apiKey: KEY });
  const { page, server } = await visit(t, { allow: [mock.url] });
  const { host } = new URL(mock.url);
  await button(page, "Relay off").click();
  await field(page, "Address").fill(mock.url);
  await sees(page, `What will be sent to ${host}:`);
  await page.getByLabel(/^API key/).fill(KEY);
  await button(page, `Turn on for ${host}`).click();
  await sees(page.getByRole("region", { name: "Relays that are on" }), host);

  await field(page, "Level 1").fill("");
  await problemOf(field(page, "Level 1"));
  await field(page, "Level 1").fill("soon");
  await field(page, "Text to ask about").fill("A technical matter.");
  assert.deepEqual(mock.requests, []);

  await ask(page);
  assert.equal(await verdictOf(page, "team"), "technical");
  await sees(page, `at ${host}`);
  await sees(page, /^Remote$/);
  assert.equal(posts(mock).length, 1);
  assert.equal(posts(mock)[0].headers.authorization, `Bearer ${KEY}`);
  assert.ok(!server.requests.some((path) => path.endsWith(".bin")), "no model was downloaded");
});

test("the key is never stored, and neither another tab nor a reload has the relay", async (t) => {
  const mock = await mockFor(t, { apiKey: KEY });
  const { page, newTab } = await visit(t, { allow: [mock.url] });
  await turnRelayOn(page, mock.url, KEY);
  await ask(page);
  await button(page, "Save").click();
  const kept = await page.evaluate(() =>
    JSON.stringify([
      { ...localStorage },
      { ...sessionStorage },
      location.href,
      document.body.innerHTML,
    ]),
  );
  assert.match(kept, /offhand:template:/);
  assert.ok(!kept.includes(KEY));

  await page.reload();
  for (const tab of [page, await newTab()]) {
    await button(tab, /^Download \d+ MB and ask$/).waitFor();
    await button(tab, "Relay off").waitFor();
  }
});

test("a relay that is on sees only what is routed to it, and attempts are shown", async (t) => {
  const mock = await mockFor(t);
  const other = await mockFor(t);
  const { page } = await visit(t, { allow: [mock.url, other.url] });
  await turnRelayOn(page, mock.url);
  await page.getByLabel("Answer with").selectOption("tiny");
  await ask(page);
  await field(page, "Text to ask about").fill("A shipping matter. ".repeat(4000));
  await button(page, "Ask").click();
  await sees(page, "No answer");
  assert.deepEqual(mock.requests, []);

  const fallback = page.getByLabel(/^If it cannot answer/);
  await fallback.check();
  await ask(page);
  const attempts = page.getByRole("list", { name: "Attempts" }).getByRole("listitem");
  assert.match(
    (await attempts.allTextContents()).join("\n"),
    /tiny: no answer.*too long.*\n.*: answered/,
  );

  await field(page, "Text to ask about").fill("Hello.");
  await page.getByLabel("When to ask the next").selectOption("0.9");
  await ask(page);
  await sees(page, "tiny: was unsure");

  await turnRelayOn(page, other.url);
  assert.equal(await fallback.isChecked(), false, "consent does not pass to a new relay");
});

test("failures name their cause and never the key, and turning off ends a request", async (t) => {
  const mock = await mockFor(t, { fault: 401 });
  const { page } = await visit(t, { allow: [mock.url] });
  await turnRelayOn(page, mock.url, KEY);
  await button(page, "Send and ask").click();
  const message = (await page.getByRole("alert").textContent()) ?? "";
  assert.match(message, /401/);
  assert.ok(!message.includes(KEY));

  mock.fault = "hang";
  await button(page, "Send and ask").click();
  await button(page, "Stop").waitFor();
  await button(page, /^Turn off/).click();
  await sees(page, "Not asked yet");
  await button(page, "Relay off").waitFor();
  assert.equal(await page.getByRole("region", { name: "Relays that are on" }).count(), 0);
});

test("a server that refuses the page's origin is explained", async (t) => {
  const mock = await mockFor(t, { cors: false });
  const { page } = await visit(t, { allow: [mock.url] });
  await turnRelayOn(page, mock.url);
  await button(page, "Send and ask").click();
  const alert = page.getByRole("alert");
  assert.match(await alert.innerText(), /may not accept requests from this page/);
  assert.doesNotMatch(await alert.innerText(), /CORS/);
  assert.match((await alert.textContent()) ?? "", /Technical details.*CORS/);
});

test("an address that is not one, or that holds a secret, is refused in place", async (t) => {
  const mock = await mockFor(t);
  const { page } = await visit(t);
  await button(page, "Relay off").click();
  for (const [address, expected] of [
    ["my server", /http or https/],
    [`${mock.url}/?key=${KEY}`, /no user, password, query/],
  ] as const) {
    await field(page, "Address").fill(address);
    await page.keyboard.press("Enter");
    assert.match(await problemOf(field(page, "Address")), expected);
  }
  assert.deepEqual(mock.requests, []);
});

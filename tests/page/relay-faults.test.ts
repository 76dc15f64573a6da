import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { type Mock, startMock } from "../support/mock-backends.ts";
import { chooseFile, estimate, exported, TEAM, useBatchView, view } from "./batch-support.ts";
import { ask, assertSound, button, field, open, problemOf, sees, turnRelayOn } from "./support.ts";

const openBatch = useBatchView();
const ROWS = `text\n${"billing\n".repeat(30)}`;

const keysSentTo = ({ requests }: Mock) => [
  ...new Set(
    requests.filter(({ method }) => method === "POST").map(({ headers }) => headers.authorization),
  ),
];

async function save(page: Page) {
  await button(page, /^Save for/).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test("a trial that fails gives no estimate, and its relay can be put right", async (t) => {
  const moved = await startMock();
  t.after(moved.close);
  const { page, mock, sent } = await openBatch(t, [TEAM], { allow: [moved.url] });
  await turnRelayOn(page, mock.url, "wrong-key");
  mock.fault = 401;
  await chooseFile(page, "rows.csv", ROWS);
  await estimate(page);
  await sees(page, "The trial failed, so there is no estimate.");
  await sees(view(page).getByRole("alert"), "6 rows failed. The relay refused the key");
  assert.doesNotMatch(await view(page).innerText(), /About \d|apiKey/);
  await assertSound(page);

  mock.fault = undefined;
  await button(page, "Edit the relay").click();
  await page.getByLabel(/^API key/).fill("kéy");
  await page.keyboard.press("Enter");
  assert.match(await problemOf(page.getByLabel(/^API key/)), /characters that a key cannot have/);
  await page.getByLabel(/^API key/).fill("right-key");
  await assertSound(page);
  await save(page);
  await button(page, "Send and try again").click();
  await sees(page, /About .* for the other 24 rows/);
  assert.equal(await view(page).getByRole("alert").count(), 0);

  const headers = { "retry-after": "50", "access-control-expose-headers": "retry-after" };
  mock.fault = { status: 429, body: "{}", headers };
  await button(page, "Send and run all rows").click();
  await sees(page, /jev-latest at .* is busy and asked for a pause\. Trying again in \d+ s/);
  assert.doesNotMatch(await view(page).innerText(), / left/);
  await assertSound(page);

  // An edit pauses the run. The key stays with its address, and the batch follows the new name.
  mock.fault = "hang";
  await button(page, /^Edit jev-latest/).click();
  await field(page, "Model").fill("jev-next");
  await save(page);
  await sees(page, /Some of these answers came from jev-latest/);
  await button(page, "Send and resume").click();
  await sees(page, /Waiting for jev-next at .* to answer\. \d+ s so far/);
  assert.equal(sent().at(-1).model, "jev-next");
  assert.equal(mock.requests.at(-1).headers.authorization, "Bearer right-key");

  await button(page, /^Edit jev-next/).click();
  await field(page, "Address").fill(moved.url);
  await sees(page, "The old key is not sent to a new address.");
  await save(page);
  await button(page, "Send and resume").click();
  await sees(page, "Finished.");
  assert.deepEqual(keysSentTo(moved), [undefined]);
  assert.deepEqual(
    (await exported(page)).map(({ status }) => status),
    Array(30).fill("answered"),
  );

  await open(page, "Ask");
  await ask(page);
  await sees(page, `Answered by jev-next at ${new URL(moved.url).host}`);
});

test("Ask says whom it waits for, and words a relay's faults for a visitor", async (t) => {
  const { page, mock, relayOn } = await openBatch(t);
  await open(page, "Ask");
  await relayOn();
  mock.fault = "hang";
  await button(page, "Send and ask").click();
  await sees(page, /Waiting for jev-latest at .* to answer\. \d+ s so far\. A relay is given 60 s/);
  await button(page, "Stop").click();

  for (const [fault, words] of [
    [404, "no model of that name"],
    ["html", "was not an answer"],
    [{ redirect: "/elsewhere" }, "has moved"],
    [401, "refused the key"],
  ] as const) {
    mock.fault = fault;
    await button(page, "Send and ask").click();
    await sees(page.getByRole("alert"), words);
    assert.doesNotMatch(await page.getByRole("alert").innerText(), /`|backend|HTTP/);
  }
  await page.getByText("Technical details").click();
  await sees(page, "HTTP 401");
  await assertSound(page);

  // An edit leaves the choice of a local model alone.
  await page.getByLabel("Answer with").selectOption("tiny");
  await page.getByLabel(/^If it cannot answer/).check();
  assert.doesNotMatch(await page.getByLabel("When to ask the next").innerText(), /confidence|%/);
  await button(page, /^Edit jev-latest/).click();
  await save(page);
  assert.equal(await page.getByLabel("Answer with").inputValue(), "tiny");
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { misbehave, on } from "../support/faults.ts";
import {
  ask,
  barsOf,
  button,
  field,
  problemOf,
  question,
  sees,
  usePage,
  verdictOf,
} from "./support.ts";

const visit = usePage();
const isPart = (path: string) => path.endsWith(".bin");

test("the size is told first, and a download can be cancelled and taken up again", async (t) => {
  const { page, server } = await visit(t);
  const start = button(page, /^Download \d+ MB and ask$/);
  await start.waitFor();
  assert.deepEqual(server.requests.filter(isPart), []);

  server.fault = on(".bin", misbehave.stall);
  await start.click();
  await page.getByRole("progressbar", { name: "Downloading tiny" }).waitFor();
  await sees(page, /\d+ [kM]B of \d+ MB/);
  await button(page, "Cancel").click();
  await sees(page, "Not asked yet");
  assert.equal(await page.getByRole("alert").count(), 0);

  server.fault = undefined;
  await ask(page);
  assert.equal(await verdictOf(page, "team"), "billing");
  const bars = await barsOf(page, "team");
  assert.deepEqual(
    bars.map(([label]) => label),
    ["billing", "shipping", "technical", "account"],
  );
  assert.ok(Math.abs(bars.reduce((sum, [, share]) => sum + share, 0) - 1) < 0.001);
  await sees(page, /^[<>]?\d+% sure$/);
  await sees(page, /it lies (close to|between) “/);
  await sees(page, /Answered by tiny in \d/);
  await sees(page, "1 attempt");
  await sees(page, /SIMD.*, 1 thread/);
});

test("a host that serves its home page for the weights gives an error, then recovers", async (t) => {
  const { page, server } = await visit(t);
  server.fault = on(".bin", misbehave.html);
  await button(page, /and ask$/).click();
  assert.match((await page.getByRole("alert").textContent()) ?? "", /\.bin/);
  server.fault = undefined;
  await ask(page);
});

test("options keep their order and can be turned off, and levels can be moved", async (t) => {
  const { page } = await visit(t);
  const labels = ["10", "2", "__proto__", "<b>bold</b>"];
  for (const [index, label] of labels.entries()) {
    await field(page, `Label of option ${index + 1}`).fill(label);
  }
  await button(page, "Move level 2 up").click();
  await page.keyboard.press("Enter");
  await ask(page);
  const shown = async (id: string) => (await barsOf(page, id)).map(([label]) => label);
  assert.deepEqual(await shown("team"), labels);
  assert.ok((await barsOf(page, "team")).every(([, share]) => share > 0));
  assert.deepEqual(await shown("urgency"), ["immediately", "can wait", "soon"]);

  await page.getByLabel("Ask option 1").uncheck();
  await sees(page, "Out of date");
  await ask(page);
  assert.deepEqual(await shown("team"), labels.slice(1));
});

test("problems show beside their fields as one types, before any download", async (t) => {
  const { page, server } = await visit(t);
  // The request leaves out the option that is off, so its indices are not the editor's.
  await page.getByLabel("Ask option 1").uncheck();
  await field(page, "Label of option 4").fill("shipping");
  assert.match(await problemOf(field(page, "Label of option 4")), /repeats/);
  await field(page, "Level 1").fill("");
  assert.match(await problemOf(field(page, "Level 1")), /blank/);
  await field(question(page, 2), "Question").fill("");
  assert.match(await problemOf(field(question(page, 2), "Question")), /^Write the question/);

  await button(page, /and ask$/).click();
  await sees(page, "Put right what is marked");
  assert.deepEqual(server.requests.filter(isPart), []);

  await field(question(page, 3), "Name").fill("team");
  assert.match(await problemOf(field(question(page, 3), "Name")), /Another question/);
});

test("a text that is too long is marked with the counts, and nothing is cut", async (t) => {
  const { page } = await visit(t);
  await ask(page);
  const text = field(page, "Text to ask about");
  await text.fill("The parcel came late again. ".repeat(4000));
  assert.match(await problemOf(text), /12,?000/);
  await sees(page, /2\d,\d+ of 12,000 tokens/);
  await button(page, "Ask").click();
  await sees(page, "No answer");
});

test("the text can be JSON, whose faults are shown by line", async (t) => {
  const { page } = await visit(t);
  await page.getByRole("radio", { name: "JSON", exact: true }).check();
  const text = field(page, "Text to ask about");
  await text.fill('{\n  "subject": "Parcel"\n  "body": "Lost"\n}');
  assert.match(await problemOf(text), /Line 3: A comma is missing/);
  await text.fill('{"order": 12345678901234567890}');
  await sees(page, "too large to keep exactly");
  await text.fill('{"note": "a", "note": "b"}');
  await sees(page, "appears twice");
  await text.fill('{"subject": "My parcel is lost", "body": "Where is my delivery?"}');
  await ask(page);
  assert.equal(await verdictOf(page, "team"), "shipping");
});

test("questions are added and removed with undo, and changing a type loses nothing", async (t) => {
  const { page } = await visit(t);
  await button(page, "Add score").click();
  await page.keyboard.type("How polite is it?");
  assert.equal(await field(question(page, 4), "Question").inputValue(), "How polite is it?");

  await question(page, 1).getByRole("radio", { name: "Yes or no" }).check();
  await question(page, 1).getByRole("radio", { name: "Choice" }).check();
  assert.equal(await field(page, "Label of option 2").inputValue(), "shipping");

  await button(page, "Remove question 1").click();
  assert.equal(await field(question(page, 1), "Name").inputValue(), "refund");
  await button(page, "Undo").click();
  await page.reload();
  assert.equal(await field(question(page, 1), "Name").inputValue(), "team");
  assert.equal(await field(question(page, 4), "Question").inputValue(), "How polite is it?");
});

test("answers can follow the typing", async (t) => {
  const { page } = await visit(t);
  await ask(page);
  await page.getByLabel("Ask as I type").check();
  await field(page, "Text to ask about").fill("The app crashes with an error when I open it.");
  await page.locator(".verdict", { hasText: "technical" }).waitFor();
});

test("a stored model is listed, and after deleting it must be downloaded again", async (t) => {
  const { page } = await visit(t);
  await ask(page);
  await button(page, "Models").click();
  await sees(page.getByRole("dialog"), /^\d+ MB$/);
  await button(page, "Delete tiny").click();
  await sees(page, "No model is stored");
  await page.keyboard.press("Escape");
  await button(page, /^Download \d+ MB and ask$/).waitFor();
});

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { STARTERS } from "../../web/toolkit/templates/index.ts";
import { isFirefox } from "../support/browser.ts";
import { chooseFile, estimate, TEAM, useBatchView } from "./batch-support.ts";
import { assertSound, button, field, open, question, sees, usePage } from "./support.ts";

const visit = usePage();
const openBatch = useBatchView();
const SECRET = "A private message from a customer";
const PHONE = { viewport: { width: 360, height: 740 } };

const wording = (page: Page) => field(question(page, 1), "Question");
const listed = (page: Page, name: string) =>
  page.getByRole("list", { name }).locator("strong").allTextContents();
const valuesOf = (page: Page, name: RegExp) =>
  page
    .getByRole("textbox", { name })
    .evaluateAll((fields: HTMLInputElement[]) => fields.map(({ value }) => value));
const questionNames = (page: Page) => valuesOf(page, /^Name$/);
const labels = (page: Page) => valuesOf(page, /^Label of option/);
const levels = (page: Page) => valuesOf(page, /^Level \d/);

async function openTemplate(page: Page, name: string) {
  await button(page, "Templates").click();
  await button(page, new RegExp(`^${name}`))
    .first()
    .click();
}

async function undo(page: Page, change: string) {
  await button(page, "Undo a change").click();
  await button(page.getByRole("listitem").filter({ hasText: change }), "Undo").click();
}

/** At the control's left end, where even a shorter one would take its place. */
async function doubleClick(control: Locator) {
  const position = { x: 12, y: 12 };
  if (!isFirefox) return control.dblclick({ position });
  // Playwright gives Firefox two single clicks, so the second is made here.
  await control.hover({ position });
  const { x, y } = await control.boundingBox();
  await control.click({ position });
  await control.page().evaluate(
    ([x, y]) => {
      const click = new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true });
      document.elementFromPoint(x, y).dispatchEvent(click);
    },
    [x + position.x, y + position.y],
  );
}

function countPersistCalls() {
  if (!navigator.storage) return;
  navigator.storage.persist = async () => {
    sessionStorage.persists = Number(sessionStorage.persists ?? 0) + 1;
    return true;
  };
}

test("a new name saves a new template, and saving over one can be undone", async (t) => {
  const { page } = await visit(t, { initScript: countPersistCalls, context: PHONE });
  const persists = () => page.evaluate(() => sessionStorage.persists);
  await field(page, "Template name").fill("First");
  await wording(page).fill("One?");
  assert.equal(await persists(), undefined);
  await button(page, "Save").click();
  assert.equal(await persists(), "1");

  await field(page, "Template name").fill("Second");
  await wording(page).fill("Two?");
  await button(page, "Save").click();
  await sees(page, "“First” is kept as it was");
  await wording(page).fill("Three?");
  await button(page, "Save as").click();
  await field(page, "New name").fill("Third");
  await assertSound(page);
  await page.keyboard.press("Enter");
  await wording(page).fill("Four?");
  await button(page, "Save").click();
  await button(page, "Undo").click();
  await sees(page, "Not saved");

  for (const [name, text] of [
    ["First", "One?"],
    ["Second", "Two?"],
    ["Third", "Three?"],
    ["Draft of Third", "Four?"],
  ]) {
    await openTemplate(page, name);
    assert.equal(await wording(page).inputValue(), text);
  }
  await button(page, "Templates").click();
  assert.deepEqual(await listed(page, "Your templates"), ["First", "Second", "Third"]);
  assert.deepEqual(await listed(page, "Unsaved drafts"), []);
});

test("drafts outlast their tabs, each tab keeps its own, and no text is stored", async (t) => {
  const { page, newTab } = await visit(t);
  await field(page, "Text to ask about").fill(SECRET);
  await wording(page).fill("First tab?");
  for (const [view, text] of [
    ["Tools", "Request"],
    ["Extract", "Text to read"],
  ]) {
    await open(page, view);
    await field(page, text).fill(SECRET);
    await field(page, "Template name").fill(`My ${view}`);
  }
  await open(page, "Ask");

  const second = await newTab();
  await wording(second).fill("Second tab?");
  await field(second, "Template name").fill("Second");
  await page.reload();
  assert.equal(await wording(page).inputValue(), "First tab?");
  await wording(second).fill("Second tab, later?");
  await page.close();
  await second.close();

  const later = await newTab();
  assert.equal(await wording(later).inputValue(), "Second tab, later?");
  assert.ok(!(await later.evaluate(() => JSON.stringify({ ...localStorage }))).includes(SECRET));
  await button(later, "Templates").click();
  assert.deepEqual(await listed(later, "Unsaved drafts"), [
    `Draft of ${STARTERS[0].template.name}`,
  ]);
  await assertSound(later);
  await button(later, /^Delete the draft/).click();
  await button(later, "Undo").click();
  await button(later, /^Draft of/).click();
  assert.equal(await wording(later).inputValue(), "First tab?");
  for (const view of ["Tools", "Extract"]) {
    await open(later, view);
    await later.waitForFunction((title) => document.title.startsWith(title), view);
    assert.equal(await field(later, "Template name").inputValue(), `My ${view}`);
  }
});

test("removals are undone in any order, and in the template that they came from", async (t) => {
  const { page } = await visit(t);
  const before = await Promise.all([questionNames(page), labels(page), levels(page)]);
  const [[first, second], options, steps] = before;
  for (const removed of ["option 2", "option 1", "level 1", "level 0"]) {
    await button(page, `Remove ${removed}`).click();
  }
  await field(question(page, 1), "Name").fill("renamed");
  await button(page, "Remove question 1").click();
  await button(page, "Remove question 1").click();
  const other = STARTERS[1].template;
  await openTemplate(page, other.name);

  await undo(page, `the question “${second}”`);
  assert.equal(await field(page, "Template name").inputValue(), STARTERS[0].template.name);
  for (const item of [steps[1], steps[0]]) await undo(page, `the level “${item}”`);
  for (const item of [options[0], options[1]]) await undo(page, `the option “${item}”`);
  await field(question(page, 1), "Name").fill(first);
  assert.deepEqual(await Promise.all([questionNames(page), labels(page), levels(page)]), before);
  await sees(page, /^Example$/);
  await button(page, "Undo a change").click();
  assert.equal(await page.getByRole("dialog").getByText("Removed").count(), 0);
  await page.keyboard.press("Escape");
  assert.doesNotMatch(await page.locator("main").innerText(), /noul/i);
});

test("a toast expires unless it is pointed at or focused, and its undo stays", async (t) => {
  const { page } = await visit(t, { context: PHONE });
  await page.clock.install();
  const before = await labels(page);
  const toasts = page.locator(".toast");
  const wait = async () => {
    for (let step = 0; step < 3; step++) await page.clock.fastForward(20_000);
  };
  await button(page, "Remove option 1").click();
  await toasts.hover();
  await wait();
  await button(toasts, "Undo").focus();
  await page.mouse.move(0, 0);
  await wait();
  assert.equal(await toasts.count(), 1);
  await field(page, "Template name").focus();
  await wait();
  assert.equal(await toasts.count(), 0);

  await button(page, "Undo a change").click();
  await assertSound(page);
  await button(page, "Undo").click();
  assert.deepEqual(await labels(page), before);
});

test("a double click or a held Enter removes one thing, and deliberate repeats count", async (t) => {
  const { page } = await visit(t);
  const [names, options, steps] = await Promise.all([
    questionNames(page),
    labels(page),
    levels(page),
  ]);
  await doubleClick(button(page, "Remove option 1"));
  await button(page, "Remove option 1").focus();
  for (let count = 0; count < 2; count++) await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  assert.deepEqual(await labels(page), options.slice(2));
  await doubleClick(button(page, "Remove question 1"));
  assert.deepEqual(await questionNames(page), names.slice(1));
  await doubleClick(button(page, "Move level 1 up"));
  assert.deepEqual(await levels(page), steps, "the pair changed places twice");

  await button(page, "Save").click();
  await button(page, "Templates").click();
  const duplicate = button(page, /^Duplicate/).first();
  for (let count = 0; count < 3; count++) await duplicate.click();
  await doubleClick(button(page, /^Delete/).nth(1));
  assert.equal((await listed(page, "Your templates")).length, 3);
});

test("a double click on Run all rows leaves the batch running, and pages twice", async (t) => {
  const { page, mock, relayOn } = await openBatch(t, [TEAM]);
  await relayOn();
  const rows = Array.from({ length: 45 }, (_, row) => `billing ${row}`);
  await chooseFile(page, "rows.csv", ["text", ...rows].join("\n"));
  await estimate(page);
  await sees(page, "for the other");
  mock.fault = "hang";
  await doubleClick(button(page, "Send and run all rows"));
  assert.equal(await button(page, "Cancel").count(), 1);
  await button(page, "Cancel").click();
  await sees(page, "Paused.");

  mock.fault = undefined;
  await button(page, "Send and resume").click();
  await sees(page, "Finished.");
  await doubleClick(button(page, "Later rows"));
  await sees(page, "41–45 of 45");
});

test("Generate's schema outlasts its tab, and its prompt does not", async (t) => {
  const { page, newTab } = await visit(t, { hash: "#generate" });
  const showSchema = (tab: Page) => tab.getByRole("radio", { name: /JSON/ }).check();
  await showSchema(page);
  await field(page, "Prompt").fill(SECRET);
  await page.getByRole("textbox", { name: /schema/i }).fill('{"enum": ["north", "south"');
  const next = await newTab("#generate");
  await page.close();
  await showSchema(next);
  assert.equal(
    await next.getByRole("textbox", { name: /schema/i }).inputValue(),
    '{"enum": ["north", "south"',
  );
  assert.ok(!(await next.evaluate(() => JSON.stringify(localStorage))).includes(SECRET), "prompt");
});

test("a deleted template is among the changes that can be undone", async (t) => {
  const { page } = await visit(t);
  await field(page, "Template name").fill("Desks");
  await button(page, "Save").click();
  await button(page, "Templates").click();
  await button(page, /^Delete/).click();
  await page.keyboard.press("Escape");
  await undo(page, "“Desks” was deleted");
  await button(page, "Templates").click();
  assert.deepEqual(await listed(page, "Your templates"), ["Desks"]);
  assert.equal(await page.getByText("was deleted").count(), 0);
});

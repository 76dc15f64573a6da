import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import type { Page } from "playwright-core";
import { STARTERS } from "../../web/toolkit/templates/index.ts";
import { button, download, field, question, sees, usePage } from "./support.ts";

const visit = usePage();
const SECRET = "A private message from a customer";
const LABELS = ["10", "2", "__proto__", "é 😀"];

async function saveAs(page: Page, name: string) {
  await field(page, "Template name").fill(name);
  await button(page, "Save").click();
}

function savedNames(page: Page) {
  return page.getByRole("list", { name: "Your templates" }).locator("strong").allTextContents();
}

async function setLabels(page: Page) {
  for (const [index, label] of LABELS.entries()) {
    await field(page, `Label of option ${index + 1}`).fill(label);
  }
}

function labelsOf(page: Page) {
  return Promise.all(LABELS.map((_, i) => field(page, `Label of option ${i + 1}`).inputValue()));
}

function importText(page: Page, text: string) {
  const file = { name: "templates.json", mimeType: "application/json", buffer: Buffer.from(text) };
  return page.getByLabel("Import").setInputFiles(file);
}

test("save, rename, duplicate, and delete with undo", async (t) => {
  const { page, newTab } = await visit(t);
  await setLabels(page);
  await saveAs(page, "Mine");
  await sees(page, /^Saved$/);
  await button(page, "Templates").click();
  await button(page, "Rename Mine").click();
  await field(page, "New name").fill("Ours");
  await page.keyboard.press("Enter");
  await button(page, "Duplicate Ours").click();
  await button(page, "Delete Ours").click();
  await button(page, "Delete Ours (2)").click();
  assert.deepEqual(await savedNames(page), []);
  await button(page, "Undo").first().click();
  await button(page, "Undo").click();
  assert.deepEqual(await savedNames(page), ["Ours", "Ours (2)"]);
  assert.equal(await field(page, "Template name").inputValue(), "Ours");

  const later = await newTab();
  await button(later, "Templates").click();
  await button(later, /^Ours \(2\)/).click();
  assert.deepEqual(await labelsOf(later), LABELS);
});

test("an export holds no text, and an import replaces nothing", async (t) => {
  const { page } = await visit(t);
  await field(page, "Text to ask about").fill(SECRET);
  await saveAs(page, "Mine");
  await button(page, "Templates").click();
  const file = await download(button(page, "Export all"));
  assert.equal(file.name, "Mine.json");
  assert.ok(!file.text.includes(SECRET));
  assert.ok(!(await page.evaluate(() => JSON.stringify({ ...localStorage }))).includes(SECRET));

  await importText(page, file.text);
  await sees(page, "Nothing new.");
  const changed = `\uFEFF${file.text.replace("billing", "payments")}`;
  await importText(page, changed);
  await sees(page, "Imported “Mine (2)”");
  await importText(page, changed);
  await sees(page, "Nothing new.");
  await importText(page, file.text.replace('"version": 1', '"version": 99'));
  await sees(page, "A newer Offhand wrote this");
  await importText(page, "name,text");
  await sees(page, "not a template file");
  assert.deepEqual(await savedNames(page), ["Mine", "Mine (2)"]);
});

test("a share link carries the questions, and one that is cut says so", async (t) => {
  const { page, newTab } = await visit(t);
  await field(page, "Text to ask about").fill(SECRET);
  await setLabels(page);
  await button(page, "Share").click();
  const { hash } = new URL(await field(page, "Link").inputValue());

  const friend = await newTab(hash);
  await sees(friend, "from a link");
  assert.deepEqual(await labelsOf(friend), LABELS);
  assert.notEqual(await field(friend, "Text to ask about").inputValue(), SECRET);
  await field(friend, "Label of option 1").fill("edited");
  await friend.reload();
  assert.equal(await field(friend, "Label of option 1").inputValue(), "edited");

  await sees(await newTab(hash.slice(0, 60)), "damaged or was cut short");
  const huge = deflateSync(Buffer.alloc(6_000_000, " ")).toString("base64url");
  await sees(await newTab(`#template=${huge}`), "holds over 5 MB");
});

test("a starter keeps the user's text, and unsaved questions can be brought back", async (t) => {
  const { page } = await visit(t);
  const [, second, third] = STARTERS;
  await button(page, "Templates").click();
  await button(page, new RegExp(`^${second.template.name}`)).click();
  assert.equal(await field(page, "Text to ask about").inputValue(), second.sample);

  await field(page, "Text to ask about").fill(SECRET);
  await field(question(page, 1), "Question").fill("My own wording?");
  await button(page, "Templates").click();
  await button(page, new RegExp(`^${third.template.name}`)).click();
  assert.equal(await field(page, "Text to ask about").inputValue(), SECRET);
  await button(page, "Undo").click();
  assert.equal(await field(question(page, 1), "Question").inputValue(), "My own wording?");
});

test("two tabs that edit one template keep both versions", async (t) => {
  const { page, newTab } = await visit(t);
  const other = await newTab();
  await button(other, "Templates").click();
  await saveAs(page, "Shared");
  await button(other, /^Shared/).click();

  await field(page, "Label of option 1").fill("first tab");
  await button(page, "Save").click();
  await sees(other, "Not saved");
  await field(other, "Label of option 1").fill("second tab");
  await button(other, "Save").click();
  await sees(other, "both are kept");
  await button(other, "Templates").click();
  assert.deepEqual(await savedNames(other), ["Shared", "Shared (2)"]);
  assert.match((await download(button(other, "Export all"))).text, /first tab.*second tab/s);
});

test("damaged and newer entries are kept, shown and can be downloaded", async (t) => {
  const { page } = await visit(t);
  const newer = '{"format":"offhand-templates","version":99}';
  await page.evaluate((entry) => {
    localStorage.setItem("offhand:template:a", '{"format":"offhand-temp');
    localStorage.setItem("offhand:template:b", entry);
  }, newer);
  await saveAs(page, "Sound");
  await button(page, "Templates").click();
  assert.deepEqual((await savedNames(page)).sort(), [
    "A damaged template",
    "A template from a newer version",
    "Sound",
  ]);
  const row = page.getByRole("listitem").filter({ hasText: "newer version" });
  assert.equal((await download(button(row, /^Download/))).text, newer);
});

function fillStorage() {
  for (let size = 1 << 22, index = 0; size >= 1; index++) {
    try {
      localStorage.setItem(`padding ${index}`, "x".repeat(size));
    } catch {
      size >>= 1;
    }
  }
}

function blockStorage() {
  for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(globalThis, name, {
      get() {
        throw new DOMException("Access is denied.", "SecurityError");
      },
    });
  }
}

for (const [warning, initScript] of [
  ["storage is full", fillStorage],
  ["blocks storage", blockStorage],
] as const) {
  test(`“${warning}”: a draft and a template are held and can be exported`, async (t) => {
    const { page } = await visit(t, { initScript });
    await field(page, "Label of option 1").fill("a draft");
    await sees(page, `${warning}, so your changes will go`);
    assert.match((await download(button(page, "Export as a file"))).text, /a draft/);
    await saveAs(page, "Precious");
    await sees(page, warning);
    await sees(page, "In this tab only");
    assert.match((await download(button(page, "Export to keep"))).text, /Precious/);
  });
}

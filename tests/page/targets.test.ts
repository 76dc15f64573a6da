import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { isFirefox } from "../support/browser.ts";
import { DESK, DESK_ROWS } from "../toolkit/desks.ts";
import { chooseFile, estimate, useBatchView } from "./batch-support.ts";
import { say } from "./forms-support.ts";
import { ask, button, open, sees, sidewaysScroll } from "./support.ts";

const visit = useBatchView();

/** A tick box or a file chooser is as large as the label around it. */
function smallControls(page: Page) {
  return page.locator("a, button, input, select, summary, textarea").evaluateAll((controls) =>
    controls
      .filter((control) => control.checkVisibility())
      .flatMap((control) => {
        const { width, height } = (control.closest("label") ?? control).getBoundingClientRect();
        const isSmall = Math.min(width, height) < 43.9;
        return isSmall ? `${width} by ${height}: ${control.outerHTML.slice(0, 120)}` : [];
      }),
  );
}

async function assertFits(page: Page) {
  assert.deepEqual(await smallControls(page), []);
  assert.equal(await sidewaysScroll(page), 0);
}

async function assertDialogsFit(page: Page, openers: (string | RegExp)[]) {
  for (const opener of openers) {
    await button(page, opener).press("Enter");
    await page.getByRole("dialog").waitFor();
    await assertFits(page);
    await page.keyboard.press("Escape");
  }
}

/** The runs of letters in field names that lie on more than one line. */
function brokenWords(page: Page) {
  return page.getByRole("rowheader").evaluateAll((cells) =>
    cells.flatMap((cell) => {
      const broken: string[] = [];
      const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        for (const { 0: word, index } of (texts.currentNode.nodeValue ?? "").matchAll(/[a-z]+/g)) {
          const range = new Range();
          range.setStart(texts.currentNode, index);
          range.setEnd(texts.currentNode, index + word.length);
          if (range.getClientRects().length > 1) broken.push(word);
        }
      }
      return broken;
    }),
  );
}

test("on a phone every control of every view and dialog is 44 px, and all fits", async (t) => {
  const context = { viewport: { width: 360, height: 740 } };
  const { page, relayOn } = await visit(t, [DESK], { context });
  await assertFits(page);
  await chooseFile(page, "desks.csv", ["text,desk", ...DESK_ROWS.slice(0, 8)].join("\n"));
  await estimate(page);
  await button(page, "Run all rows").click();
  await sees(page, "Finished.");
  await assertFits(page);

  await open(page, "Ask");
  await button(page, "Templates").click();
  await page.locator(".starters button").first().click();
  await ask(page);
  await button(page, "Save").click();
  await button(page, "Correct team").click();
  await assertFits(page);
  await button(page, "Add as an example").click();
  await assertDialogsFit(page, ["Templates", "Share", "Copy as code", "Models", "1 example"]);

  await open(page, "Tools");
  await page.getByRole("slider").fill("100");
  await button(page, /run$/i).click();
  await button(page, "Do it").waitFor();
  await assertFits(page);
  await say(page, "Close the blinds");
  await button(page, "Never mind").waitFor();
  await assertFits(page);

  await open(page, "Extract");
  await button(page, /extract$/i).click();
  await sees(page, "items.0.description");
  await assertFits(page);
  assert.deepEqual(await brokenWords(page), []);

  await relayOn();
  await assertDialogsFit(page, ["Add relay"]);
  await open(page, "Generate");
  await page.getByRole("radio", { name: "JSON Schema" }).check();
  await assertFits(page);
});

test("a wide touch screen gets the same targets", async (t) => {
  if (isFirefox) return t.skip("Playwright cannot emulate a touch screen in Firefox");
  const { page } = await visit(t, [DESK], { context: { hasTouch: true } });
  for (const view of ["Ask", "Batch", "Tools", "Extract", "Generate"]) {
    await open(page, view);
    await page.getByRole("link", { name: view }).and(page.locator("[aria-current]")).waitFor();
    await assertFits(page);
  }
});

test("on a touch screen no field has text under 16 px, on which iOS zooms in", async (t) => {
  const { page } = await visit(t, [DESK], { context: { hasTouch: true } });
  for (const view of ["Ask", "Tools", "Extract", "Generate"]) {
    await open(page, view);
    const fields = page.getByRole("textbox").filter({ visible: true });
    await fields.first().waitFor();
    const small = await fields.evaluateAll((all) =>
      all
        .filter((each) => Number.parseFloat(getComputedStyle(each).fontSize) < 16)
        .map((each) => (each as HTMLInputElement).labels?.[0]?.textContent),
    );
    assert.deepEqual(small, [], view);
  }
});

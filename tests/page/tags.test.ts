import assert from "node:assert/strict";
import { test } from "node:test";
import { tags } from "../toolkit/support.ts";
import { TOPIC_ROWS, TOPICS } from "../toolkit/topics.ts";
import { cellsOf, chooseFile, estimate, exported, useBatchView } from "./batch-support.ts";
import {
  ask,
  assertSound,
  barsOf,
  button,
  copiedCode,
  field,
  open,
  problemOf,
  question,
  sees,
  verdictOf,
} from "./support.ts";

const visit = useBatchView();

test("a choice becomes tags, whose answer can be corrected to any of them", async (t) => {
  const { page, relayOn } = await visit(t, undefined, {
    context: { viewport: { width: 320, height: 800 } },
  });
  await open(page, "Ask");
  await question(page, 1).getByRole("radio", { name: "Tags" }).check();
  await button(page, "Add option").click();
  await page.getByLabel("Ask option 1").uncheck();
  await field(page, "Label of option 3").fill(" ");
  assert.match(await problemOf(field(page, "Label of option 3")), /blank/);
  await page.getByLabel("Ask option 1").check();
  await field(page, "Label of option 3").fill("legal");
  await relayOn();
  await field(page, "Text to ask about").fill("Hello.");
  await ask(page);
  assert.equal(await verdictOf(page, "team"), "no tags");
  await field(page, "Text to ask about").fill("A legal matter about billing.");
  await ask(page);
  assert.equal(await verdictOf(page, "team"), "billing, legal");
  assert.deepEqual(await barsOf(page, "team"), [
    ["billing", 0.9],
    ["shipping", 0.1],
    ["legal", 0.9],
  ]);
  assert.match(await copiedCode(page), /type: "tags"/);

  await button(page, "Correct team").click();
  const boxes = page.getByRole("group", { name: "The right answer" });
  await boxes.getByRole("checkbox", { name: "billing" }).and(page.locator(":focus")).waitFor();
  await boxes.getByRole("checkbox", { name: "billing", checked: true }).click();
  await boxes.getByRole("checkbox", { name: "shipping" }).check();
  await assertSound(page);
  await button(page, "Add as an example").click();
  await sees(page, 'Each counts against "billing", which none has');
  await button(page, "1 example").click();
  await sees(page.getByRole("list", { name: "Examples" }), "shipping, legal");
  await assertSound(page);
});

test("a batch gives each tag's precision and recall, and exports its probability", async (t) => {
  const { page, relayOn } = await visit(t, [tags("topics", "billing", "bug")]);
  await relayOn();
  await chooseFile(
    page,
    "rows.csv",
    "text,topics\nA billing bug,bug; Billing\nNo bug here,\nA charge,billing",
  );
  await sees(page, "An empty cell means that no tag");
  await estimate(page);
  await sees(page, "Finished.");
  assert.deepEqual(await cellsOf(page, /^Figures by tag/), [
    ["Tag", "Precision", "Recall"],
    ["billing", "100.0% 1 of 1", "50.0% 1 of 2"],
    ["bug", "50.0% 1 of 2", "100.0% 1 of 1"],
  ]);
  await sees(page, "expected no tags");
  await sees(page, "No threshold reaches 95% precision of whole rows");
  await assertSound(page);
  const [first] = await exported(page);
  assert.deepEqual(
    [first["topics answer"], first["topics probability bug"], first["topics correct"]],
    ["billing, bug", "0.9000", "yes"],
  );
});

test("rows teach tags, and kept as examples they answer in the editor", async (t) => {
  const { page } = await visit(t, [TOPICS]);
  await chooseFile(page, "topics.csv", TOPIC_ROWS);
  await button(page, /and teach$/).click();
  await button(page, "Keep the rows as examples").click();
  await sees(page, "Kept 24 examples for topics.");
  const [, red] = await cellsOf(page, /^Figures by tag/);
  assert.match(red[2], / of 12$/);
  await open(page, "Ask");
  await field(page, "Text to ask about").fill("You charged me twice on the invoice.");
  await ask(page);
  assert.equal(await verdictOf(page, "topics"), "red");
  await sees(page, ", taught");
});

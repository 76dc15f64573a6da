import assert from "node:assert/strict";
import { test } from "node:test";
import { parseTemplates } from "../../web/toolkit/templates/index.ts";
import { DESK, DESK_ROWS } from "../toolkit/desks.ts";
import { cellsOf, chooseFile, estimate, select, useBatchView, view } from "./batch-support.ts";
import { assertAccessible, button, download, sees } from "./support.ts";

const open = useBatchView();
const ROWS = ["text,desk", ...DESK_ROWS].join("\n");

test("labelled rows teach a head, which is cross-validated, exported and put to use", async (t) => {
  const { page } = await open(t, [DESK]);
  await chooseFile(page, "desks.csv", ROWS);
  await button(page, /^Download \d+ MB and teach$/).click();
  await sees(page, "Taught 1 question.");
  const [accuracy] = await view(page).getByRole("definition").allTextContents();
  assert.match(accuracy, /^(8\d\.\d|9\d\.\d|100\.0)% \d+ of 24$/);
  await select(page, "Precision to reach").selectOption("80%");
  await sees(page, /^For 80% precision, accept .* handles 100\.0% of the rows \(24 of 24\)/);
  await assertAccessible(page);

  const { text } = await download(button(page, "Export the template"));
  assert.ok(parseTemplates(text)[0].questions[0].head);
  assert.doesNotMatch(text, /invoice|parcel/);

  await button(page, "Use in the editor").click();
  await sees(page, "The editor's questions have the heads.");
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /invoice/);
  await estimate(page);
  await button(page, "Run all rows").click();
  await sees(page, "Finished.");
  await sees(page, "If any of these rows taught it, these figures are too good");
});

test("rows are kept as examples only when asked, and grading them says so", async (t) => {
  const { page } = await open(t, [DESK]);
  await chooseFile(page, "desks.csv", ROWS);
  await button(page, /and teach$/).click();
  await button(page, "Keep the rows as examples").click();
  await sees(page, "Kept 24 examples for desk.");
  await estimate(page);
  await button(page, "Run all rows").click();
  await sees(page, "The question's examples include 24 graded rows");
});

test("System One lines are diagnosed by group, with a fallback for refused rows", async (t) => {
  const { page, relayOn, sent } = await open(t, [DESK]);
  await relayOn();
  const question = { type: "choice", criteria: ["billing", "shipping"] };
  const lines = [
    ["plain", "A billing error: my invoice is wrong.", "billing"],
    ["foreign", "소포가 아직 오지 않았어요", "shipping"],
    ["<b>vague</b>", "안녕하세요"],
  ].map(([group, state, label]) =>
    JSON.stringify({ group, state, questions: { q: { ...question, label } } }),
  );
  await chooseFile(page, "labelled.jsonl", lines.join("\n"));
  await sees(page, "Ask the file's own 1 question");
  const answerers = view(page).getByRole("group", { name: "Who answers" });
  await answerers.getByRole("checkbox", { name: /on this device/ }).check();
  await answerers.getByRole("checkbox", { name: /remote/ }).check();
  await answerers.getByRole("checkbox", { name: /only what tiny cannot answer/ }).check();
  await estimate(page);
  await sees(page, "Finished.");
  await sees(page, /tiny answered 1 row and .* answered 2 rows/);
  assert.equal(sent().length, 2);
  const [, plain, ...others] = await cellsOf(page, /^Figures by group/);
  assert.deepEqual(plain.slice(0, 2), ["plain", "1 of 1"]);
  assert.deepEqual(others, [
    ["foreign", "0 of 1", "1 of 1", "–"],
    ["<b>vague</b>", "–", "–", "0 of 1"],
  ]);
  await select(page, "Confident from").selectOption("95%");
  await sees(
    page,
    "Of 1 row with no expected answer, 1 got an answer with a probability under 95%",
  );
  await assertAccessible(page);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { DESK, RARE_ROWS } from "../toolkit/desks.ts";
import { noul, score } from "../toolkit/support.ts";
import { cellsOf, chooseFile, estimate, exported, useBatchView, view } from "./batch-support.ts";
import { assertSound, button, sees } from "./support.ts";

const open = useBatchView();
const PHONE = { context: { viewport: { width: 360, height: 800 } } };

test("a batch speaks of each answer's probability, and warns of a missed answer", async (t) => {
  const questions = [noul("polite"), score("size", "small", "medium", "large")];
  const { page, mock, relayOn } = await open(t, questions, PHONE);
  mock.top = 0.625;
  await relayOn();
  const rows = ["yes", "yes", "yes", "yes", "no"].map((polite, row) => `Text ${row},${polite}`);
  await chooseFile(page, "rows.csv", ["text,polite", ...rows].join("\n"));
  await estimate(page);
  await sees(page, "Finished.");

  assert.deepEqual((await cellsOf(page, /by row$/))[1], ["2", "Text 0", "yes 63%", "small 63%"]);
  await sees(page, "probability 63% · line 6");
  await sees(
    page,
    "Of 5 rows with no expected answer, 5 got an answer with a probability under 75%",
  );
  await page.getByLabel("Precision to reach").selectOption("80%");
  await sees(page, "accept answers with a probability of 62.5% or more");
  assert.doesNotMatch(await view(page).innerText(), /abstention|abstain|confidence|noul/i);

  assert.deepEqual(await view(page).locator("dl > div").allTextContents(), [
    "Accuracy80.0% 4 of 5",
    'Always answering "yes"80.0% 4 of 5',
    "Confident mistakes– 0 of 0",
  ]);
  await sees(page, /no better than always answering "yes".* expect "no" \(it found 0 of 1\)/);
  assert.deepEqual(await cellsOf(page, /^Figures by answer/), [
    ["Answer", "Precision", "Recall"],
    ["no", "– 0 of 0", "0.0% 0 of 1"],
    ["yes", "80.0% 4 of 5", "100.0% 4 of 4"],
  ]);
  await assertSound(page);
  const [row] = await exported(page);
  assert.deepEqual([row["polite confidence"], row["size probability"]], ["0.2500", "0.6250"]);
});

test("teaching shows each answer's figures and threshold, and builds on a head", async (t) => {
  const { page } = await open(t, [DESK], PHONE);
  await chooseFile(page, "desks.csv", ["text,desk", ...RARE_ROWS].join("\n"));
  await button(page, /and teach$/).click();
  await sees(page, "Taught 1 question.");
  assert.equal(await view(page).getByRole("definition").nth(1).textContent(), "87.5% 21 of 24");
  await sees(page, /always answering "north".* misses most rows that expect "south"/);
  assert.match((await cellsOf(page, /^Figures by answer/))[2].join(), /^south,.* of 3$/);
  const [header, , south] = await cellsOf(page, /^Thresholds/);
  assert.deepEqual(header, ["Answer", "Take it from", "Precision", "Recall"]);
  assert.match(south.join(), /^south(,[\d.]+%){3}$/);
  await assertSound(page);

  await button(page, "Use in the editor").click();
  await button(page, "Teach").click();
  await sees(page, "The new head extends the one that the question had.");
  await page.getByLabel("From these rows alone").check();
  await button(page, "Teach").click();
  await sees(page, "Taught 1 question.");
  assert.doesNotMatch(await view(page).innerText(), /extends/);
});

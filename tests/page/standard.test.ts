import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "offhand";
import type { Page } from "playwright-core";
import { indicesOf, pickOf, probabilityOf } from "../../web/toolkit/batch/picks.ts";
import {
  answerLabels,
  labelText,
  STARTERS,
  type Starter,
  toRequest,
} from "../../web/toolkit/templates/index.ts";
import { ensurePack } from "../support/packs.ts";
import { FURTHER_TEXTS, SAMPLE_ANSWERS } from "./starter-answers.ts";
import {
  ask,
  button,
  correct,
  field,
  figureOf,
  problemOf,
  sees,
  usePage,
  verdictOf,
} from "./support.ts";

const visit = usePage(["standard"]);

async function assertSampleAnswered(page: Page, { key, template }: Starter) {
  for (const { id } of template.questions) {
    assert.equal(await verdictOf(page, id), SAMPLE_ANSWERS[key][id], `${key}: ${id}`);
    assert.ok((await figureOf(page, id)) >= 80, `${key}: ${id}`);
  }
}

test("the standard model answers every starter's sample rightly and surely, on a plain host", async (t) => {
  const { page } = await visit(t);
  assert.equal(await page.evaluate(() => crossOriginIsolated), false);
  await ask(page);
  await sees(page, "Answered by standard");
  await assertSampleAnswered(page, STARTERS[0]);

  const text = field(page, "Text to ask about");
  await text.fill("My parcel has not arrived. Could you tell me where it is?");
  await ask(page);
  assert.equal(await verdictOf(page, "team"), "shipping");
  assert.equal(await verdictOf(page, "refund"), "no");

  await text.fill("삼월 요금이 두 번 청구되었습니다. 환불해 주세요.");
  assert.notEqual(await problemOf(text), "");

  await text.fill("");
  for (const starter of STARTERS.slice(1)) {
    await button(page, "Templates").click();
    await button(page, new RegExp(`^${starter.template.name}`)).click();
    await ask(page);
    await assertSampleAnswered(page, starter);
  }
});

test("a sarcastic comment that is corrected stays corrected, and so do its rewordings", async (t) => {
  const { page } = await visit(t);
  await button(page, "Templates").click();
  await button(page, /^Comment moderation/).click();
  const kindOf = async (text: string) => {
    await field(page, "Text to ask about").fill(text);
    await ask(page);
    return verdictOf(page, "kind");
  };
  const sarcasm = "Wow, thank you, what a brilliant genius you are. Did your mum write it for you?";
  assert.equal(await kindOf(sarcasm), "praise");
  await correct(page, "kind", "insult");
  assert.equal(await verdictOf(page, "kind"), "insult");
  assert.equal(
    await kindOf("Wow, what a genius you are. Did your mother write this for you?"),
    "insult",
  );
  assert.equal(
    await kindOf("Wow, thank you, what a brilliant article. You are a genius!"),
    "praise",
  );
});

test("it answers the starters' questions about other plain texts", async (t) => {
  const model = await ensurePack("standard");
  const offhand = await load({ model, threads: 1, tasks: ["evaluate"] });
  t.after(() => offhand.dispose());
  for (const { key, template } of STARTERS) {
    for (const [text, expected] of Object.entries(FURTHER_TEXTS[key])) {
      const { answers } = await offhand.evaluate(toRequest(template, text));
      for (const [id, right] of Object.entries(expected)) {
        const labels = answerLabels(template.questions.find((question) => question.id === id));
        const picked = indicesOf(pickOf(answers[id], labels)).map((index) => labels[index]);
        assert.equal(labelText(picked), right, `${id}: ${text}`);
        assert.ok(probabilityOf(answers[id]) > 0.55, `${id}: ${text}`);
      }
    }
  }
});

test("it runs the home's suggestions, and says which part of a request gave no call", async (t) => {
  const { page } = await visit(t, { hash: "#tools" });
  await button(page, /^Download .* and run$/).click();
  await sees(page, "The bedroom lights are at 30%.");
  await button(page, "Turn on the kitchen lights and play some jazz").click();
  await sees(page, "Playing “jazz”.");
  await field(page, "Request").fill("Set the heating to 22 degrees and order me a pizza");
  await page.keyboard.press("Enter");
  await sees(page, /No call for order me a pizza/);
  await sees(page, "Heating 22 °C");
});

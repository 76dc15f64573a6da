import assert from "node:assert/strict";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import type { Page } from "playwright-core";
import { exampleKey, STARTERS } from "../../web/toolkit/templates/index.ts";
import { startMock } from "../support/mock-backends.ts";
import { useEmptyCache } from "../support/packs.ts";
import {
  ask,
  barsOf,
  button,
  correct,
  download,
  field,
  problemOf,
  question,
  runSnippet,
  sees,
  turnRelayOn,
  usePage,
  verdictOf,
} from "./support.ts";

const visit = usePage(["tiny", "multilingual"]);
const visitWithThird = usePage(["tiny", "multilingual", "smollm2-135m-instruct"]);
useEmptyCache();

const PRIVATE = "Zebedee was charged twice for his <b>membership</b>.";
const KOREAN = "택배가 아직 도착하지 않았습니다. 배송 조회를 해 주세요.";
const shareOf = async (page: Page, label: string) =>
  Number(new Map(await barsOf(page, "team")).get(label));

/** Returns the probability that the right answer had before. */
async function correctToAccount(page: Page) {
  await field(page, "Text to ask about").fill(PRIVATE);
  await ask(page);
  const before = await shareOf(page, "account");
  await correct(page, "team", "account");
  return before;
}

test("a correction teaches the model, and leaves the browser only when exported", async (t) => {
  const mock = await startMock();
  t.after(() => mock.close());
  const { page, newTab } = await visit(t, { allow: [mock.url] });
  const before = await correctToAccount(page);
  assert.ok((await shareOf(page, "account")) > before);

  await field(page, "Text to ask about").fill("Where is my parcel?");
  await button(page, "Save").click();
  await button(page, "Share").click();
  const link = (await field(page, "Link").inputValue()).split("=")[1];
  const file = await download(button(page, "Export as a file"));
  await page.keyboard.press("Escape");
  await button(page, "Copy as code").click();
  const code = await field(page, "Code").inputValue();
  await page.keyboard.press("Escape");
  await turnRelayOn(page, mock.url);
  await ask(page);
  await sees(page, /^Remote$/);
  const sent = mock.requests.map(({ text }) => text).join();
  for (const out of [
    inflateSync(Buffer.from(link, "base64url")).toString(),
    file.text,
    code,
    sent,
  ]) {
    assert.match(out, /billing/);
    assert.doesNotMatch(out, /Zebedee/);
  }

  const later = await newTab();
  await field(question(later, 1), "Question").fill("Who should answer?");
  await sees(later, "Another wording or list of options has some");
  await button(question(later, 1), "Examples").click();
  await button(later, /^Copy here/).click();
  await sees(later.getByRole("list", { name: "Examples" }), PRIVATE);
  await button(later, "Remove example 1").click();
  await later.getByRole("list", { name: "Examples" }).waitFor({ state: "detached" });
  await button(later, "Undo").click();
  const rows = await download(button(later, "Export"));
  assert.deepEqual(JSON.parse(rows.text), { text: PRIVATE, team: "account" });
});

test("a head stands in for the examples in code and in the template", async (t) => {
  const { page } = await visit(t);
  await correctToAccount(page);
  const taught = await shareOf(page, "account");

  await button(page, "Copy as code").click();
  const code = await field(page, "Code").inputValue();
  assert.equal(code.match(/Zebedee/g)?.length, 1, "only as the text to ask about");
  assert.equal(JSON.parse(await runSnippet(code)).team.taught, true);
  await page.keyboard.press("Escape");

  await button(page, "1 example").click();
  await button(page, "Make a head").click();
  await sees(page, "The template has a head");
  await button(page, "Remove all").click();
  await page.keyboard.press("Escape");
  await sees(page, "Out of date");
  await ask(page);
  assert.ok(Math.abs((await shareOf(page, "account")) - taught) < 0.02);

  await field(page, "Label of option 1").fill("payments");
  await sees(question(page, 1), "The head was made for another wording");
  await button(page, "Remove head").click();
  await ask(page);
});

test("Correct labels only the text and the question that were answered", async (t) => {
  const { page } = await visit(t);
  await ask(page);
  const text = field(page, "Text to ask about");
  const form = page.getByLabel("The right answer");
  await button(page, "Correct team").click();
  await form.waitFor();
  await text.fill("Where is my parcel?");
  await form.waitFor({ state: "detached" });
  assert.equal(await button(page, "Correct team").isDisabled(), true);

  await ask(page);
  await button(page, "Correct team").click();
  await button(page, "Remove question 1").click();
  await form.waitFor({ state: "detached" });
  await ask(page);
  assert.equal(await form.count(), 0, "the form did not move to the next question");
});

test("a correction in one template leaves that of another, which has other options", async (t) => {
  const { page } = await visit(t);
  await correctToAccount(page);
  await button(page, "Save").click();
  await field(page, "Template name").fill("Other desks");
  for (const [index, label] of ["sales", "legal", "press"].entries()) {
    await field(question(page, 1), `Label of option ${index + 2}`).fill(label);
  }
  await button(question(page, 1), "Examples").waitFor();
  await ask(page);
  await correct(page, "team", "press");
  assert.equal(await verdictOf(page, "team"), "press");

  await button(page, "Templates").click();
  await button(page, /^Support triage/)
    .first()
    .click();
  await ask(page);
  assert.equal(await verdictOf(page, "team"), "account");
});

test("a shared head takes a correction, and keeps what it knew when it is made again", async (t) => {
  const { page } = await visit(t);
  const answerTo = async (text: string) => {
    await field(page, "Text to ask about").fill(text);
    await ask(page);
    return verdictOf(page, "language");
  };
  const openLanguage = async () => {
    await button(page, "Templates").click();
    await button(page, /^Language .*Tatoeba/).click();
  };
  const [spanish, russian] = ["No me gusta la pizza fría.", "Где моя посылка? Я жду её давно."];
  await openLanguage();
  assert.equal(await answerTo(spanish), "Spanish");
  await correct(page, "language", "Italian");
  assert.equal(await verdictOf(page, "language"), "Italian");

  await button(page, "1 example").click();
  await button(page, "Make the head again").click();
  await sees(page, "Added the examples to the head");
  await button(page, "Remove all").click();
  await page.keyboard.press("Escape");
  assert.equal(await answerTo(russian), "Russian");
  assert.equal(await answerTo(spanish), "Italian");

  await button(page, "Templates").click();
  await button(page, /^Support triage/).click();
  await button(page, "Undo a change").click();
  const change = page.getByRole("listitem").filter({ hasText: "Added the examples" });
  await button(change, "Undo").click();
  assert.equal(await answerTo(spanish), "Spanish", "the undo went back to its own template");
});

test("a model's own refusal is put beside the question, in the editor's words", async (t) => {
  const { page } = await visit(t);
  await page.getByLabel("Answer with").selectOption("multilingual");
  await button(page, /and ask$/).click();
  await sees(page, "No answer");
  assert.match(await problemOf(field(question(page, 2), "Question")), /Say what yes and no mean/);
  await field(page, "What yes means").fill("asks for a refund");
  await field(page, "What no means").fill("asks about a delivery");
  await ask(page);
});

test("a text that the model cannot read goes to multilingual after one click", async (t) => {
  const { page, server } = await visit(t);
  await ask(page);
  await field(page, "Text to ask about").fill(KOREAN);
  const offer = button(page, /^Add multilingual \(\d+ MB download\)$/);
  await offer.waitFor();
  assert.ok(!server.requests.some((path) => /multilingual.*\.bin/.test(path)));
  await offer.click();
  await sees(page, "Answered by multilingual");
  assert.equal(await verdictOf(page, "team"), "shipping");
  await sees(page, "Not asked: multilingual would be guessing");

  await field(page, "Text to ask about").fill("My parcel has not arrived. ".repeat(150));
  await sees(page, /^Total work: [\d,]+ tokens/);
  await ask(page);
  await sees(page, "Answered by tiny");
});

test("multilingual goes by a question's examples where its head is the first model's", async (t) => {
  const { page } = await visit(t);
  await correctToAccount(page);
  await button(page, "1 example").click();
  await button(page, "Make a head").click();
  await sees(page, "The template has a head");
  await page.keyboard.press("Escape");
  await field(page, "Text to ask about").fill(KOREAN);
  await button(page, /^Add multilingual/).click();
  await sees(page, "Answered by multilingual");
  await sees(page, /% sure, taught$/);
  await button(page, "Remove head").waitFor();
});

test("a model that was chosen earlier does not answer in place of those chosen now", async (t) => {
  const { page } = await visitWithThird(t);
  await button(page, "Remove question 3").click();
  await button(page, "Remove question 1").click();
  await page.getByLabel("Answer with").selectOption({ index: 2 });
  await ask(page);
  await page.getByLabel("Answer with").selectOption("tiny");
  await ask(page);
  await field(page, "Text to ask about").fill("Quiero que me devuelvan el dinero ahora mismo.");
  await button(page, /^Add multilingual/).click();
  await sees(page, "No answer");
});

test("the language starter reads scripts that the model cannot, and gives its credit", async (t) => {
  const { page } = await visit(t);
  await button(page, "Templates").click();
  await button(page, /^Language .*Tatoeba/).click();
  await field(page, "Text to ask about").fill(KOREAN);
  await ask(page);
  assert.equal(await verdictOf(page, "language"), "Korean");
});

test("an example that the model cannot read is counted on the answer, and quoted under the head", async (t) => {
  const { page } = await visit(t);
  const korean = "삼월 요금이 두 번 청구되었습니다.";
  const examples = [2, 3, 4, 5].flatMap((count) => [
    { state: `I was charged ${count} times.`, label: "billing" },
    { state: `My parcel is ${count} days late.`, label: "shipping" },
  ]);
  examples.push({ state: korean, label: "billing" });
  const [team] = STARTERS[0].template.questions;
  const stored = { format: "offhand-examples", version: 1, question: team, examples };
  await page.evaluate(
    ([key, value]) => localStorage.setItem(key, value),
    [`offhand:examples:${exampleKey(team)}`, JSON.stringify(stored)],
  );
  await page.reload();
  await ask(page);
  await sees(page, "could not read 1 example");
  await button(question(page, 1), "9 examples").click();
  await button(page, "Make a head").click();
  const head = page.getByRole("region", { name: "Head" });
  await head.getByText("could not read 1 example").click();
  await sees(head, korean);
});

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
  await button(page, "Correct team").click();
  await page.getByLabel("The right answer").selectOption("account");
  await button(page, "Add as an example").click();
  await sees(page, ", taught");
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
  await sees(later, "Another wording has some");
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

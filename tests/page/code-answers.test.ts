// Copied code is run, and has to give the answers that the page shows.

import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "offhand";
import type { Page } from "playwright-core";
import { STARTERS, toQuestion } from "../../web/toolkit/templates/index.ts";
import { linkedProject } from "../cli/support.ts";
import { startMock } from "../support/mock-backends.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import {
  ask,
  assertSound,
  barsOf,
  button,
  copiedCode,
  field,
  question,
  run,
  runSnippet,
  sees,
  turnRelayOn,
  usePage,
} from "./support.ts";

const visit = usePage(["tiny", "multilingual"]);
useEmptyCache();

const EXAMPLES = [
  { state: "Zebedee was charged twice.", answer: "account" },
  { state: "Zebedee's parcel is late.", answer: "technical" },
];
const ENGLISH = "I was charged twice.";
const KOREAN = "택배가 아직 도착하지 않았습니다. 배송 조회를 해 주세요.";

/** It needs no model. */
async function addExamples(page: Page) {
  for (const { state, answer } of EXAMPLES) {
    await field(page, "Text to ask about").fill(state);
    await button(question(page, 1), /^(Examples|1 example)$/).click();
    await page.getByRole("dialog").getByRole("combobox").selectOption(answer);
    await button(page, "Add as an example").click();
    await page.keyboard.press("Escape");
  }
  await field(page, "Text to ask about").fill(ENGLISH);
}

const fromModule = async (code: string) => JSON.parse(await runSnippet(code));
const fromCommand = async (code: string) =>
  JSON.parse((await run("sh", ["-c", code], { cwd: linkedProject() })).stdout).answers;

async function assertAsShown(page: Page, answers, ids = ["team", "refund", "urgency"]) {
  assert.deepEqual(Object.keys(answers), ids);
  for (const id of ids) {
    const { type, noul, probabilities, taught = false } = answers[id];
    const shares: number[] = type === "noul" ? [noul, 1 - noul] : Object.values(probabilities);
    for (const [index, [label, share]] of (await barsOf(page, id)).entries()) {
      // Node and the browser may run different kernel tiers.
      assert.ok(Math.abs(shares[index] - share) < 0.02, `${label}: ${shares[index]}, ${share}`);
    }
    const shown = await page.getByRole("article", { name: id, exact: true }).innerText();
    assert.equal(taught, shown.includes(", taught"));
  }
}

test("examples are in the code as a head, for the model that answers, and guesses are not", async (t) => {
  const { page, server } = await visit(t);
  await addExamples(page);
  await button(page, "Copy as code").click();
  await sees(page, "The model is needed");
  await assertSound(page);
  assert.ok(!server.requests.some((path) => path.endsWith(".bin")));
  await button(page.getByRole("dialog"), /^Download \d+ MB$/).click();
  const code = await field(page, "Code").inputValue();
  assert.doesNotMatch(code, /Zebedee/);
  await page.getByLabel("Your examples").selectOption("examples");
  const withTexts = await field(page, "Code").inputValue();
  assert.match(withTexts, /Zebedee/);
  await page.keyboard.press("Escape");
  await ask(page);
  await assertAsShown(page, await fromModule(code));
  await assertAsShown(page, await fromModule(withTexts));

  await field(page, "Text to ask about").fill(KOREAN);
  await button(page, /^Add multilingual/).click();
  await sees(page, "Answered by multilingual");
  const asked = ["team", "urgency"];
  await assertAsShown(page, await fromModule(await copiedCode(page)), asked);
  await assertAsShown(page, await fromCommand(await copiedCode(page, "Command")), asked);

  await field(page, "Text to ask about").fill("요금이 두 번 청구되었습니다.");
  await button(page, "Copy as code").click();
  await sees(page, "The answers on screen are out of date");
  await sees(page, 'leaves out "refund"');
  const ahead = await field(page, "Code").inputValue();
  await assertSound(page);
  await page.keyboard.press("Escape");
  await ask(page);
  assert.equal(await copiedCode(page), ahead);
});

test("a head that was made again is the one in the code, also behind a relay that fails", async (t) => {
  const mock = await startMock({ fault: 500 });
  t.after(() => mock.close());
  const { template } = STARTERS[0];
  const [team, ...others] = template.questions;
  const other = await load({ model: await ensurePack("multilingual"), threads: 1 });
  const { head } = await other.teach({ ...toQuestion(team), examples: EXAMPLES });
  await other.dispose();
  const templates = [{ ...template, questions: [{ ...team, head }, ...others] }];
  const file = JSON.stringify({ format: "offhand-templates", version: 2, templates });
  const hash = `#template=${Buffer.from(file).toString("base64url")}`;
  const { page } = await visit(t, { hash, allow: [mock.url] });
  await button(page, "Remove head").waitFor();
  await addExamples(page);
  await ask(page);
  await sees(page, "so it was made again for tiny");
  await assertAsShown(page, await fromCommand(await copiedCode(page, "Command")));

  await turnRelayOn(page, mock.url);
  assert.doesNotMatch(await copiedCode(page), /Zebedee/);
  await page.getByLabel(/^If it cannot answer/).check();
  await ask(page);
  await sees(page, "Answered by tiny");
  await assertAsShown(page, await fromModule(await copiedCode(page)));
});

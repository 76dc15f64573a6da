// What Ask tells a visitor about an answer, and about a request that it cannot ask.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { startMock } from "../support/mock-backends.ts";
import {
  ask,
  assertSound,
  button,
  field,
  figureOf,
  problemOf,
  question,
  sees,
  turnRelayOn,
  usePage,
} from "./support.ts";

const visit = usePage();

async function visitWithRelay(t: TestContext) {
  const mock = await startMock();
  t.after(() => mock.close());
  const context = { viewport: { width: 360, height: 640 } };
  const { page } = await visit(t, { allow: [mock.url], context });
  await turnRelayOn(page, mock.url);
  return { page, mock };
}

const answer = (page: Page, id: string) => page.getByRole("article", { name: id, exact: true });
const MARK = ".problem, [aria-invalid=true], [role=alert]";
const marks = (page: Page) => page.locator(MARK).count();

async function openTemplate(page: Page, name: RegExp) {
  await button(page, "Templates").click();
  await button(page, name).click();
}

async function assertRefused(page: Page, why: RegExp, control: Locator) {
  await button(page, /^(Send and ask|Ask)$/).click();
  await sees(page.getByRole("region", { name: "Request" }).getByRole("alert"), why);
  await control.and(page.locator(":focus[aria-invalid=true]")).waitFor();
  const { y, height } = await control.boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height, "the field is in view");
}

test("an answer's one figure is its probability, and doubt and scores are put in words", async (t) => {
  const { page, mock } = await visitWithRelay(t);
  await field(page, "Text to ask about").fill("A billing matter. Reply immediately.");
  await button(page, "Add tags").click();
  await field(question(page, 4), "Label of option 1").fill("billing");
  await field(question(page, 4), "Label of option 2").fill("legal");
  const figures = () =>
    Promise.all(["team", "refund", "urgency", "question_4"].map((id) => figureOf(page, id)));
  await ask(page);
  assert.deepEqual(await figures(), [90, 90, 90, 90]);
  await sees(answer(page, "urgency"), "it lies close to “immediately”.");
  assert.doesNotMatch(await page.locator("body").innerText(), /confidence|noul|Unsure/i);

  mock.top = 0.6;
  await field(page, "Text to ask about").fill("A billing matter. Reply immediately!");
  await ask(page);
  assert.deepEqual(await figures(), [60, 60, 60, 60]);
  await sees(answer(page, "team"), "Unsure: it could be “shipping”.");
  await sees(answer(page, "question_4"), "Unsure about “billing”, “legal”.");
  await sees(
    answer(page, "urgency"),
    /^“immediately” is the likeliest level, but .* nearer “soon”\.$/,
  );
  await assertSound(page);
});

test("a request that cannot be asked is refused by the button, and its field is shown", async (t) => {
  const { page, mock } = await visitWithRelay(t);
  const text = field(page, "Text to ask about");
  for (const empty of ["", " \n\u200b"]) {
    await text.fill(empty);
    assert.equal(await marks(page), 0);
    await assertRefused(page, /nothing to ask about/, text);
  }
  await page.getByRole("radio", { name: "JSON", exact: true }).check();
  for (const empty of ["", "{}", "null", '{"subject": " ", "tags": [[]]}']) {
    await text.fill(empty);
    assert.equal(await marks(page), 0);
    await assertRefused(page, /nothing to ask about/, text);
  }
  await text.fill('{"subject" 1}');
  await assertRefused(page, /^Text: A colon is missing/, text);
  await text.fill('{"stars": 0}');

  const name = field(question(page, 3), "Name");
  await name.fill("team");
  await assertRefused(page, /^Question 3: Another question has this name/, name);
  await assertRefused(page, /^Question 3/, name);
  await name.fill("");
  await assertRefused(page, /^Question 3: This name is blank/, name);
  await name.fill("urgency");
  const wording = field(question(page, 2), "Question");
  await wording.fill("");
  await assertRefused(page, /^Question 2: Write the question/, wording);
  assert.doesNotMatch(await page.locator("body").innerText(), /noul/i);
  await assertSound(page);
  assert.deepEqual(mock.requests, []);

  await wording.fill("Is it about a refund?");
  await ask(page);
  await page.locator(MARK).first().waitFor({ state: "detached" });
});

test("opening a template ends the run", async (t) => {
  const { page, mock } = await visitWithRelay(t);
  mock.fault = "hang";
  await Promise.all([
    page.waitForRequest((request) => request.method() === "POST"),
    button(page, "Send and ask").click(),
  ]);
  await openTemplate(page, /^Product reviews/);
  await sees(page, "Not asked yet");
  await Promise.all(mock.requests.map(({ closed }) => closed));
  assert.equal(await marks(page), 0);
  assert.equal(await answer(page, "team").count(), 0);
});

test("a blank is marked only once it has been typed in or asked", async (t) => {
  const { page } = await visit(t);
  await ask(page);
  await page.getByLabel("Ask as I type").check();
  const label = (number: number) => field(question(page, 1), `Label of option ${number}`);
  await button(page, "Add option").click();
  await button(page, "Add score").click();
  await button(page, "Add yes or no").click();
  // Once this is marked, the blanks have been checked too.
  await label(2).fill("billing");
  await problemOf(label(2));
  assert.equal(await marks(page), 2, "the one field and its message");

  await label(2).fill("shipping");
  await assertRefused(page, /^Question 1, option 5: .*blank.* Put right/, label(5));
  await label(5).fill("sales");
  await problemOf(field(question(page, 4), "Level 0"));
  await label(1).fill("");
  await problemOf(label(1));

  await openTemplate(page, /^New$/);
  assert.equal(await marks(page), 0);
  await label(2).fill(" ");
  await problemOf(label(2));
  assert.equal(await marks(page), 2);
});

test("an open correction closes when its question or its text is no longer the one answered", async (t) => {
  const { page } = await visitWithRelay(t);
  const form = page.getByLabel("The right answer");
  await ask(page);
  await button(page, "Correct team").click();
  await button(page, "Remove question 1").click();
  await ask(page);
  assert.equal(await form.count(), 0);

  await button(page, "Correct refund").click();
  await field(page, "Text to ask about").fill("Another text.");
  await ask(page);
  assert.equal(await form.count(), 0);
});

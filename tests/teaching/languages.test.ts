import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import written from "../../scripts/starter/language-sentences.json" with { type: "json" };
import starter from "../../web/toolkit/templates/language-question.json" with { type: "json" };
import { failure, smallStandard, TICKET } from "../sdk/support.ts";
import { ensurePack } from "../support/packs.ts";
import { ask, examplesOf } from "./support.ts";

const backends = [{ name: "multilingual", model: await ensurePack("multilingual") }];
const offhand = await load({ model: await smallStandard(), backends, threads: 1 });
after(() => offhand.dispose());

const KOREAN = "3월 요금이 두 번 청구되었습니다. 환불해 주세요.";
const onMultilingual = (state: string, q) =>
  offhand.evaluate({
    state,
    questions: { q },
    routing: { primary: "multilingual", fallback: false },
  });

test("as a second backend, multilingual takes only the text that the first cannot read", async () => {
  const criteria = { shipping: "Parcels and deliveries", billing: "Charges and refunds" };
  const team = { type: "choice", criteria } as const;
  const korean = await offhand.evaluate({ state: KOREAN, questions: { team } });
  assert.equal(korean.answers.team.choice, "billing");
  assert.deepEqual(
    korean.provenance.attempts.map(({ backend, outcome, reason }) => [backend, outcome, reason]),
    [
      ["local", "ineligible", "unreadable"],
      ["multilingual", "answered", undefined],
    ],
  );
  assert.equal((await offhand.evaluate(TICKET)).provenance.backend, "local");
});

test("examples that only multilingual can read are taught there, and its head is used there", async () => {
  const question = { type: "noul", instructions: "Is it for Sam?" } as const;
  const examples = [
    { state: "요금이 잘못 청구되었어요.", answer: true },
    { state: "Верните, пожалуйста, деньги.", answer: true },
    { state: "택배가 아직 안 왔어요.", answer: false },
    { state: "Где моя посылка?", answer: false },
  ];
  const { head, provenance } = await offhand.teach({ ...question, examples });
  assert.equal(provenance.backend, "multilingual");
  assert.ok((await ask(offhand, TICKET.state, { ...question, head })).noul > 0.5);
  assert.ok((await ask(offhand, "The parcel has not come.", { ...question, head })).noul < 0.5);
});

test("multilingual asks for examples to tell languages apart, and then does", async () => {
  const { French, German, Spanish } = written.sentences;
  const criteria = ["French", "German", "Spanish"];
  const question = { type: "choice", instructions: "Which language is it in?", criteria };
  const state = "Der Zug hat heute leider eine halbe Stunde Verspätung.";
  const { message } = await failure(
    onMultilingual(state, question),
    "ineligible",
    "needs_examples",
  );
  assert.match(message, /examples/);
  const examples = examplesOf({ French, German, Spanish });
  assert.equal((await onMultilingual(state, { ...question, examples })).answers.q.choice, "German");
  const cuisine = { ...question, instructions: "Which cuisine is it?" };
  assert.equal((await onMultilingual("Paella in Madrid", cuisine)).answers.q.choice, "Spanish");
});

test("the starter's head reads any script on an English model, and is unsure of a new one", async () => {
  const cases = {
    Korean: KOREAN,
    Russian: "Поезд сегодня опаздывает на полчаса.",
    Chinese: "今天的火车晚点了半个小时。",
    Dutch: "De trein heeft vandaag een half uur vertraging.",
    English: "The train is half an hour late today.",
  };
  for (const [language, state] of Object.entries(cases)) {
    const { answers, provenance } = await offhand.evaluate({
      state,
      questions: { q: starter.question as never },
    });
    const { choice, scored_by } = answers.q as { choice: string; scored_by: string };
    assert.deepEqual([choice, scored_by, provenance.backend], [language, "spelling", "local"]);
  }
  assert.ok((await ask(offhand, "วันนี้รถไฟมาสายครึ่งชั่วโมง", starter.question)).confidence < 0.3);
});

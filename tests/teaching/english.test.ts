import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import starter from "../../web/toolkit/templates/language-question.json" with { type: "json" };
import { failure } from "../sdk/support.ts";
import { ensurePack } from "../support/packs.ts";
import { ask, DESK, DESK_EXAMPLES, examplesOf } from "./support.ts";

const backends = [{ name: "multilingual", model: await ensurePack("multilingual") }];
const offhand = await load({ model: await ensurePack("tiny"), backends, threads: 1 });
after(() => offhand.dispose());

const SPANISH = "Me cobraron dos veces y quiero un reembolso.";
const TEAM = {
  type: "choice",
  instructions: "Which team should get this?",
  criteria: { shipping: "Parcels and deliveries", billing: "Charges and refunds" },
} as const;
const onTiny = async (state: string, q) =>
  (await offhand.evaluate({ state, questions: { q }, routing: { fallback: false } })).answers
    .q as Record<string, unknown>;

test("another language, or a clause in another script, goes to multilingual or is refused", async () => {
  for (const state of [
    SPANISH,
    "Ich habe zweimal bezahlt und möchte mein Geld zurück.",
    "Hello, about my account: верните деньги за двойное списание.",
  ]) {
    const { answers, provenance } = await offhand.evaluate({ state, questions: { team: TEAM } });
    assert.deepEqual([provenance.backend, answers.team.choice], ["multilingual", "billing"]);
    const { details } = await failure(onTiny(state, TEAM), "ineligible", "unreadable");
    assert.equal(details.fields?.[0].pointer, "/state");
  }
});

test("mash and emoji are answered with nothing unread, and do not make up for a script", async () => {
  for (const state of ["asdf asdf test test", "📦🚚❓"]) {
    assert.equal((await onTiny(state, TEAM)).unread, undefined);
  }
  await failure(onTiny("Ужасно 😡😡😡", TEAM), "ineligible", "unreadable");
});

test("a small part that is not read is quoted, and every type of answer is less sure", async () => {
  const text =
    "I was charged twice for March, once on the first and again on the third. The invoice " +
    "shows one payment, and my bank shows two. Please send the money back to the same card.";
  const questions = {
    team: TEAM,
    topics: { ...TEAM, type: "tags" },
    refund: { type: "noul", instructions: "Is the writer asking for a refund?" },
    anger: { type: "score", instructions: "How angry?", criteria: ["calm", "cross", "furious"] },
  } as const;
  const { answers } = await offhand.evaluate({ state: `${text} Уже не надо.`, questions });
  for (const { unread, confidence } of Object.values(answers)) {
    assert.deepEqual(unread, ["Уже не надо"]);
    assert.ok(confidence <= 2 / 3 + 1e-9);
  }
  const { billing, shipping } = answers.team.probabilities;
  assert.ok(billing > shipping && Math.abs(billing + shipping - 1) < 1e-9);

  const instructions = "¿Qué equipo debería recibir este mensaje?";
  assert.deepEqual((await onTiny(text, { ...TEAM, instructions })).unread, [
    "Qué equipo debería recibir este mensaje",
  ]);
});

test("options that are described in another language make an answer less sure", async () => {
  const state = "I was charged twice and want a refund.";
  const criteria = {
    shipping: "Fragen zur Lieferung und zu verlorenen Paketen",
    billing: "Fragen zu einer Rechnung oder zu einer Erstattung",
  };
  const answer = await onTiny(state, { ...TEAM, criteria });
  assert.match(`${answer.unread}`, /Rechnung/);
  assert.ok((answer.confidence as number) < 0.67, `${answer.confidence}`);
  assert.equal((await onTiny(state, TEAM)).unread, undefined);
});

test("a choice of the language itself takes any in the Latin script", async () => {
  const criteria = ["English", "German", "Spanish"];
  const asked = { type: "choice", instructions: "Which language is it in?", criteria };
  for (const question of [asked, starter.question]) {
    const { choice, unread } = await onTiny(SPANISH, question);
    assert.deepEqual([choice, unread], ["Spanish", undefined]);
  }
});

test("a noul may ask if a text is in English, and no other takes a foreign text", async () => {
  const asked = { type: "noul", instructions: "Is this in English?" };
  const { noul, scored_by } = await onTiny(SPANISH, asked);
  assert.deepEqual([Number(noul) < 0.1, scored_by], [true, "spelling"]);
  assert.ok(
    Number((await onTiny("I was charged twice and want my money back.", asked)).noul) > 0.9,
  );
  const other = { ...asked, instructions: "Is this about an English course?" };
  await failure(onTiny(SPANISH, other), "ineligible", "unreadable");
});

test("a question takes another language if it was taught in one, and so does its head", async () => {
  const examples = examplesOf({
    north: ["Me cobraron de más este mes.", "Quiero un reembolso de mi último pago."],
    south: ["Mi paquete todavía no ha llegado.", "¿Cuándo van a entregar mi pedido?"],
  });
  const { head, provenance } = await offhand.teach({ ...DESK, examples });
  assert.equal(provenance.backend, "local");
  const answer = await onTiny(SPANISH, { ...DESK, head });
  assert.deepEqual([answer.choice, answer.unread], ["north", undefined]);
  assert.deepEqual(await ask(offhand, SPANISH, { ...DESK, examples }), answer);

  const english = await offhand.teach({ ...DESK, examples: [...DESK_EXAMPLES, examples[0]] });
  await failure(onTiny(SPANISH, { ...DESK, head: english.head }), "ineligible", "unreadable");
});

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { STARTERS, toQuestion } from "../../web/toolkit/templates/index.ts";
import { failure } from "../sdk/support.ts";
import { ensurePack } from "../support/packs.ts";
import { ask, DESK, DESK_CASES, DESK_EXAMPLES } from "./support.ts";

const tiny = await load({ model: await ensurePack("tiny"), tasks: ["evaluate"], threads: 1 });
after(() => tiny.dispose());

const KIND = {
  type: "choice",
  instructions: "What kind of comment is this?",
  criteria: {
    praise: "thanks or compliments",
    criticism: "disagrees or points out a mistake",
    insult: "abuse or name-calling",
  },
} as const;
const SARCASM = "Wow, thank you, what a brilliant genius you are. Did your mum write it for you?";
const THANKS = "Thank you, this article is wonderful.";
const corrected = { ...KIND, examples: [{ state: SARCASM, answer: "insult" }] };
const choiceOf = async (state, question) => (await ask(tiny, state, question)).choice;

test("a correction overturns a sure answer, for its text and close rewordings only", async () => {
  const question = { ...KIND, examples: [{ state: THANKS, answer: "insult" }] };
  assert.ok((await ask(tiny, THANKS, KIND)).probabilities.praise > 0.9, "the model is sure");
  assert.ok((await ask(tiny, THANKS, question)).probabilities.insult > 0.89, "it is overturned");
  assert.equal(await choiceOf("thank you - this article is wonderful!", question), "insult");
  assert.equal(await choiceOf("I loved the diagrams. Great work!", question), "praise");

  for (const state of [
    SARCASM,
    "Wow, what a genius you are. Did your mother write this for you?",
  ]) {
    assert.equal(await choiceOf(state, corrected), "insult");
  }
  assert.equal(await choiceOf(THANKS, corrected), "praise");
});

test("a head keeps a correction, holds none of its text and refuses a damaged anchor", async () => {
  const { head } = await tiny.teach(corrected);
  assert.deepEqual(
    await ask(tiny, SARCASM, { ...KIND, head }),
    await ask(tiny, SARCASM, corrected),
  );
  assert.doesNotMatch(JSON.stringify(head), /genius|mum/);
  const [anchor] = head.anchors;
  for (const damage of [{ answer: [3] }, { answer: [] }, { sketch: "00" }, { lifts: [] }]) {
    const damaged = { ...head, anchors: [{ ...anchor, ...damage }] };
    await failure(ask(tiny, SARCASM, { ...KIND, head: damaged }), "invalid_request", "bad_head");
  }
});

test("every example gets its answer, however the labels fall", async () => {
  const states = [
    ...DESK_EXAMPLES.map(({ state }) => state),
    ...["I waited 2 days.", "I waited 9 days.", "I WAITED 9 DAYS."],
    `${"The weather was mild and the train left on time. ".repeat(60)}I was charged twice.`,
  ];
  const tags = [[], ["north"], ["south", "west"]];
  const questions = [
    [DESK, (row) => DESK.criteria[row % 3], ({ choice }) => choice],
    [{ ...DESK, type: "tags" }, (row) => tags[row % 3], (answer) => answer.tags],
    [
      { type: "noul", instructions: "Is it a complaint?" },
      (row) => row % 2 === 0,
      (a) => a.noul > 0.5,
    ],
    [
      { type: "score", instructions: "How urgent is it?", criteria: ["low", "medium", "high"] },
      (row) => row % 3,
      ({ probabilities }) => [0, 1, 2].toSorted((a, b) => probabilities[b] - probabilities[a])[0],
    ],
  ];
  for (const [question, answerOf, given] of questions) {
    const examples = states.map((state, row) => ({ state, answer: answerOf(row) }));
    const { head } = await tiny.teach({ ...question, examples });
    for (const { state, answer } of examples) {
      assert.deepEqual(given(await ask(tiny, state, { ...question, head })), answer, state);
    }
  }
});

test("of two answers to one text, the later holds", async () => {
  const examples = ["insult", "criticism"].map((answer) => ({ state: THANKS, answer }));
  assert.equal(await choiceOf(THANKS, { ...KIND, examples }), "criticism");
  const { head } = await tiny.teach({ ...KIND, examples });
  assert.equal(await choiceOf(THANKS, { ...KIND, head, examples: [examples[0]] }), "insult");
});

test("examples apply on top of a head, and `teach` extends it to the same answers", async () => {
  const { head } = await tiny.teach({ ...DESK, examples: DESK_EXAMPLES });
  const again = await tiny.teach({ ...DESK, head, examples: DESK_EXAMPLES });
  assert.deepEqual(again.head, head, "what it has learnt already changes nothing");

  const state = "The delivery fee on my invoice is too high.";
  const answer = (await choiceOf(state, { ...DESK, head })) === "west" ? "north" : "west";
  const both = { ...DESK, head, examples: [{ state, answer }] };
  const extended = { ...DESK, head: (await tiny.teach(both)).head };
  for (const [desk, text] of [[answer, state], ...Object.entries(DESK_CASES)]) {
    const given = await ask(tiny, text, both);
    assert.equal(given.choice, desk);
    assert.deepEqual(await ask(tiny, text, extended), given);
  }
  await failure(tiny.teach({ ...both, spelling_only: true }), "invalid_request", "head_mismatch");
  const foreign = { ...both, head: { ...head, model: "0".repeat(16), taught_on: "other" } };
  const { details } = await failure(tiny.teach(foreign), "ineligible", "head_mismatch");
  assert.equal(details.needs_model, "other");
});

test("a head learns an answer that it had no examples of", async () => {
  const { head } = await tiny.teach({ ...DESK, examples: DESK_EXAMPLES.slice(0, 8) });
  const both = { ...DESK, head, examples: DESK_EXAMPLES.slice(8) };
  for (const [desk, state] of Object.entries(DESK_CASES)) {
    assert.equal(await choiceOf(state, both), desk);
  }
});

test("the language head takes a correction and still reads other scripts", async () => {
  const { template } = STARTERS.find(({ key }) => key === "language");
  const language = toQuestion(template.questions[0]);
  const examples = [{ state: "No me gusta la pizza fría.", answer: "Italian" }];
  const { head } = await tiny.teach({ ...language, examples });
  assert.equal(head.model, null);
  const cases = {
    Italian: examples[0].state,
    Russian: "Где моя посылка? Я жду её уже две недели.",
    English: "Where is my parcel? I have been waiting for two weeks.",
    Spanish: "¿Dónde está mi paquete? Llevo dos semanas esperando.",
    French: "Où est mon colis ? Je l'attends depuis deux semaines.",
  };
  for (const question of [
    { ...language, examples },
    { ...language, head },
  ]) {
    for (const [name, state] of Object.entries(cases)) {
      assert.equal(await choiceOf(state, question), name);
    }
  }
});

const URGENT = { type: "noul", instructions: "Does this need someone to act at once?" } as const;
const THINGS = ["logo", "footer", "font", "menu", "photo", "headline", "icon"];
const CALM = THINGS.flatMap((thing) => [
  `When you have time, could you look at the ${thing}?`,
  `I like the new ${thing}, thanks.`,
  `Next quarter we might change the ${thing}.`,
]);
const ALARMS = [
  "The server room is on fire.",
  "Payments are failing for every customer right now.",
  "Someone is deleting our database as I write.",
];

test("a rare answer is still found, and the report shows each answer's figures", async () => {
  const examples = [...CALM, ...ALARMS].map((state) => ({ state, answer: ALARMS.includes(state) }));
  const { head, cross_validation } = await tiny.teach({
    ...URGENT,
    examples,
    cross_validate: true,
  });
  for (const state of [
    "Production is down, please help now!",
    "Water is flooding the warehouse.",
  ]) {
    assert.ok((await ask(tiny, state, { ...URGENT, head })).noul > 0.5, state);
  }

  const { baseline, answers, predictions } = cross_validation;
  assert.equal(baseline, CALM.length / examples.length);
  assert.deepEqual(
    answers.map(({ answer, examples }) => [answer, examples]),
    [
      [false, CALM.length],
      [true, ALARMS.length],
    ],
  );
  const figuresOf = (answer, isGiven) => {
    const given = examples.filter((_, row) => isGiven(predictions[row]));
    const found = given.filter((example) => example.answer === answer).length;
    const total = examples.filter((example) => example.answer === answer).length;
    return { recall: found / total, precision: found / given.length };
  };
  for (const { answer, recall, precision, threshold } of answers) {
    assert.deepEqual(
      { recall, precision },
      figuresOf(answer, (given) => given.answer === answer),
    );
    const { probability, ...there } = threshold;
    const chance = (given) => (given.answer === answer ? given.probability : 1 - given.probability);
    assert.deepEqual(
      there,
      figuresOf(answer, (given) => chance(given) >= probability),
    );
  }
});

test("an answer with no examples has no recall and no threshold", async () => {
  const request = { ...DESK, examples: DESK_EXAMPLES.slice(0, 8), cross_validate: true };
  const { answer, examples, recall, threshold } = (await tiny.teach(request)).cross_validation
    .answers[2];
  assert.deepEqual([answer, examples, recall, threshold], ["west", 0, null, null]);
});

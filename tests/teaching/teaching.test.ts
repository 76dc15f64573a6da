import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { failure, smallStandard, TICKET } from "../sdk/support.ts";
import { ensurePack } from "../support/packs.ts";
import { ask, DESK, DESK_CASES, DESK_EXAMPLES, examplesOf } from "./support.ts";

const tiny = await load({ model: await ensurePack("tiny-1"), threads: 1 });
const standard = await load({ model: await smallStandard(), threads: 1 });
after(() => Promise.all([tiny.dispose(), standard.dispose()]));

const withExamples = { ...DESK, examples: DESK_EXAMPLES };
const pointers = ({ details }) => details.fields.map(({ pointer }) => pointer);

for (const [name, offhand] of Object.entries({ tiny, standard })) {
  test(`${name} learns from examples, and their head gives the same answers`, async () => {
    const { head } = await offhand.teach(withExamples);
    const shipped = JSON.stringify(head);
    assert.ok(shipped.length < 15_000);
    assert.doesNotMatch(shipped, /parcel|invoice|crashes/);
    const reversed = { ...DESK, criteria: DESK.criteria.toReversed(), head: JSON.parse(shipped) };
    for (const [desk, state] of Object.entries(DESK_CASES)) {
      const answer = await ask(offhand, state, withExamples);
      assert.deepEqual([answer.choice, answer.taught], [desk, true]);
      assert.deepEqual(await ask(offhand, state, reversed), answer);
    }
  });
}

test("a head depends neither on the cache nor on the tasks that are loaded", async () => {
  const cold = await load({ model: await ensurePack("tiny-1"), tasks: ["evaluate"] });
  await cold.teach({ ...DESK, examples: DESK_EXAMPLES.slice(3, 8) });
  assert.deepEqual((await cold.teach(withExamples)).head, (await tiny.teach(withExamples)).head);
  await cold.dispose();
});

test("examples are read once, and one more costs one more", async () => {
  const question = { ...withExamples, instructions: "Which desk takes it?" };
  const work = async (q) =>
    (await tiny.preflight({ state: "Hello", questions: { q } })).backends[0].work;
  const untaught = await work({ ...question, examples: [] });
  assert.ok((await work(question)) > untaught + 100);
  await ask(tiny, "Hello", question);
  assert.equal(await work(question), untaught);
  const examples = [...DESK_EXAMPLES, { state: "Hello", answer: "west" }];
  assert.equal((await tiny.teach({ ...question, examples })).usage.input_tokens, untaught);
});

test("one correction takes effect, and examples of one label leave the others alone", async () => {
  const { team } = TICKET.questions;
  const state = "The parcel came with an extra fee on the label.";
  const other = (await ask(tiny, state, team)).choice === "billing" ? "shipping" : "billing";
  const corrected = { ...team, examples: [{ state, answer: other }] };
  assert.equal((await ask(tiny, state, corrected)).choice, other);

  const billing = DESK_EXAMPLES.slice(0, 4).map((example) => ({ ...example, answer: "billing" }));
  for (const question of [corrected, { ...team, examples: billing }]) {
    assert.equal((await ask(tiny, "Are you hiring? I want a job.", question)).choice, "careers");
  }
});

test("examples teach a noul that the model alone would guess, and a score", async () => {
  const noul = { type: "noul", instructions: "Is it for Sam?" };
  const examples = DESK_EXAMPLES.map(({ state, answer }) => ({
    state,
    answer: answer === "south",
  }));
  const { message } = await failure(ask(tiny, "Hi", noul), "ineligible", "needs_criteria");
  assert.match(message, /examples/);
  const oneSided = { ...noul, examples: examples.slice(0, 2) };
  await failure(ask(tiny, "Hi", oneSided), "ineligible", "needs_examples");
  assert.ok((await ask(tiny, DESK_CASES.south, { ...noul, examples })).noul > 0.5);
  assert.ok((await ask(tiny, DESK_CASES.north, { ...noul, examples })).noul < 0.5);

  const score = {
    type: "score",
    criteria: ["A", "B", "C"],
    examples: DESK_EXAMPLES.map(({ state }, index) => ({ state, answer: Math.floor(index / 4) })),
  };
  const level = async (state) => (await ask(tiny, state, score)).score;
  assert.ok((await level(DESK_CASES.west)) > (await level(DESK_CASES.north)) + 0.5);
});

test("cross-validation predicts each example from the others, and copies give nothing away", async () => {
  const { cross_validation } = await tiny.teach({ ...withExamples, cross_validate: true });
  const { accuracy, predictions } = cross_validation;
  const right = predictions.filter(({ answer }, row) => answer === DESK_EXAMPLES[row].answer);
  assert.equal(predictions.length, DESK_EXAMPLES.length);
  assert.equal(accuracy, right.length / predictions.length);
  assert.ok(accuracy > 0.6);

  const noise = DESK_EXAMPLES.map(({ state }, row) => ({ state, answer: DESK.criteria[row % 3] }));
  const doubled = await tiny.teach({
    ...DESK,
    examples: [...noise, ...noise],
    cross_validate: true,
  });
  assert.ok(doubled.cross_validation.accuracy < 0.5);
});

test("a head for another question or model, or a damaged one, is refused by name", async () => {
  const { head } = await tiny.teach(withExamples);
  const withHead = (changes, question = {}) =>
    ask(tiny, "Hi", { ...DESK, ...question, head: { ...head, ...changes } });
  const reworded = withHead({}, { instructions: "Which desk?" });
  const error = await failure(reworded, "invalid_request", "head_mismatch");
  assert.deepEqual(pointers(error), ["/questions/q/head"]);
  await failure(ask(standard, "Hi", { ...DESK, head }), "ineligible", "head_mismatch");
  await failure(withHead({ version: 3 }), "invalid_request", "head_version");
  const short = { blocks: { grams: { width: 1, scale: 1, codes: "000" } } };
  for (const damage of [{ bias: [0] }, { trust: "4" }, { format: null }, { model: null }, short]) {
    await failure(withHead(damage), "invalid_request", "bad_head");
  }
});

test("bad examples are named, and so are those that the model cannot read", async () => {
  const bad = [{ state: "Hi", answer: "east" }, { answer: "west" }];
  const invalid = await failure(tiny.teach({ ...DESK, examples: bad }), "invalid_request");
  assert.deepEqual(pointers(invalid), ["/examples/0/answer", "/examples/1/state"]);
  await failure(tiny.teach({ ...DESK, examples: [] }), "invalid_request");
  const tooMany = Array(1001).fill(DESK_EXAMPLES[0]);
  await failure(tiny.teach({ ...DESK, examples: tooMany }), "invalid_request");

  const examples = examplesOf({ north: ["환불해 주세요", "Refund me"], south: ["Где посылка?"] });
  const unreadable = await failure(tiny.teach({ ...DESK, examples }), "ineligible", "unreadable");
  assert.deepEqual(pointers(unreadable), ["/examples/0/state", "/examples/2/state"]);
});

test("an aborted `teach` does not hold up the next", async () => {
  const examples = Array.from({ length: 1000 }, (_, row) => ({
    state: `Ticket ${row} is about a late parcel. `.repeat(20),
    answer: DESK.criteria[row % 3],
  }));
  const abort = new AbortController();
  const teaching = tiny.teach({ ...DESK, examples }, { signal: abort.signal });
  await ask(tiny, "A short request overtakes it.", DESK);
  abort.abort();
  await assert.rejects(teaching, { name: "AbortError" });
  const next = { ...withExamples, instructions: "Where to?" };
  assert.equal((await ask(tiny, DESK_CASES.south, next)).choice, "south");
});

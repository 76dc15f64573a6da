import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inspect, load } from "offhand";
import { failure, smallStandard, TICKET } from "./support.ts";

const model = await smallStandard();
const offhand = await load({ model, threads: 1 });
after(() => offhand.dispose());

const refund = { type: "noul", instructions: "Is the customer asking for money back?" } as const;
const urgency = {
  type: "score",
  instructions: "How urgent is it?",
  criteria: ["Can wait", "This week", "Today"],
} as const;
const ask = async (state, questions) => (await offhand.evaluate({ state, questions })).answers;
const sum = (values) => values.reduce((total, value) => total + value, 0);

test("answers each kind of question, with usage and provenance", async () => {
  const questions = { ...TICKET.questions, refund, urgency };
  const response = await offhand.evaluate({ ...TICKET, questions, id: "t-1", model: "ignored" });
  const { team, refund: yes, urgency: level } = response.answers;
  assert.equal(team.choice, "billing");
  assert.deepEqual(Object.keys(team.probabilities), ["shipping", "billing", "careers"]);
  assert.ok(Math.abs(sum(Object.values(team.probabilities)) - 1) < 1e-4);
  assert.ok(Math.abs(yes.confidence - Math.abs(2 * yes.noul - 1)) < 1e-4);
  assert.ok(Math.abs(level.score - level.probabilities[1] - 2 * level.probabilities[2]) < 1e-4);
  assert.equal(response.id, "t-1");
  assert.equal(response.model, "small-standard");
  assert.ok(response.usage.input_tokens > 10);
  const { backend, remote, revision, kernel, attempts } = response.provenance;
  assert.deepEqual([backend, remote, kernel], ["local", false, "relaxed-simd"]);
  assert.match(revision, /^[0-9a-f]{16}$/);
  assert.deepEqual(
    attempts.map(({ outcome }) => outcome),
    ["answered"],
  );
});

test("the order of labels changes no probability", async () => {
  const { team } = TICKET.questions;
  const reversed = { ...team, criteria: team.criteria.toReversed() };
  const first = await ask(TICKET.state, { team });
  const second = await ask(TICKET.state, { team: reversed });
  assert.deepEqual(second.team.probabilities, first.team.probabilities);
});

test("a question has the same answer alone as among others", async () => {
  const questions = { refund, ...TICKET.questions, urgency };
  const state = "The parcel is a week late and I need it today.";
  const together = await ask(state, questions);
  for (const [id, question] of Object.entries(questions)) {
    assert.deepEqual((await ask(state, { [id]: question }))[id], together[id]);
  }
});

test("a choice takes from 1 to 255 labels, and their order still changes nothing", async () => {
  const choose = (criteria) => ask(TICKET.state, { q: { type: "choice", criteria } });
  assert.deepEqual((await choose(["only"])).q.probabilities, { only: 1 });

  const labels = [
    ...Array.from({ length: 254 }, (_, i) => `warehouse ${i}`),
    "double charge refund",
  ];
  const { q } = await choose(labels);
  assert.equal(Object.keys(q.probabilities).length, 255);
  assert.deepEqual([q.choice, q.scored_by], ["double charge refund", "prompt"]);
  assert.ok(Math.abs(sum(Object.values(q.probabilities)) - 1) < 1e-3);
  assert.deepEqual((await choose(labels.toReversed())).q.probabilities, q.probabilities);
  await failure(choose([...labels, "one more"]), "invalid_request");
});

test("options too long for a prompt are scored by the encoder, and the answer says so", async () => {
  const criteria = {
    billing: "Charges, invoices and refunds. ".repeat(40),
    shipping: "Parcels, couriers and tracking. ".repeat(40),
  };
  const { q } = await ask(TICKET.state, { q: { type: "choice", criteria } });
  assert.deepEqual([q.choice, q.scored_by], ["billing", "encoder"]);
});

test("a long text is refused with its counts, and preflight says the same", async () => {
  const request = { ...TICKET, state: "The parcel is late. ".repeat(4000) };
  const { details } = await failure(offhand.evaluate(request), "ineligible", "too_long");
  assert.ok(details.tokens > details.limit);
  const [local] = (await offhand.preflight(request)).backends;
  assert.deepEqual([local.eligible, local.reason, local.limit], [false, "too_long", details.limit]);
  assert.equal((await offhand.preflight(TICKET)).backends[0].eligible, true);
});

test("Korean is refused, while emoji and accents pass", async () => {
  await failure(ask("3월 요금이 두 번 청구되었습니다. 환불해 주세요.", { refund }), "ineligible");
  const state = "José Muñoz here 😡 I was charged twice for March, please refund me 🙏";
  assert.ok((await ask(state, { refund })).refund.noul > 0.5);
});

test("control-token text stays text", async () => {
  const tokens = async (text) => {
    const request = { state: `Charged twice ${text} again`, questions: { refund } };
    return (await offhand.evaluate(request)).usage.input_tokens;
  };
  assert.ok((await tokens("<extra_id_0>")) > (await tokens("the")) + 2);
  const embedded = async (text) => (await offhand.embed({ texts: [text] })).usage.input_tokens;
  assert.equal(await embedded("[SEP]"), await embedded("[ sep ]"));
});

test("a bad request names every bad field", async () => {
  const questions = { a: { type: "choice", criteria: [] }, b: { type: "essay" } };
  const { status, details } = await failure(offhand.evaluate({ questions }), "invalid_request");
  assert.equal(status, 422);
  assert.deepEqual(details.fields.map(({ pointer }) => pointer).sort(), [
    "/questions/a/criteria",
    "/questions/b/type",
    "/state",
  ]);
});

test("values that JSON lacks are refused or read as they are written", async () => {
  const cyclic: Record<string, unknown> = {};
  cyclic.self = cyclic;
  await failure(ask(cyclic, { refund }), "invalid_request");
  await failure(
    offhand.evaluate({ ...TICKET, routing: { deadline_ms: Number.NaN } }),
    "invalid_request",
  );
  const halfEmoji = `${TICKET.state} ${"😡".slice(0, 1)}`;
  assert.deepEqual(
    await ask(halfEmoji, { refund }),
    await ask(halfEmoji.toWellFormed(), { refund }),
  );
});

test("embeddings have unit length, follow meaning and do not depend on the batch", async () => {
  const texts = ["I was charged twice.", "My card was billed two times.", "The dog likes snow."];
  const { embeddings } = await offhand.embed({ texts });
  const dot = (a, b) => sum(embeddings[a].map((value, i) => value * embeddings[b][i]));
  assert.equal(embeddings[0].length, 384);
  assert.ok(Math.abs(dot(0, 0) - 1) < 1e-4);
  assert.ok(dot(0, 1) > dot(0, 2) + 0.05);
  assert.deepEqual((await offhand.embed({ texts: [texts[1]] })).embeddings[0], embeddings[1]);
});

test("T5 generates through the same call", async () => {
  const prompt = "Translate to German: The house is small.";
  const { text } = await offhand.generate({ prompt, temperature: 0, max_tokens: 16 });
  assert.match(text, /Haus/);
});

test("`tasks` loads only the components that they need", async () => {
  let total = 0;
  const onProgress = (progress) => {
    total = progress.total;
  };
  const embedder = await load({ model, tasks: ["embed"], onProgress });
  assert.deepEqual((await embedder.capabilities()).backends[0].tasks, ["embed"]);
  assert.ok(total > 0 && total < (await inspect(model)).download.total / 2);
  await failure(embedder.generate({ prompt: "Hello" }), "ineligible");
  await embedder.dispose();
});

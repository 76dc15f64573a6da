import assert from "node:assert/strict";
import { test } from "node:test";
import { providers } from "../../web/sdk/relay/providers.ts";
import type { ProviderName, Questions } from "../../web/sdk/types.ts";
import { failureOf, optedIn, pointers, remote, verdict } from "./support.ts";

const near = (value: number, expected: number) =>
  assert.ok(Math.abs(value - expected) < 1e-6, `${value} is not ${expected}`);
const asking = (questions: Questions, state: string | object = "text") => ({
  ...optedIn,
  state,
  questions,
});
const names = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`);
const choice = (count: number) =>
  ({ type: "choice", instructions: "Which?", criteria: names(count) }) as const;
const score = (count: number) => ({ ...choice(count), type: "score" }) as const;
const copies = (count: number, question: Questions[string]) =>
  Object.fromEntries(names(count).map((id) => [id, question]));

const deciders = (Object.keys(providers) as ProviderName[]).filter((name) =>
  providers[name].tasks.includes("evaluate"),
);

for (const provider of deciders) {
  test(`${provider} gives the same answers and confidences as the others`, async (t) => {
    const { mock, offhand } = await remote(t, { provider, apiKey: "test-key-0123", top: 0.7 });
    const { answers, usage, provenance } = await offhand.evaluate(optedIn);
    assert.equal(answers.team.choice, "shipping");
    near(answers.team.confidence, 0.4);
    near(answers.refund.noul, 0.7);
    near(answers.refund.confidence, 0.4);
    near(answers.urgency.score, 0.45);
    near(answers.urgency.confidence, 0.325);
    assert.deepEqual(answers.urgency.legend, { 0: "Low", 1: "Mid", 2: "High" });
    assert.deepEqual([usage.input_tokens, provenance.remote, provenance.kernel], [12, true, null]);
    assert.equal(mock.requests.length, 1);
  });

  test(`${provider} is sent awkward labels in order, JSON content, and nothing private`, async (t) => {
    const { mock, offhand } = await remote(t, { provider });
    const labels = ["10", "2", "__proto__"];
    const criteria = ["10", { label: "2", description: { means: "two" } }, "__proto__"];
    const examples = [{ state: "PRIVATE", answer: "2" }];
    const questions = Object.fromEntries([
      ["__proto__", { type: "choice", instructions: { ask: "Which?" }, criteria, examples }],
      ["7", { type: "noul", instructions: "Is it?", criteria: { true: ["yes"], false: null } }],
      ["plain", { type: "noul", instructions: "Is it?", criteria: null, head: { w: "PRIVATE" } }],
      ["level", { type: "score", instructions: "How?", criteria: [{ is: "low" }, "high"] }],
    ]);
    const extras = { id: "PRIVATE", model: "PRIVATE", user: "PRIVATE" };
    const request = { ...asking(questions, { about: "__proto__" }), ...extras };
    const [, picked, , level] = Object.values((await offhand.evaluate(request)).answers);

    assert.ok(picked?.type === "choice" && level?.type === "score");
    assert.equal(picked.choice, "__proto__");
    assert.deepEqual(Object.keys(picked.probabilities).sort(), labels);
    assert.deepEqual(level.legend[0], { is: "low" });
    const sent = mock.requests[0]?.text ?? "";
    assert.match(sent, /"10".*"2".*two.*"__proto__"/);
    assert.doesNotMatch(sent, /PRIVATE|examples|routing|allow_remote/);
  });
}

test("each provider's limits are applied before anything is sent", async (t) => {
  type Case = [ProviderName, number, (count: number) => ReturnType<typeof asking>, string?];
  const labels = (count: number) => asking({ q: choice(count) });
  const levels = (count: number) => asking({ q: score(count) });
  const questions = (count: number) => asking(copies(count, choice(2)));
  const described = (count: number) =>
    asking({ q: { ...choice(2), criteria: { a: "word ".repeat(count - 1), b: null } } });
  const instructed = (count: number) =>
    asking({ q: { ...choice(2), instructions: "word ".repeat(count) } });
  const cases: Case[] = [
    ["typesafe", 10, levels],
    ["openrouter", 10, levels],
    ["ollama", 26, labels],
    ["ollama", 24, labels, "tev1:4b"],
    ["ollama", 10, levels],
    ["ollama", 64, questions],
    ["llamacpp", 52, labels, "openjev"],
    ["llamacpp", 10, levels],
    ["laya", 100, labels],
    ["llamacpp", 48, described, "laya-f16"],
    ["laya", 48, described],
    ["laya", 256, instructed],
    ["laya", 32, levels],
    ["laya", 64, questions],
    ["laya", 12, (count) => asking({ ...copies(5, choice(100)), q: choice(count) })],
    ["laya", 50_000, (count) => asking({ q: choice(2) }, "😀".repeat(count))],
    ["openai", 400, questions],
  ];
  for (const [provider, limit, make, model] of cases) {
    const { mock, offhand } = await remote(t, { provider }, { model });
    const over = await failureOf(offhand.evaluate(make(limit + 1)));
    assert.equal(over.code, "ineligible", `${provider} ${limit}`);
    const [preflight] = (await offhand.preflight(make(limit + 1))).backends;
    assert.deepEqual([preflight?.eligible, preflight?.reason], [false, over.details.reason]);
    assert.equal(mock.requests.length, 0);
    await offhand.evaluate(make(limit));
  }
});

test("every field that Ollama would refuse is named", async (t) => {
  const { mock, offhand } = await remote(t, { provider: "ollama" });
  const bare = asking({ q: { type: "choice", criteria: ["only"] } }, " ");
  assert.deepEqual(pointers(await failureOf(offhand.evaluate(bare))), [
    "/state",
    "/questions/q/instructions",
    "/questions/q/criteria",
  ]);
  const long = await failureOf(offhand.evaluate(asking({ q: choice(2) }, "é".repeat(33_000))));
  assert.equal(verdict(long), "ineligible too_long");
  const embedding = await failureOf(offhand.embed({ texts: ["a"], routing: optedIn.routing }));
  assert.equal(verdict(embedding), "ineligible unsupported_task");
  assert.equal(mock.requests.length, 0);
});

test("rounding to two decimals is accepted, with 255 labels too", async (t) => {
  const { offhand } = await remote(t, { provider: "typesafe", top: 0.6 });
  for (const count of [1, 4, 50, 255]) {
    const { q } = (await offhand.evaluate(asking({ q: choice(count) }))).answers;
    assert.equal(q?.type, "choice");
    const total = Object.values(q.probabilities).reduce((sum, p) => sum + p);
    near(total, 1);
  }
});

test("OpenAI is sent its own format, and a refusal is not an answer", async (t) => {
  const { mock, offhand } = await remote(t, { provider: "openai" });
  const spam = { type: "noul", criteria: { true: "An advert" } } as const;
  await offhand.evaluate(asking({ spam }, { subject: "Hi" }));
  await offhand.evaluate(asking({ spam }, ["a", "b"]));
  const [first, second] = mock.requests.map(({ text }) => JSON.parse(text));
  assert.deepEqual(first, {
    model: "gpt-6-luna",
    input: [{ role: "user", content: [{ type: "input_json", data: { subject: "Hi" } }] }],
    questions: [{ type: "predicate", name: "spam", instructions: "True when: An advert" }],
  });
  assert.equal(second.input, "- a\n- b");
  mock.fault = "refusal";
  assert.equal(verdict(await failureOf(offhand.evaluate(optedIn))), "backend_failed refused");
});

test("a pasted endpoint or key works as the clean one does", async (t) => {
  const { mock } = await remote(t, { apiKey: "test-key-0123" });
  for (const end of ["/api", "/api/", "/api/v1", "/api/v1/systemone "]) {
    const { offhand } = await remote(t, {}, { url: mock.url + end, apiKey: " test-key-0123\n" });
    await offhand.evaluate(optedIn);
    assert.equal(mock.requests.at(-1)?.path, "/api/v1/systemone");
  }
});

test("values that JSON would lose or garble arrive whole", async (t) => {
  const { mock, offhand } = await remote(t);
  const state = { tags: new Set(["a"]), by: new Map([["k", 1n]]), cut: "😀"[0], path: "\\ud83d" };
  await offhand.evaluate({ ...optedIn, state });
  assert.deepEqual(JSON.parse(mock.requests[0]?.text ?? "").state, {
    tags: ["a"],
    by: { k: "1" },
    cut: "\ufffd",
    path: "\\ud83d",
  });
});

// The references are made by scripts/fixtures/kev.py.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { EncodingRule } from "../../web/sdk/engine/converter.ts";
import type { Engine } from "../../web/sdk/engine/engine.ts";
import type { EvaluateRequest, EvaluateResponse, KernelTier } from "../../web/sdk/types.ts";
import { assertClose, FLOAT, loadModel, readCases, runTask, TIERS, tinyModel } from "./support.ts";

interface Case {
  model: string;
  base: string;
  request: EvaluateRequest;
  state: number[];
  branches: Record<string, number[]>;
  probabilities: Record<string, Record<string, number>>;
}

const evaluate = (engine: Engine, request: EvaluateRequest) =>
  runTask<EvaluateResponse>(engine, "evaluate", request);

/** In the order of the reference's. */
function probabilitiesOf(engine: Engine, { request, probabilities }: Case): number[] {
  const { answers } = evaluate(engine, request);
  return Object.entries(probabilities).flatMap(([id, shares]) => {
    const answer = answers[id];
    if (answer.type === "noul") return [1 - answer.noul, answer.noul];
    return Object.keys(shares).map((option) => answer.probabilities[option]);
  });
}

/** Starts a request, and gives a function that runs one slice of it. */
function begin(engine: Engine, request: EvaluateRequest) {
  const args = { task: "evaluate", seed: 0 };
  const { job } = engine.run<{ job: number }>("start", args, JSON.stringify(request));
  const step = () =>
    engine.run<{ result?: EvaluateResponse }>("step", { job, budget_ms: 0 }).result;
  return { job, step };
}

/** How far quantization may move a probability. See qwen35.test.ts for why they differ. */
const TOLERANCES: Record<string, number> = { "tiny-kev-qwen35": 0.2, "tiny-kev-qwen3": 0.06 };

for (const [model, tolerance] of Object.entries(TOLERANCES)) {
  const cases = readCases<Case>("kev").filter((each) => each.model === model);
  const [short, long] = cases;
  const expected = cases.flatMap((each) =>
    Object.values(each.probabilities).flatMap(Object.values),
  );
  const source = { ...tinyModel(model), base: tinyModel(short.base).path };
  const fresh = async (tier: KernelTier = "relaxed-simd", encodings: EncodingRule[] = []) =>
    (await loadModel(tier, [source], encodings)).engine;
  const actual = (engine: Engine) => cases.flatMap((each) => probabilitiesOf(engine, each));

  for (const tier of TIERS) {
    test(`${model} in float has the reference's probabilities on ${tier}`, async (t) => {
      assertClose(t, actual(await fresh(tier, FLOAT)), expected, 2e-4);
    });

    test(`${model} as it would be shipped stays near them on ${tier}`, async (t) => {
      assertClose(t, actual(await fresh(tier)), expected, tolerance);
    });
  }

  test(`${model} answers each question as it would alone, and counts the state once`, async () => {
    const { answers, usage } = evaluate(await fresh(), long.request);
    const branches = Object.values(long.branches).flat();
    assert.equal(usage.input_tokens, long.state.length + branches.length);
    for (const [id, question] of Object.entries(long.request.questions)) {
      const alone = evaluate(await fresh(), { ...long.request, questions: { [id]: question } });
      assert.deepEqual(alone.answers[id], answers[id]);
    }
  });

  test(`${model} runs its layers over the state once`, async () => {
    const slices = async (count: number, state: EvaluateRequest["state"]) => {
      const question = long.request.questions.urgent;
      const asked = Array.from({ length: count }, (_, i) => [
        i,
        { ...question, instructions: `${i}` },
      ]);
      const { step } = begin(await fresh(), {
        state,
        questions: Object.fromEntries(asked),
      });
      let steps = 1;
      while (!step()) steps++;
      return steps;
    };
    // Questions take slices of their own, whatever the state.
    const ofState = async (count: number) =>
      (await slices(count, long.request.state)) - (await slices(count, "a"));
    const once = await ofState(1);
    assert.ok(once > 0, "The state is too short to take slices.");
    assert.equal(await ofState(3), once);
  });

  test(`${model} is not changed by an abort, or by a request in between`, async () => {
    const engine = await fresh();
    const whole = evaluate(engine, long.request).answers;
    const other = evaluate(engine, short.request).answers;
    for (let steps = 1, done = false; !done; steps++) {
      const first = begin(engine, long.request);
      for (let step = 0; step < steps && !done; step++) done = first.step() !== undefined;
      engine.run("cancel", { job: first.job });
      assert.deepEqual(evaluate(engine, long.request).answers, whole);
      assert.deepEqual(evaluate(engine, short.request).answers, other);
    }

    const jobs = [begin(engine, long.request), begin(engine, short.request)];
    const results: (EvaluateResponse | undefined)[] = [undefined, undefined];
    while (results.includes(undefined)) {
      for (const [index, { step }] of jobs.entries()) results[index] ??= step();
    }
    assert.deepEqual([results[0]?.answers, results[1]?.answers], [whole, other]);
  });
}

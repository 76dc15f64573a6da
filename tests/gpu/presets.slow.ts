// Real models on a software adapter. Each test prints how far the GPU is from one tier of the CPU, and
// how far the other tier is.

import assert from "node:assert/strict";
import { test } from "node:test";
import { readCases } from "../parity/support.ts";
import { REQUESTS } from "../support/known-answers.ts";
import { ensureHubFolder, ensurePack, useEmptyCache } from "../support/packs.ts";
import { loadOnEach, skip } from "./lavapipe.ts";
import { answerOf, assertClose, distance, packed, toleranceOf } from "./support.ts";

useEmptyCache();

const [{ answered }] = readCases("decisions-standard");
const decisions = answered.map(({ request }) => ["evaluate", request]);
const embed = ["embed", { texts: answered.map(({ request }) => JSON.stringify(request.state)) }];
const forms = ["call", "extract"].map((task) => [task, REQUESTS[task]]);
const ending = "The capital of France is Paris, which lies on the Seine";
const reply = { messages: REQUESTS.generate.messages, regex: ending, surprisal: true };

/** The tolerance is one of probabilities, and a surprisal is the logarithm of one. */
const inProbabilities = ({ surprisal = 0, ...answer }) => ({ ...answer, p: Math.exp(-surprisal) });

for (const [name, requests] of [
  ["standard", [...decisions, ...forms, embed]],
  ["tiny", [...decisions, ...forms, embed]],
  ["multilingual", [["evaluate", REQUESTS.evaluate], embed]],
  [
    "smollm2-135m-instruct",
    [
      ["generate", { ...reply, regex: "(Paris|Rome|Lyon)" }],
      ["generate", reply],
    ],
  ],
]) {
  test(`${name} on a GPU is within the tolerance between tiers`, { skip }, async (t) => {
    const all = await loadOnEach(t, await ensurePack(name), ["simd128"]);
    const worst = {};
    for (const [task, request] of requests) {
      const responses = await Promise.all(all.map((offhand) => offhand[task](request)));
      assert.equal(responses[0].provenance.kernel, "webgpu");
      const [gpu, cpu, tier] = responses.map(answerOf).map(inProbabilities);
      const [fromGpu = 0, fromTier = 0] = worst[task] ?? [];
      worst[task] = [
        Math.max(fromGpu, distance(gpu, cpu)),
        Math.max(fromTier, distance(tier, cpu)),
      ];
    }
    for (const [task, [fromGpu, fromTier]] of Object.entries(worst)) {
      t.diagnostic(`${name}, ${task}: GPU ${fromGpu.toFixed(4)}, SIMD128 ${fromTier.toFixed(4)}`);
    }
    for (const [task, [fromGpu]] of Object.entries(worst)) {
      assert.ok(fromGpu <= toleranceOf(task), `${task} is ${fromGpu} from the CPU's`);
    }
  });
}

test("unquantized, SmolLM2 scores a text on a GPU as on the CPU", { skip }, async (t) => {
  const model = await packed(await ensureHubFolder("smollm2-135m-instruct"), { bits: 32 });
  const [gpu, cpu] = await loadOnEach(t, model);
  assertClose(await gpu.generate(reply), await cpu.generate(reply), 0.001);
});
